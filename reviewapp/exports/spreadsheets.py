"""A row for each case, and a dictionary of its columns."""

from collections.abc import Iterator

from extraction.fields import Field, FieldType
from extraction.values import LIST_SEPARATOR, State
from reviewapp.exports.contents import Contents, Entry
from reviewapp.files.tables import squash
from reviewapp.files.wide import heading_of
from reviewapp.files.writing import Cell, Table


def wide_table(contents: Contents) -> Table:
    rows = (
        [
            record.case_id,
            *(_cell(field, record.entries.get(field.key)) for field in contents.fields),
            *(column.cells.get(record.case) for column in contents.outcomes),
        ]
        for record in contents.records()
    )
    return Table(["case_id", *map(heading_of, contents.fields), *_outcome_headings(contents)], rows)


def dictionary(contents: Contents) -> Table:
    columns = ["field", "label", "group", "type", "unit", "minimum", "maximum", "options"]
    rows: list[list[Cell]] = [
        [
            *(heading_of(each), each.label, each.group, str(each.type), each.unit),
            *(each.minimum, each.maximum, LIST_SEPARATOR.join(each.option_values), each.definition),
        ]
        for each in contents.fields
    ]
    rows += [
        [heading, column.name, "Outcomes", str(column.type), *[None] * 4, column.definition]
        for heading, column in zip(_outcome_headings(contents), contents.outcomes, strict=True)
    ]
    return Table([*columns, "definition"], rows)


def number(answer: str) -> int | float:
    return int(answer) if answer.lstrip("-").isdecimal() else float(answer)


def _outcome_headings(contents: Contents) -> Iterator[str]:
    taken = {squash(name) for name in ["case_id", *map(heading_of, contents.fields)]}
    for column in contents.outcomes:
        heading = column.name
        while squash(heading) in taken:
            heading += " (outcomes table)"
        taken.add(squash(heading))
        yield heading


def _cell(field: Field, entry: Entry | None) -> Cell:
    if entry is None:
        return None
    if entry.state == State.UNREADABLE:  # or it would pass for a value
        return f"Unreadable: {entry.answer}"
    is_number = entry.state == State.FOUND and field.type is FieldType.NUMBER
    return number(entry.answer) if is_number and not entry.bound else entry.bound + entry.answer
