"""A REDCap export with raw codes, written out again with its dictionary's labels."""

import csv
import io
import re
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import islice, pairwise
from pathlib import PurePosixPath
from typing import IO

from extraction.values import NOT_INFERRED, State
from reviewapp.errors import Refused
from reviewapp.files.redcap import BOUNDS, Variable, is_dictionary, read_dictionary
from reviewapp.files.redcap_layout import (
    CHECKED,
    FORM_STATUS,
    NOT_KNOWN,
    RAW_BOX,
    RECORD_ID,
    UNCHECKED,
    Labelled,
    is_bookkeeping,
)
from reviewapp.files.sources import TABLES, File, Folder, Source, only_file
from reviewapp.files.tables import CASE_ID, Column, Sheet, open_table

# A project can allow these in any variable, and its dictionary does not list them.
_MISSING_DATA = {
    *("NI", "INV", "UNK", "NASK", "ASKU", "NAV", "MSK", "NA", "NAVU", "NP"),
    *("QS", "QI", "TRC", "UNC", "DER", "PINF", "NINF", "OTH"),
}
_SIGNS = {state: sign for sign, state in BOUNDS.items()}
_REMEDY = "Download the dictionary again from the project that made this export."


def is_pair(paths: Collection[str]) -> bool:
    """Whether they are two tables, as an export and its dictionary would be."""
    return len(paths) == 2 and all(path.lower().endswith(TABLES) for path in paths)


@contextmanager
def labelled(source: Source, dictionary: File | None = None) -> Iterator[Source]:
    """The source as it is, unless a dictionary is given or lies beside its one table."""
    with ExitStack() as stack:
        if isinstance(source, Folder) and is_pair(source.members):
            first, second = (stack.enter_context(source.open(path)) for path in source.members)
            if is_dictionary(first) != is_dictionary(second):
                own, source = (first, second) if is_dictionary(first) else (second, first)
                dictionary = dictionary or own
        if dictionary:
            stream = stack.enter_context(tempfile.TemporaryFile())
            source = _with_labels(only_file(source), dictionary, stream)
        yield source


def _with_labels(records: File, dictionary: File, stream: IO[bytes]) -> File:
    if not is_dictionary(dictionary):
        raise Refused(f"{dictionary.name} is not a REDCap data dictionary.")
    variables = read_dictionary(dictionary)
    record_id = variables[0].name
    sheet = open_table(records, [Column(RECORD_ID)], {RECORD_ID: record_id})
    if "Complete?" in sheet.headings or " " in sheet.mapping.get(RECORD_ID, ""):
        return records  # it has labels already, in its header too
    if sheet.problem:
        raise Refused(
            f"{records.name} has no column {record_id}, which is the first variable of "
            f"{dictionary.name}. Give the raw export of the same project, or an export with labels "
            "on its own."
        )
    text = io.TextIOWrapper(stream, "utf-8", newline="")
    csv.writer(text).writerows(_lines(sheet, variables))
    text.detach()
    return Labelled(f"{PurePosixPath(records.name).stem}.csv", stream)


def _lines(sheet: Sheet, variables: list[Variable]) -> Iterator[list[str]]:
    decoder = _Decoder(variables, [heading.lower() for heading in sheet.headings])
    # The first variable can have any name, and is the case's id if nothing else is.
    extra = [RECORD_ID] * bool(open_table(sheet.file, [CASE_ID]).problem)
    yield [*extra, *decoder.headings.values()]
    for row in sheet:
        if row.problem:
            raise Refused(f"In {sheet.file.name}, {row.place} cannot be read: {row.problem}")
        raw = {sheet.mapping[RECORD_ID]: row[RECORD_ID], **row.others}
        cells = decoder.decoded(row.place, {name.lower(): cell for name, cell in raw.items()})
        yield [*(row[name] for name in extra), *cells.values()]


class _Decoder:
    def __init__(self, variables: list[Variable], headings: list[str]) -> None:
        self._variables = {variable.name: variable for variable in variables}
        self._boxes = {
            f"{variable.name}___{re.sub(r'[^a-z0-9]', '_', code.lower())}": (variable, label)
            for variable in variables
            if variable.type == "checkbox"
            for code, label in variable.choices.items()
        }
        self._states = {
            state.name: variable.name
            for variable, state in pairwise(variables)
            if state.is_state and state.name in headings
        }
        self._statuses = [
            heading
            for heading in headings
            if FORM_STATUS.fullmatch(heading) and heading not in self._variables
        ]
        self.headings = {  # the new, by the old
            heading: self._heading(heading)
            for heading in headings
            if heading not in (*self._states, *self._statuses) and not self._is_missing_box(heading)
        }

    def decoded(self, place: str, raw: Mapping[str, str]) -> dict[str, str]:
        # The API can give labels under raw headings, and a label can look like another's code.
        has_labels = any(raw[heading].isalpha() for heading in self._statuses)
        begun = self._begun_forms(raw)
        cells = {}
        for heading in self.headings:
            cell = raw[heading]
            if heading in self._boxes:
                is_asked = self._boxes[heading][0].row["form"] in begun
                cell = CHECKED if _is_ticked(cell) else UNCHECKED * (bool(cell) and is_asked)
            elif cell and not has_labels:
                cell = self._label(place, heading, cell)
            cells[heading] = cell
        for state, name in self._states.items():
            if raw[state] == State.NOT_INFERRED and name in cells:
                cells[name] = NOT_INFERRED
            elif cells.get(name):
                cells[name] = _SIGNS.get(raw[state], "") + cells[name]
        return cells

    def _heading(self, heading: str) -> str:
        if heading in self._boxes:
            variable, label = self._boxes[heading]
            return f"{variable.name} (choice={label})"
        if RAW_BOX.fullmatch(heading) and heading not in self._variables:
            raise Refused(f"The dictionary has no tick box {heading}. {_REMEDY}")
        return heading

    def _is_missing_box(self, heading: str) -> bool:
        box = RAW_BOX.fullmatch(heading)
        return bool(box and heading not in self._boxes and box["code"].upper() in _MISSING_DATA)

    def _begun_forms(self, raw: Mapping[str, str]) -> set[str]:
        """REDCap writes 0 for each box of a form that nobody has opened."""
        forms = {
            heading.removesuffix("_complete")
            for heading in self._statuses
            if raw[heading] not in ("", "0", "0.0", "Incomplete")
        }
        for heading, cell in islice(raw.items(), 1, None):  # the record's id is always there
            if heading in self._boxes and _is_ticked(cell):
                forms.add(self._boxes[heading][0].row["form"])
            elif heading in self._variables and cell:
                forms.add(self._variables[heading].row["form"])
        return forms

    def _label(self, place: str, heading: str, cell: str) -> str:
        variable = self._variables.get(heading)
        if variable is None:
            if re.fullmatch(r"\d\d?", cell) and not is_bookkeeping(heading):
                raise Refused(f"The dictionary has no variable {heading}. {_REMEDY}")
            return cell
        # pandas and R write 1.0 in a column that has blanks.
        if label := variable.choices.get(cell) or variable.choices.get(cell.removesuffix(".0")):
            return label
        if cell in _MISSING_DATA and (variable.choices or variable.row["validation"]):
            return NOT_KNOWN
        if variable.choices and cell.casefold() not in map(str.casefold, variable.choices.values()):
            raise Refused(
                f"In {place}, {heading} has the code “{cell[:20]}”, which the dictionary lacks. "
                f"{_REMEDY}"
            )
        return cell


def _is_ticked(cell: str) -> bool:
    return cell not in ("", "0", "0.0", UNCHECKED)
