"""A row for each case, and a dictionary of its columns."""

from collections.abc import Iterator

from extraction.values import LIST_SEPARATOR, Bound, Quantity, Unreadable
from reviewapp.datasets.snapshots import Entry
from reviewapp.exports.contents import Contents
from reviewapp.files.tables import squash
from reviewapp.files.wide import heading_of
from reviewapp.files.writing import Cell, Table


def wide_table(contents: Contents) -> Table:
    rows = (
        [
            record.case_id,
            *(_cell(record.entries.get(field.key)) for field in contents.fields),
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


def _outcome_headings(contents: Contents) -> Iterator[str]:
    taken = {squash(name) for name in ["case_id", *map(heading_of, contents.fields)]}
    for column in contents.outcomes:
        heading = column.name
        while squash(heading) in taken:
            heading += " (outcomes table)"
        taken.add(squash(heading))
        yield heading


def _cell(entry: Entry | None) -> Cell:
    match entry and entry.content:
        case None:
            return None
        case Unreadable(written):  # or it would pass for a value
            return f"Unreadable: {written}"
        case Quantity(bound=Bound.EXACT) as exact:
            return exact.plain
        case content:
            return content.answer
