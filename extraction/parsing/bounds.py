"""Wording that gives a number only as a bound, such as ">40" or "20 or more"."""

import re
from dataclasses import replace

from extraction.fields import Field
from extraction.parsing.numbers import read_number
from extraction.values import Bound, Content, Quantity

# A negation comes before the words that it negates.
_BEFORE = {
    Bound.AT_LEAST: ">=|≥|at least|au moins|not? less than",
    Bound.AT_MOST: "<=|≤|at most|up to|not? (?:more|greater) than",
    Bound.MORE_THAN: ">|(?:more|greater) than|over|above|plus de",
    Bound.LESS_THAN: "<|less than|under|below|moins de",
}
_AFTER = {Bound.AT_LEAST: r"\+(?!\s*[\d/-])|or more", Bound.AT_MOST: "or less"}
_WORDINGS = [
    (bound, re.compile(rf"\D*?(?={wording})", re.IGNORECASE))
    for bound, wording in (
        *((bound, rf"(?:^|\W)(?:{words})") for bound, words in _BEFORE.items()),
        *((bound, rf"\d[\d.,]*[a-z -]*?(?:{words})") for bound, words in _AFTER.items()),
    )
]


def with_bound(field: Field, content: Content, wording: str) -> Content:
    """A number with the bound that the wording puts on it. Anything else comes back as it is."""
    if not isinstance(content, Quantity) or content.bound:
        return content
    for bound, lead in _WORDINGS:
        # "25 mm (>2 cm)" has a bound too, but not on the answer.
        if found := lead.match(wording):
            bounded = read_number(field, wording[found.end() :].strip())
            if bounded and bounded.text == content.text:
                return replace(content, bound=bound)
    return content
