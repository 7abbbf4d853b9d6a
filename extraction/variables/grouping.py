"""The level that a found value belongs to."""

from extraction.schema.cohort import Level, Variable
from extraction.text.context import without
from extraction.text.cues import mentions
from extraction.text.triggers import Modifier
from extraction.values import Choice, Choices, Content, Quantity, Stage


def level_of(variable: Variable, content: Content) -> Level | None:
    """None if it is in no level, as TX and a stage without an N are."""
    match content:
        case Quantity(position=number):
            bands = (band for band in variable.levels if band.up_to is None or number <= band.up_to)
            return next(bands, None)
        case Stage():
            part = content.part(variable.part or "")
            return _listing(variable, part.main_category) if part else None
        case Choice(option):
            return _listing(variable, option)
        case Choices(options):
            return _first_with(variable, set(options))
    said = without(content.text.replace("\n", ";"), Modifier.NEGATED)
    held = {name for name, phrases in variable.terms.items() if mentions(said, phrases)}
    return _first_with(variable, held)


def _listing(variable: Variable, value: str) -> Level | None:
    for level in variable.levels:
        if value in level.values or not level.values:
            return level
    return None


def _first_with(variable: Variable, held: set[str]) -> Level | None:
    return next((level for level in variable.levels if held.issuperset(level.values)), None)
