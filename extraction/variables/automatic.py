"""Variables for the fields that a schema does not group itself."""

import re
from collections.abc import Iterator
from typing import Literal

from extraction.fields import Field, FieldType
from extraction.schema import Schema
from extraction.schema.cohort import GAPS, Level, Variable
from extraction.text.words import fold

Part = Literal["T", "N", "M"]
STAGE_LEVELS: dict[Part, tuple[Level, ...]] = {
    "T": (
        Level(label="T0-1", values=("0", "a", "is", "1")),
        *(Level(label=f"T{category}", values=(category,)) for category in "234"),
    ),
    "N": tuple(Level(label=f"N{category}", values=(category,)) for category in "0123"),
    "M": tuple(Level(label=f"M{category}", values=(category,)) for category in "01"),
}


def variables_of(schema: Schema) -> dict[str, Variable]:
    """The schema's own variables by key, and then the automatic ones."""
    found = dict(schema.cohort.variables)
    for field in schema.fields:
        declared = list(schema.cohort.reading(field.key).values())
        for key, variable in _automatic(field, declared):
            found.setdefault(key, variable)
    return found


def _automatic(field: Field, declared: list[Variable]) -> Iterator[tuple[str, Variable]]:
    key, label = field.key, field.label
    match field.type:
        case FieldType.CHOICE if not declared:
            levels = tuple(
                Level(label=f"{value} (answer)" if value in GAPS else value, values=(value,))
                for value in field.option_values
            )
            yield key, Variable(label=label, field=key, levels=levels, reference=field.negative)
        case FieldType.MULTIPLE_CHOICE if not declared:
            for value, ending in _endings(field).items():
                levels = (Level(label="Yes", values=(value,)), Level(label="No"))
                chosen = Variable(
                    label=f"{label}: {value}", field=key, levels=levels, reference="No"
                )
                yield f"{key}_{ending}", chosen
        case FieldType.NUMBER if not declared:
            yield key, Variable(label=_with_unit(label, field), field=key, aliases=(label,))
        case FieldType.NUMBER if all(variable.levels for variable in declared):
            plain = f"{label} as a number"
            number = Variable(label=_with_unit(plain, field), field=key, aliases=(plain,))
            yield f"{key}_number", number
        case FieldType.TNM:
            for part, levels in STAGE_LEVELS.items():
                if all(variable.part != part for variable in declared):
                    stage = Variable(label=f"{label} ({part})", field=key, part=part, levels=levels)
                    yield f"{key}_{part.lower()}", stage


def _with_unit(label: str, field: Field) -> str:
    """A median, or a hazard ratio for each unit, says nothing without it."""
    is_named = re.search(rf"(?<!\w){re.escape(fold(field.unit))}(?!\w)", fold(label))
    return f"{label} ({field.unit})" if field.unit and not is_named else label


def _endings(field: Field) -> dict[str, str]:
    """A key for each option. Those that differ only by signs, as ER+ and ER- do, are numbered."""
    endings: dict[str, str] = {}
    for number, value in enumerate(field.option_values, 1):
        ending = "_".join(re.findall(r"\w+", fold(value)))
        while not ending or ending in endings.values():
            ending = f"{ending}_{number}".lstrip("_")
        endings[value] = ending
    return endings
