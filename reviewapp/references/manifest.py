"""The form of an export: what it says of itself, and each line of its answers."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field, StringConstraints

from reviewapp.references.models import Answer, Reference

FORMAT = "ChartQuorum reference"
FORMAT_VERSION = 2  # from which a number may have a bound, and a stage a c or p
MANIFEST, SCHEMA, LINES, TABLE = "manifest.json", "schema.toml", "answers.jsonl", "answers.csv"
WARNING = "WARNING.txt"  # only where there is something to warn of

Words = Annotated[str, StringConstraints(max_length=300, pattern=r"^[^\x00]*$")]
Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
Votes = Annotated[int, Field(ge=0, lt=2**15)]
TextColumn = Literal["value", "reviewed_value"]
Hash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class Origin(BaseModel):
    """How a panel's reference was made. It names no person, round or study."""

    model: Words = ""  # whose values were reviewed
    model_digest: Words = ""
    panel: int | None = None
    sample: Words = ""
    is_synthetic: bool = False
    cannot_be_trusted: bool = False  # its panel missed too many planted values
    # A copy keeps when its original was frozen.
    frozen_at: AwareDatetime | None = None


class Format(BaseModel):
    """All that every version of the format promises."""

    format: str
    format_version: int


class Manifest(Format):
    name: Words
    version: Annotated[int, Field(gt=0, lt=2**31)]
    sha256: Hash
    kind: Reference.Kind
    origin: Origin
    cases: int
    answers: int
    withheld: int
    has_case_ids: bool
    files: dict[str, Hash]


class Line(BaseModel):
    """A line of answers.jsonl. It has an Answer's columns."""

    case_id: Annotated[str, StringConstraints(pattern=r"^[^\x00\n]{1,100}$")] | None = None
    pseudonym: Annotated[str, StringConstraints(pattern=r"^[A-Z-]{1,32}$")]
    field: Words
    value: Text
    status: Answer.Status
    reviewed_value: Text
    is_unreadable: bool
    agree: Votes | None
    disagree: Votes | None
    missing: Votes | None
    salts: dict[TextColumn, Words]
    withheld: dict[TextColumn, Hash]
