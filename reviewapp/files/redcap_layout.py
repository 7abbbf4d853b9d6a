"""How REDCap lays out an export of records, with raw codes or with labels."""

import re
import shlex
from collections.abc import Iterable

from reviewapp.errors import Refused
from reviewapp.files.sources import File
from reviewapp.files.tables import CASE_ID, Sheet, squash

RECORD_ID = "record_id"
CHECKED, UNCHECKED = "Checked", "Unchecked"
NOT_KNOWN = "[Unknown]"  # for a missing data code, as against a choice that is labelled Unknown
RAW_BOX = re.compile(r"(?P<name>[a-z][a-z0-9_]*?)___(?P<code>[a-z0-9_]+)")
LABELLED_BOX = re.compile(r"(?P<name>.*?) ?\(choice=(?P<choice>.*)\)")
FORM_STATUS = re.compile(r"[a-z][a-z0-9_]*_complete")
_REPEATS = re.compile("(?:redcap)?(?:eventname|repeatinstrument|repeatinstance)")
_BOOKKEEPING = re.compile(
    r"(?:redcap)?(?:dataaccessgroup|surveyidentifier|surveytimestamp)|complete(?:column\d+)?"
)
_ROWS_SEEN = 25


class Labelled(File):
    """An export whose codes its dictionary has turned into labels."""


def has_repeats(headings: Iterable[str]) -> bool:
    """Whether a record has a row for each event, or for each time that a form was filled in."""
    return any(_REPEATS.fullmatch(squash(heading)) for heading in headings)


def is_bookkeeping(heading: str) -> bool:
    return has_repeats([heading]) or bool(_BOOKKEEPING.fullmatch(squash(heading)))


def refuse_raw_codes(sheet: Sheet) -> None:
    """Each project numbers its choices as it pleases, so 1 can be yes, no or grade 0."""
    if isinstance(sheet.file, Labelled):
        return
    names, lines = [heading.lower() for heading in sheet.headings], sheet.sample(_ROWS_SEEN)
    is_redcaps = RECORD_ID in names or has_repeats(names)
    for at, name in enumerate(names):
        cells = {line[at].strip().removesuffix(".0") for line in lines if at < len(line)} - {""}
        # A form's status is 0, 1 or 2. Elsewhere, rt_complete is a yes or a no.
        is_status = FORM_STATUS.fullmatch(name) and (is_redcaps or "2" in cells)
        is_instrument = name == "redcap_repeat_instrument" and all(map(str.islower, cells))
        is_event = name == "redcap_event_name" and all("_arm_" in cell for cell in cells)
        if RAW_BOX.fullmatch(name) or (
            cells and (is_instrument or is_event or (is_status and cells <= {"0", "1", "2"}))
        ):
            raise dictionary_needed(sheet.file, sheet.headings[at])


def refuse_rival_ids(sheet: Sheet) -> None:
    """Reports can be filed under REDCap's own number, or under an id that a form asks for."""
    names = {squash(heading): at for at, heading in enumerate(sheet.headings)}
    if squash(RECORD_ID) not in names or squash(CASE_ID.name) in names:
        return
    own, lines = names[squash(RECORD_ID)], sheet.sample(_ROWS_SEEN)
    for at in (names[name] for name in map(squash, CASE_ID.other_names) if name in names):
        pairs = ((line[own], line[at]) for line in lines if max(at, own) < len(line))
        if any(other.strip() not in ("", record.strip()) for record, other in pairs):
            raise Refused(
                f"A row's case could be in {sheet.headings[own]} or {sheet.headings[at]}. Choose "
                "the column that has the ids of the reports (--column "
                f"case_id={shlex.quote(sheet.headings[at])}, for a command)."
            )


def dictionary_needed(file: File, heading: str) -> Refused:
    return Refused(
        f"{file.name} seems to be a REDCap export with raw codes, going by its column {heading}. "
        "The project's data dictionary is needed to read them: choose both files together, or "
        "give a command --dictionary. An export with labels needs none. If it is not from "
        "REDCap, rename that column."
    )
