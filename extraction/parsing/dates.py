"""Dates, as ISO 8601 and no more exact than they were written."""

import re
from datetime import date

from extraction.parsing.layout import Parsed, clauses, one_of, remainder, stretches
from extraction.text.words import fold

_MONTH_NAMES = (
    "january jan janvier, february feb fevrier, march mar mars, april apr avril, may mai, "
    "june jun juin, july jul juillet, august aug aout, september sep sept septembre, "
    "october oct octobre, november nov novembre, december dec decembre"
)
MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES.split(","), 1) for name in names.split()}
_TIME = re.compile(r"(?:t| | at )\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m|z|[-+]\d\d:?\d\d)?$")
_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:on|in|the|of|le)\b")


def read_date(text: str) -> Parsed | None:
    head = next(stretches(text)).text.strip() if clauses(text) else ""
    plain = _FILLER.sub(" ", _TIME.sub("", fold(head)))
    if re.search(r"[^a-z\d ,./-]", plain):
        return None
    parts = re.findall(r"[a-z]+|\d+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", plain))
    if len(parts) > 3 or not all(part in MONTHS or part.isdecimal() for part in parts):
        return None
    day = one_of(filter(None, (_iso(*order) for order in _orders(parts))))
    return Parsed(day, remainder(text, head)) if day else None


def _orders(parts: list[str]) -> list[list[str]]:
    """Each way to take the parts as year, month, day. A year needs its four digits."""
    if parts and re.fullmatch(r"[12]\d{3}", parts[0]):
        return [parts]
    if parts and re.fullmatch(r"[12]\d{3}", parts[-1]):
        return [[parts[-1], *parts[:-1]], parts[::-1]]
    return []


def _iso(year: str, month: str = "", day: str = "") -> str | None:
    try:
        exact = date(int(year), MONTHS.get(month) or int(month or 1), int(day or 1))
    except (ValueError, OverflowError):
        return None
    return exact.isoformat()[: 10 if day else 7 if month else 4]
