"""The level that a found value belongs to."""

import re

from extraction.fields import Field, FieldType
from extraction.parsing.tnm import tnm_parts
from extraction.text.cues import mentions
from extraction.text.words import fold
from extraction.values import LIST_SEPARATOR
from extraction.variables.spec import Level, Variable

_CLAUSE_END = re.compile(r"[;,()\n]|\.(?!\d)|\bbut\b|(?=\b(?:without|rather than|instead of)\b)")
# What is only "declined" or "not indicated" is denied by the words after it, so the clause goes.
_DENIAL = re.compile(
    r"\b(?:not|without|rather than|instead of|declin\w+|refus\w+|unfit|unsuitable|ineligible)\b"
    r"|(?:\b(?:and|with) )?\bno\b(?P<rest>.*)"
)


def level_of(variable: Variable, field: Field, text: str) -> Level | None:
    """`text` is canonical. None if it is in no level, as TX and a stage without an N are."""
    if field.type is FieldType.NUMBER:
        number = float(text)
        bands = (each for each in variable.levels if each.up_to is None or number <= each.up_to)
        return next(bands, None)
    if variable.part:
        return _stage_level(variable, tnm_parts(text).get(variable.part, ""))
    if field.type is FieldType.CHOICE:
        return _listing(variable, text)
    if field.type is FieldType.MULTIPLE_CHOICE:
        return _first_with(variable, set(text.split(LIST_SEPARATOR)))
    said = " . ".join(map(_affirmed, _CLAUSE_END.split(fold(text.replace("\n", ";")))))
    held = {name for name, phrases in variable.terms.items() if mentions(said, phrases)}
    return _first_with(variable, held)


def _stage_level(variable: Variable, category: str) -> Level | None:
    """`category` is as in a canonical stage, without its letter: "4a", "is" or "X"."""
    if not category:
        return None
    return _listing(variable, category[0] if category[0].isdigit() else category)


def _listing(variable: Variable, value: str) -> Level | None:
    return next((each for each in variable.levels if value in each.values or not each.values), None)


def _first_with(variable: Variable, held: set[str]) -> Level | None:
    return next((level for level in variable.levels if held.issuperset(level.values)), None)


def _affirmed(clause: str) -> str:
    denial = _DENIAL.search(clause)
    if denial is None:
        return clause
    return clause[: denial.start()] if denial["rest"] is not None else ""
