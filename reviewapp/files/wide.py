"""A table with a column for each field, as rows of case_id, field and value."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from extraction.fields import Field, FieldType
from extraction.parsing.names import find_field
from extraction.schema import Schema
from extraction.values import LIST_SEPARATOR
from reviewapp.files import redcap_layout, tcga
from reviewapp.files.redcap_layout import LABELLED_BOX, RECORD_ID, UNCHECKED, Labelled
from reviewapp.files.rows import Row
from reviewapp.files.tables import CASE_ID, Column, Sheet, is_unnamed, squash

WIDE = "field:"  # before a key, it names the column of that field
_NOTHING = {"", "nan", "null", "\\n", *tcga.NOT_APPLICABLE, *tcga.NOT_KNOWN}


def heading_of(field: Field) -> str:
    """Its key, unless that would be taken for the column of the ids."""
    return f"{field.key} (extracted)" if _names_the_id(field.key) else field.key


def column_of(field: Field) -> Column:
    names = [name for name in (heading_of(field), *field.names) if not _names_the_id(name)]
    boxes = [f"{name} (choice={option})" for name in names for option in field.option_values[:1]]
    return Column(WIDE + field.key, (*dict.fromkeys(names), *boxes), False, field.label)


def is_wide(mapping: Iterable[str]) -> bool:
    names = set(mapping)
    fields = sum(each.startswith(WIDE) for each in names)
    return "field" not in names and fields > ("value" in names)


def melted(sheet: Sheet, schema: Schema) -> Iterator[Row]:
    """A blank cell gives no value."""
    headings = field_headings(sheet, schema)
    rows = _values(sheet, schema, headings)
    yield from _pooled(rows, schema) if redcap_layout.has_repeats(sheet.headings) else rows
    used = {heading for own in headings.values() for heading in own}
    for heading in sheet.others:
        is_spare = is_unnamed(heading) or redcap_layout.is_bookkeeping(heading)
        if heading not in used and not is_spare:
            yield Row(f"column {heading}", {}, "it names no field of the schema")


def field_headings(sheet: Sheet, schema: Schema) -> dict[str, list[str]]:
    """By key: a field's column, or REDCap's column for each of its tick boxes."""
    boxes = defaultdict(list)
    for heading in sheet.headings:
        if box := LABELLED_BOX.fullmatch(heading):
            boxes[box["name"]].append(heading)
    own = {}
    for name, heading in sheet.mapping.items():
        if name.startswith(WIDE):
            box = LABELLED_BOX.fullmatch(heading)
            own[name.removeprefix(WIDE)] = boxes.pop(box["name"], [heading]) if box else [heading]
    for name, headings in boxes.items():
        if field := find_field(schema, name):
            own.setdefault(field.key, headings)
    return own


def _values(sheet: Sheet, schema: Schema, headings: dict[str, list[str]]) -> Iterator[Row]:
    # A report of chosen variables has nothing else that shows it to be REDCap's.
    has_record_id = RECORD_ID in map(str.lower, sheet.headings)
    may_be_raw = has_record_id and not isinstance(sheet.file, Labelled)
    for row in sheet:
        if row.problem or not row["case_id"]:
            yield replace(row, problem=row.problem or "it has no case id")
            continue
        cells = {**row.others, **{heading: row[name] for name, heading in sheet.mapping.items()}}
        for key, own in headings.items():
            field = schema.by_key[key]
            is_boxed = LABELLED_BOX.fullmatch(own[0])
            value = _ticked(field, {box: cells[box] for box in own}) if is_boxed else cells[own[0]]
            if may_be_raw and field.options and value.isdecimal():
                raise redcap_layout.dictionary_needed(sheet.file, RECORD_ID)
            if value.casefold() not in _NOTHING:
                yield Row(row.place, {"case_id": row["case_id"], "field": key, "value": value})


def _ticked(field: Field, boxes: dict[str, str]) -> str:
    """Among several boxes, none ticked is no answer. A lone box is a yes or a no."""
    ticked = [
        box["choice"].replace(";", ",")
        for heading, cell in boxes.items()
        if (box := LABELLED_BOX.fullmatch(heading)) and cell not in ("", "0", UNCHECKED)
    ]
    if len(boxes) == 1 and field.positive and field.negative:
        return field.positive if ticked else field.negative * any(boxes.values())
    return LIST_SEPARATOR.join(ticked)


def _pooled(rows: Iterable[Row], schema: Schema) -> Iterator[Row]:
    """A list takes what each visit gives. Of other answers that differ, none is the right one."""
    by_value = defaultdict(list)
    for row in rows:
        if row.problem:
            yield row
        else:
            by_value[row["case_id"], row["field"]].append(row)
    for (_, key), (first, *later) in by_value.items():
        values = [row["value"] for row in (first, *later)]
        if len(set(map(str.casefold, values))) == 1:
            yield first
        elif schema.by_key[key].type in (FieldType.MULTIPLE_CHOICE, FieldType.LIST):
            items = dict.fromkeys(LIST_SEPARATOR.join(values).split(LIST_SEPARATOR))
            yield Row(first.place, {**first.cells, "value": LIST_SEPARATOR.join(items)})
        else:
            cause = f"its repeating forms or events differ in {key}; export only one of them"
            yield Row(first.place, first.cells, cause)


def _names_the_id(name: str) -> bool:
    return squash(name) == squash(CASE_ID.name)
