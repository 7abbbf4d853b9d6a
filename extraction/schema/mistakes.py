"""What is wrong with a schema, in its author's words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

FORMAT = 1  # the newest format of schema files that is understood
MOST_TOLD = 10

_KEY = "must start with a small letter, and hold only small letters, digits and _"
_WORDING = {
    "missing": "is missing",
    "string_too_short": "is empty",
    "string_too_long": "is longer than {max_length} characters",
    "string_pattern_mismatch": _KEY,
    "extra_forbidden": "is not a known setting; check its spelling",
    "greater_than": "must be above {gt}",
    "enum": "must be {expected}",
    "literal_error": "must be {expected}",
}
# By the first word of pydantic's name for a value of the wrong kind.
_KINDS = {
    "string": "text in quotation marks",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "tuple": "a list in square brackets",
    "dict": "a table of settings",
    "model": "a table of settings",
}
# A check of a whole field says in its message which setting it is about.
_SETTING_BY_WORD = {"key": "key", "option": "options", "minimum": "minimum"}


class SchemaError(ValueError):
    """A mistake in a schema, worded for its author."""


@dataclass(frozen=True)
class Mistake:
    message: str
    # The setting of the field, or of the schema, at which to show it.
    setting: str = ""


class Mistakes(SchemaError):
    def __init__(self, *mistakes: Mistake) -> None:
        self.mistakes = mistakes[:MOST_TOLD]
        if untold := len(mistakes) - len(self.mistakes):
            self.mistakes += (Mistake(f"There are {untold} more."),)
        super().__init__(" ".join(mistake.message for mistake in self.mistakes))


def explain(error: ValidationError, data: Mapping[str, Any]) -> Mistakes:
    """`data` is the schema that failed to validate."""
    if isinstance(written_in := data.get("format"), int) and written_in > FORMAT:
        return Mistakes(
            Mistake("A newer release of ChartQuorum made that schema. Update this one first.")
        )
    return Mistakes(*(_explain(fault, fault["loc"], data) for fault in error.errors()))


def explain_field(error: ValidationError, entry: Mapping[str, Any]) -> Mistakes:
    data = {"fields": [entry]}
    return Mistakes(
        *(_explain(fault, ("fields", 0, *fault["loc"]), data) for fault in error.errors())
    )


def _explain(error: ErrorDetails, path: Sequence[str | int], data: Mapping[str, Any]) -> Mistake:
    match path:
        case ("fields", int(at), *rest):
            subject = _field_name(data["fields"][at], at)
        case ("merging" as part, key, *rest) | ("patterns" as part, "fields", key, *rest):
            subject = f"The {part} of field “{key}”"
        case ("rules", name, *rest):
            subject = f"Rule “{name}”"
        case ("variants", name, *rest):
            subject = f"Variant “{name}”"
        case ("cohort", "variables", name, *rest):
            subject = f"Variable “{name}”"
        case _:
            subject, rest = "The schema", list(path)
    place = " ".join(f"no. {step + 1}" if isinstance(step, int) else step for step in rest)
    setting = str(rest[0]) if rest else ""
    if error["type"] != "value_error":
        said = f"{subject}: {f'“{place}”' if place else 'it'} {_wording(error)}."
        return Mistake(said, setting)
    complaint = str(error["ctx"]["error"]).rstrip(".")
    about = [name for word, name in _SETTING_BY_WORD.items() if word in complaint]
    said = f"{', '.join(filter(None, (subject, place)))}: {complaint}."
    return Mistake(said, setting or (about[0] if about else ""))


def _wording(error: ErrorDetails) -> str:
    if wording := _WORDING.get(error["type"]):
        return wording.format(**error.get("ctx", {}))
    kind = _KINDS.get(error["type"].partition("_")[0])
    return f"must be {kind}" if kind else "is not allowed here"


def _field_name(entry: object, at: int) -> str:
    name = isinstance(entry, dict) and (entry.get("label") or entry.get("key"))
    return f"Field “{name}”" if name else f"Field no. {at + 1}"
