"""A first mapping, from the headings alone. A person sees it before it is used."""

import re
from typing import Any

from reviewapp.cohorts.outcomes.mapping import DEATH, USUAL_ENDPOINTS
from reviewapp.cohorts.outcomes.wording import split_key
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
_VITAL = (
    "(?:puf|demographic)?vital(?:status)?(?:recode.*)?"
    "|(?:is|still|patient)?(?:dead|death|died|deceased|alive|living|survived)(?:status)?(?:yn)?"
    "|deadoralive|aliveordead|deadalive|alivedead"
)
_STATUS = "(?:survival|patient|last|current)?status"
_UNIT = "(?:days|months|years|time)"
_TO_DEATH = f"(?:demographic)?{_UNIT}todeath(?:in)?{_UNIT}?|death{_UNIT}to"
_TO_LAST_SEEN = f"(?:diagnoses)?{_UNIT}to{_LAST_SEEN}(?:in)?{_UNIT}?|{_LAST_SEEN}{_UNIT}to"
# The time to death or else to the last contact, under names that do not say OS.
_SURVIVAL = (
    f"(?:(?:overall)?survival|os|followup|fu|dxlastcontactdeath)?(?:time)?(?:in)?{_UNIT}"
    f"|{_UNIT}(?:of)?(?:survival|followup)"
)
# Where these stand, case_id is a key of the GDC's own.
_BARCODES = "bcrpatientbarcode|cases?submitterid"
_EVENTS = {
    DEATH: ("death|died", _VITAL, _STATUS),
    "local": (f"(?:local|locoregional){_FAILURE}",) * 2,
    "regional": (f"(?:regional|nodal){_FAILURE}",) * 2,
    "distant": (f"distant{_FAILURE}",) * 2,
}
_CAUSE = "(?:primary|main|underlying|patient)?(?:causeofdeath|deathcause|deathreason)"
_EVENTFUL = "^(?!causeof).*(?:death|dead|died|vital|surviv|recur|relaps|failure|metasta|progress)"
_TIME = re.compile(r"(?P<name>.*?)[\W_]*(?:time|days|months|years)\W*", re.IGNORECASE)
# Or a later file's OS would stand beside an earlier one's os, and not override it.
_USUAL_NAMES = {squash(name): name for name in USUAL_ENDPOINTS} | {"": "OS"}


class _Headings:
    def __init__(self, headings: list[str]) -> None:
        self.written = headings
        self.by_name = {squash(split_key(heading)[0]): heading for heading in reversed(headings)}

    def matching(self, *patterns: str) -> list[str]:
        return [
            heading
            for pattern in patterns
            for name, heading in self.by_name.items()
            if re.fullmatch(pattern, name)
        ]

    def find(self, *patterns: str) -> str:
        return next(iter(self.matching(*patterns)), "")


def propose(sheet: Sheet) -> dict[str, Any]:
    """The parts of a Mapping that the headings suggest."""
    if not sheet.headings:
        raise Refused(sheet.problem)
    headings, case_id = _Headings(sheet.others), sheet.mapping.get("case_id", "")
    find = headings.find
    if squash(case_id) in ("", "caseid"):
        case_id = find(_BARCODES) or case_id or find("pufcaseid", "studyid")
    events = {
        event: {"date": date, "status": find(*statuses)}
        for event, (words, *statuses) in _EVENTS.items()
        if (date := find(_DATE.format(words)))
    }
    last_seen = find(_LAST_SEEN)
    common = {"id": case_id} | ({"cause_of_death": cause} if (cause := find(_CAUSE)) else {})
    dated = common | {"origin": find(*_ORIGINS), "last_seen": last_seen}
    if events:
        return dated | {"events": events}
    times = _times(headings)
    # A registry has one date for last contact or death. Another heading may hide the true one.
    vital = find(_VITAL)
    may_date_death = set(headings.matching(".*(?:death|died|deceased).*|dod")) - {vital, last_seen}
    may_date_death.discard(cause)
    if vital and last_seen and not (times or may_date_death):
        return dated | {"events": {DEATH: {"date": last_seen, "status": vital}}}
    return common | {"times": times}


def _times(headings: _Headings) -> dict[str, dict[str, str]]:
    times, find = {}, headings.find
    for match in filter(None, map(_TIME.fullmatch, headings.written)):
        stem = squash(match["name"])
        if event := find(f"{stem}(?:event|status)", stem):
            times[_USUAL_NAMES.get(stem, match["name"])] = {"time": match[0], "event": event}
    if "OS" not in times:
        status = find(_VITAL, _STATUS)
        spare = set(headings.matching(_SURVIVAL)) - {rule["time"] for rule in times.values()}
        if (to_death := find(_TO_DEATH)) and (to_last_seen := find(_TO_LAST_SEEN)):
            times["OS"] = {"time": to_death, "event": status, "last_seen": to_last_seen}
        elif status and len(spare) == 1:
            times["OS"] = {"time": spare.pop(), "event": status}
    return times


def is_time_to_death(heading: str) -> bool:
    return bool(re.fullmatch(_TO_DEATH, squash(heading)))


def may_hold_an_event(heading: str) -> bool:
    return bool(re.search(_EVENTFUL, squash(heading)))
