"""What the user settles where a file does not."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from reviewapp.files.dates import DateOrder


class CaseFrom(StrEnum):
    START = "start"  # of the file's name, as 0012 of 0012_2
    FILE = "file"
    FOLDER = "folder"


class BetweenLines(StrEnum):
    NOTHING = "nothing"
    SPACE = "space"
    NEWLINE = "newline"


class Choices(BaseModel):
    model_config = ConfigDict(frozen=True)

    # A heading, or "" for none, for any of the columns. The rest are proposed.
    columns: dict[str, str] = {}
    between_lines: BetweenLines | None = None  # of a note that comes in numbered lines
    date_order: DateOrder | None = None
    case_from: CaseFrom | None = None
    encoding: str | None = None  # of text that is not Unicode


AS_PROPOSED = Choices()
