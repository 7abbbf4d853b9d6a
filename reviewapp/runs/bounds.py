"""A number that was given only as a bound, such as ">40". Its wording is in the value's detail."""

import re

from extraction.fields import Field, FieldType
from extraction.parsing import parse_value

# A negation comes before the words that it negates.
_BEFORE = {
    ">=": ">=|≥|at least|au moins|not? less than",
    "<=": "<=|≤|at most|up to|not? (?:more|greater) than",
    ">": ">|(?:more|greater) than|over|above|plus de",
    "<": "<|less than|under|below|moins de",
}
_AFTER = {">=": r"\+(?!\s*[\d/-])|or more", "<=": "or less"}
_WORDINGS = [
    *((sign, rf"(?:^|\W)(?:{words})") for sign, words in _BEFORE.items()),
    *((sign, rf"\d[\d.,]*[a-z -]*?(?:{words})") for sign, words in _AFTER.items()),
]


def bound_of(field: Field, answer: str, detail: str) -> str:
    """One of >, >=, < and <=, or nothing for an exact number."""
    if field.type is not FieldType.NUMBER or not (answer and detail):
        return ""
    for sign, wording in _WORDINGS:
        found = re.match(rf"\D*?(?={wording})", detail, re.IGNORECASE)
        # The detail of "25 mm (>2 cm)" has a bound too, but not on the answer.
        if found and parse_value(field, detail[found.end() :].strip()).text == answer:
            return sign
    return ""
