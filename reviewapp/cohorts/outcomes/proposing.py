"""A first mapping, from the headings alone. A person sees it before it is used."""

import re
from typing import Any

from reviewapp.cohorts.outcomes.mapping import DEATH, USUAL_ENDPOINTS
from reviewapp.errors import Refused
from reviewapp.files.tables import Sheet, squash

_DATE = "(?:date(?:of)?(?:{0})|(?:{0})date)"
_ORIGINS = [
    _DATE.format("diagnosis|dx"),
    "diagnosis|diagnosed|origin|indexdate",
    "(?:rt|treatment|tx)start(?:date)?",
    _DATE.format("surgery|start"),
]
_LAST_SEEN = "(?:date(?:of)?)?last(?:fu|followup|seen|contact|visit)(?:ordeath)?(?:date)?"
_FAILURE = "(?:failure|recurrence|relapse|metastasis|metastases|mets)?"
_EVENTS = {
    DEATH: ("death|died", "(?:vital|survival|patient)?status|dead|death|died|deceased"),
    "local": (f"(?:local|locoregional){_FAILURE}",) * 2,
    "regional": (f"(?:regional|nodal){_FAILURE}",) * 2,
    "distant": (f"distant{_FAILURE}",) * 2,
}
_EVENTFUL = "^(?!causeof).*(?:death|dead|died|vital|surviv|recur|relaps|failure|metasta|progress)"
_TIME = re.compile(r"(?P<name>.*?)[\W_]*(?:time|days|months|years)\W*", re.IGNORECASE)
# Or a later file's OS would stand beside an earlier one's os, and not override it.
_USUAL_NAMES = {squash(name): name for name in USUAL_ENDPOINTS} | {"": "OS"}


def propose(sheet: Sheet) -> dict[str, Any]:
    """The parts of a Mapping that the headings suggest."""
    if not sheet.headings:
        raise Refused(sheet.problem)
    by_name = {squash(heading): heading for heading in reversed(sheet.others)}

    def find(*patterns: str) -> str:
        matching = (
            by_name[name] for each in patterns for name in by_name if re.fullmatch(each, name)
        )
        return next(matching, "")

    proposed: dict[str, Any] = {"id": sheet.mapping.get("case_id", "")}
    events = {
        event: {"date": date, "status": find(status)}
        for event, (words, status) in _EVENTS.items()
        if (date := find(_DATE.format(words)))
    }
    last_seen = find(_LAST_SEEN)
    dated = proposed | {"origin": find(*_ORIGINS), "last_seen": last_seen}
    if events:
        return dated | {"events": events}
    times = {}
    for match in filter(None, map(_TIME.fullmatch, sheet.others)):
        stem = squash(match["name"])
        if event := find(f"{stem}(?:event|status)", stem):
            times[_USUAL_NAMES.get(stem, match["name"])] = {"time": match[0], "event": event}
    # A registry has one date for last contact or death. Another heading may hide the true one.
    vital = find("vitalstatus")
    others = [name for name, heading in by_name.items() if heading not in (vital, last_seen)]
    may_date_death = any(re.search("death|died|deceased|^dod$", name) for name in others)
    if vital and last_seen and not (times or may_date_death):
        return dated | {"events": {DEATH: {"date": last_seen, "status": vital}}}
    return proposed | {"times": times}


def may_hold_an_event(heading: str) -> bool:
    return bool(re.search(_EVENTFUL, squash(heading)))
