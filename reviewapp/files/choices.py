"""What the user settles where a file does not."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from reviewapp.files.dates import DateOrder


class CaseFrom(StrEnum):
    FILE = "file"
    FOLDER = "folder"


class Choices(BaseModel):
    model_config = ConfigDict(frozen=True)

    # A heading, or "" for none, for any of the columns. The rest are proposed.
    columns: dict[str, str] = {}
    date_order: DateOrder | None = None
    case_from: CaseFrom | None = None
    encoding: str | None = None  # of text that is not Unicode


AS_PROPOSED = Choices()
