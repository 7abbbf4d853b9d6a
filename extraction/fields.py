"""One thing to extract: its type, its definition and the answers that it allows."""

from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator

Key = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=64)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_POSITIVE = ("yes", "present", "positive")
_NEGATIVE = ("no", "absent", "negative")


class Frozen(BaseModel):
    """A part of a schema. A misspelt key is an error, never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def __getstate__(self) -> dict[Any, Any]:
        """Pickled without its cached properties, which another thread may be adding to."""
        settings = {name: getattr(self, name) for name in type(self).model_fields}
        return super().__getstate__() | {"__dict__": settings}


class FieldType(StrEnum):
    CHOICE = "choice"
    MULTIPLE_CHOICE = "multiple_choice"
    NUMBER = "number"
    TNM = "tnm"
    DATE = "date"
    LIST = "list"
    TEXT = "text"
    RECORDS = "records"


class Mcode(StrEnum):
    """What a field is in mCODE, the FHIR profiles for cancer."""

    SEX = "sex"
    PRIMARY_SITE = "primary_site"
    TUMOR_SIZE = "tumor_size"
    CLINICAL_TNM = "clinical_tnm"
    PATHOLOGICAL_TNM = "pathological_tnm"
    TUMOR_MARKER = "tumor_marker"
    ECOG = "ecog"
    KARNOFSKY = "karnofsky"


class Option(Frozen):
    value: Words
    # Its value when it was first published, if it has been renamed since.
    id: str = ""
    synonyms: tuple[Words, ...] = ()
    # Weaker words, which count only where no value or synonym is written.
    hints: tuple[Words, ...] = ()
    # Options, or single hints, that give way to this one: "negative but close" is close.
    overrides: tuple[Words, ...] = ()
    # The option that "possibly" turns this one into.
    if_hedged: str = ""
    # A distance means the option with the greatest `from_mm` that it reaches.
    from_mm: float | None = None
    # Beginnings of the ICD-10 codes that speak for this option.
    codes: tuple[Annotated[str, StringConstraints(pattern=r"^[A-Z][0-9][0-9A-Z.]*$")], ...] = ()

    @property
    def identity(self) -> str:
        return self.id or self.value


class Field(Frozen):
    key: Key
    # Its key when it was first published, if it has been renamed since.
    id: str = ""
    # The telling words of a long key, for the model to write in its place.
    short: Key | Literal[""] = ""
    label: Words
    # Other names for the field, as other tools and people write them.
    aliases: tuple[Words, ...] = ()
    group: Words = "Fields"
    prompt: Literal["P1", "P2"] = "P1"
    type: FieldType
    # The model and the reviewers are shown this same text.
    definition: Words
    cues: tuple[Words, ...] = ()
    options: tuple[Option, ...] = ()
    unit: str = ""
    integer: bool = False
    minimum: float | None = None
    maximum: float | None = None
    # Words that mark part of an answer as being about something else, such as the specimen.
    asides: tuple[Words, ...] = ()
    zero_words: tuple[Words, ...] = ()
    # Unset, a range or several numbers are unreadable. Options rank in the order listed.
    of_range: Literal["lower", "middle", "higher"] | None = None
    of_several: Literal["greatest", "sum"] | None = None
    # Which number of "2 of 28" is meant. Unset, the field's name tells.
    of_ratio: Literal["part", "whole"] | None = None
    mcode: Mcode | None = None
    # Of records: what each one names, such as "regimen", and whether it has an end as well.
    subject: Annotated[str, StringConstraints(strip_whitespace=True)] = ""
    lasting: bool = False

    @property
    def identity(self) -> str:
        return self.id or self.key

    @property
    def option_values(self) -> tuple[str, ...]:
        return tuple(option.value for option in self.options)

    def option_called(self, name: str) -> str | None:
        """The value of the option that has this name, or else had it before it was renamed."""
        if name in self.option_values:
            return name
        return next((option.value for option in self.options if option.id == name), None)

    @property
    def positive(self) -> str | None:
        """Of a flag, the option that says that the thing is there."""
        return self._option_among(_POSITIVE)

    @property
    def negative(self) -> str | None:
        """Of a flag, the option that says that it is not."""
        return self._option_among(_NEGATIVE) if self.positive else None

    def _option_among(self, words: tuple[str, ...]) -> str | None:
        found = (option for option in self.option_values if option.casefold() in words)
        return next(found, None) if self.type is FieldType.CHOICE else None

    @property
    def is_free_text(self) -> bool:
        return self.type in (FieldType.TEXT, FieldType.LIST)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.key, self.label, *self.aliases)

    @model_validator(mode="after")
    def _settings_fit_the_type(self) -> Self:
        if self.key == "all":
            raise ValueError("'all' names the total in tables of results; choose another key")
        if self.type in (FieldType.CHOICE, FieldType.MULTIPLE_CHOICE):
            if len(self.options) < 2:
                raise ValueError("a choice needs at least two options")
        elif self.options and self.type is not FieldType.RECORDS:
            raise ValueError(f"a {self.type} field has no options")
        if len({value.casefold() for value in self.option_values}) < len(self.options):
            raise ValueError("an option is listed twice")
        if self.type is not FieldType.RECORDS and (self.subject or self.lasting):
            raise ValueError("only records have a subject, or are lasting")
        if self.type is FieldType.RECORDS and set("".join(self.option_values)) & set(";+()"):
            raise ValueError("an option of records cannot hold ; + or brackets, which part them")
        limits = [limit for limit in (self.minimum, self.maximum) if limit is not None]
        if self.type is not FieldType.NUMBER and (self.unit or self.integer or limits):
            raise ValueError("only a number has a unit or limits")
        if limits != sorted(limits):
            raise ValueError("the minimum is above the maximum")
        return self

    @model_validator(mode="after")
    def _ways_of_reading_fit_the_type(self) -> Self:
        if self.type is not FieldType.NUMBER:
            if self.zero_words or self.of_several or self.of_range == "middle":
                raise ValueError("only a number has zero_words, of_several or a range's middle")
            if self.of_ratio:
                raise ValueError("only a number has of_ratio")
            if self.of_range and self.type is not FieldType.CHOICE:
                raise ValueError("only a number or a choice has of_range")
        answers = {*self.option_values, *(hint for option in self.options for hint in option.hints)}
        for option in self.options:
            if option.if_hedged and option.if_hedged not in self.option_values:
                raise ValueError(f"if_hedged names '{option.if_hedged}', which is not an option")
            for answer in option.overrides:
                if answer not in answers:
                    raise ValueError(f"overrides names '{answer}', which is no option or hint")
        return self
