"""Tables that load.R turns into a labelled data frame.

The script is the same for every study. Labels and values reach it only as data, so none can run.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files

from extraction.fields import Field, FieldType
from extraction.values import Choices, PartialDate, Quantity, Stage, State
from extraction.values.stages import LETTERS
from reviewapp.datasets.held import Origin
from reviewapp.datasets.snapshots import Entry, Record
from reviewapp.exports.contents import Contents, dataset_table
from reviewapp.exports.names import Names
from reviewapp.exports.outcomes import OutcomeColumn
from reviewapp.files.redcap import BOUNDS
from reviewapp.files.wide import heading_of
from reviewapp.files.writing import Table

SCRIPT = files(__package__) / "load.R"
_EXACT = "exact"
_CLASSES = {FieldType.CHOICE: "factor", FieldType.TNM: "factor", FieldType.NUMBER: "numeric"}


@dataclass(frozen=True)
class _Column:
    name: str
    label: str
    r_class: str
    cell: Callable[[Record], str]
    # A factor without any takes those that occur.
    levels: Sequence[str] = ()
    field: Field | None = None
    definition: str = ""
    unit: str = ""


def r_tables(contents: Contents) -> dict[str, Table]:
    columns = list(_columns(contents))
    described = [
        [
            *(column.name, column.label, column.r_class, column.unit, column.definition),
            *((column.field.key, column.field.group) if column.field else ("", "")),
        ]
        for column in columns
    ]
    tables = {
        "data.csv": Table(
            [column.name for column in columns],
            ([column.cell(record) for column in columns] for record in contents.records()),
        ),
        "dictionary.csv": Table(
            ["column", "label", "class", "unit", "definition", "field", "group"], described
        ),
        "levels.csv": Table(
            ["column", "level"],
            [[column.name, level] for column in columns for level in column.levels],
        ),
        "values.csv": dataset_table(contents.records(), contents.risks_of),
    }
    if contents.certificates:
        tables["certificates.csv"] = contents.certificates
    if contents.has_timeline:
        tables["timeline.csv"] = contents.timeline()
    return {name: _reversible(table) for name, table in tables.items()}


def _columns(contents: Contents) -> Iterator[_Column]:
    names = Names("case_id")
    # Fields choose first, so that no added column takes a field's name.
    own = [names.free(heading_of(field)) for field in contents.fields]
    outcomes = [names.free(outcome.name) for outcome in contents.outcomes]
    yield _Column("case_id", "Case id", "character", lambda record: record.case_id)
    for field, name in zip(contents.fields, own, strict=True):
        yield _Column(
            name,
            field.label,
            _CLASSES.get(field.type, "character"),
            partial(_of_field, field, _value),
            field.option_values if field.type is FieldType.CHOICE else (),
            field,
            field.definition,
            field.unit,
        )
        for words, r_class, read, levels in _companions(field):
            label, cell = f"{field.label}: {words}", partial(_of_field, field, read)
            yield _Column(names.free(f"{name}_{words}"), label, r_class, cell, levels, field)
    for outcome, name in zip(contents.outcomes, outcomes, strict=True):
        r_class = "numeric" if outcome.type is FieldType.NUMBER else "factor"
        cell = partial(_of_outcome, outcome)
        yield _Column(name, outcome.name, r_class, cell, definition=outcome.definition)


def _companions(field: Field) -> Iterator[tuple[str, str, Callable[[Entry], str], Sequence[str]]]:
    """The columns beside a field's own: each one's words, class, cell and levels."""
    match field.type:
        case FieldType.NUMBER:
            yield "bound", "factor", _bound, [_EXACT, *BOUNDS.values()]
        case FieldType.TNM:
            yield from ((letter, "factor", partial(_part, letter), ()) for letter in LETTERS)
            yield "in full", "character", _in_full, ()
        case FieldType.MULTIPLE_CHOICE:
            for option in field.option_values:
                yield option, "logical", partial(_is_chosen, option), ()
        case FieldType.DATE:
            yield "day", "Date", _day, ()
    yield "state", "factor", lambda entry: entry.content.state, list(State)
    yield "source", "factor", lambda entry: entry.origin, list(Origin)


def _of_field(field: Field, read: Callable[[Entry], str], record: Record) -> str:
    entry = record.entries.get(field.key)
    return read(entry) if entry else ""


def _of_outcome(outcome: OutcomeColumn, record: Record) -> str:
    return outcome.text(record.case)


def _value(entry: Entry) -> str:
    return entry.content.text if entry.content.state is State.FOUND else ""


def _bound(entry: Entry) -> str:
    return BOUNDS.get(entry.content.bound, _EXACT) if isinstance(entry.content, Quantity) else ""


def _part(letter: str, entry: Entry) -> str:
    part = entry.content.part(letter) if isinstance(entry.content, Stage) else None
    return letter + part.category if part else ""


def _in_full(entry: Entry) -> str:
    return entry.content.answer if isinstance(entry.content, Stage) else ""


def _is_chosen(option: str, entry: Entry) -> str:
    if not isinstance(entry.content, Choices):
        return ""
    return "TRUE" if option in entry.content.options else "FALSE"


def _day(entry: Entry) -> str:
    is_whole = isinstance(entry.content, PartialDate) and entry.content.day
    return entry.content.stored if is_whole else ""


def _reversible(table: Table) -> Table:
    """Writing puts an apostrophe before a formula. With one more before any that a text starts
    with, taking the first away always gives the text back."""
    rows = (
        [f"'{cell}" if isinstance(cell, str) and cell.startswith("'") else cell for cell in row]
        for row in table.rows
    )
    return Table(table.columns, rows)
