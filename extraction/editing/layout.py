"""Writing changed data back into a TOML text, touching only what differs."""

import re
import tomllib
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.exceptions import InvalidStringError
from tomlkit.items import AoT, InlineTable, Null, Table

from extraction.schema.mistakes import SchemaError

Data = dict[str, Any]

_ONE_TO_A_LINE = ("readings", "levels", "kinds")
# Comments that a blank line parts from the table below: they head a whole part of the file.
_BANNER = re.compile(r".*#[^\n]*\n[ \t]*\n", re.DOTALL)


def rewrite(source: str, data: Data) -> str:
    """`source`, changed so that it holds `data`."""
    document = tomlkit.parse(source)
    leads = _lift_leads(document)
    _update_table(document, tomllib.loads(source), data)
    _restore_leads(document, leads)
    text = document.as_string()
    if tomllib.loads(text) != data:
        raise SchemaError("This file's layout cannot be edited here. Export it and edit the text.")
    return text


def _update(parent: Any, place: str | int, old: Any, new: Any) -> None:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        _update_table(parent[place], old, new)
    elif isinstance(old, list) and isinstance(new, list) and old and new:
        _update_list(parent[place], old, new)
    else:
        parent[place] = new


def _update_table(table: Any, old: Data, new: Data) -> None:
    gone = [key for key in old if key not in new]
    added = [key for key in new if key not in old]
    match [old[key] for key in gone], [new[key] for key in added]:
        case [dict() as renamed], [dict()]:
            item = table.pop(gone.pop())
            # tomlkit would give dotted keys a header, which captures the lines below them.
            keeps_its_form = isinstance(item, InlineTable) or _has_header(item)
            table[added[0]] = item if keeps_its_form else _inline(renamed)
            old = old | {added.pop(): renamed}
    for key in new:
        if key in added:
            table[key] = _styled(key, new[key])
        else:
            _update(table, key, old[key], new[key])
    for key in gone:
        del table[key]


def _styled(key: str, value: Any, *, in_line: bool = False) -> Any:
    """As a person would write it: a regex without doubled backslashes, and a reading to a line."""
    if isinstance(value, str) and "\\" in value:
        with suppress(InvalidStringError):
            return tomlkit.string(value, literal=True, multiline="\n" in value or "'" in value)
    if isinstance(value, dict):
        inner = {name: _styled(key if key == "readings" else name, value[name]) for name in value}
        return _inline(inner) if in_line else inner
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        if key not in _ONE_TO_A_LINE:
            return [_styled("", item) for item in value]
        lines = tomlkit.array()
        lines.extend(_styled("", item, in_line=True) for item in value)
        return lines.multiline(True)
    return value


def _has_header(item: object) -> bool:
    if isinstance(item, AoT) or (isinstance(item, Table) and item.display_name):
        return True
    return isinstance(item, dict) and any(map(_has_header, item.values()))


def _inline(data: Data) -> InlineTable:
    table = tomlkit.inline_table()
    table.update(data)
    return table


def _update_list(items: Any, old: list[Any], new: list[Any]) -> None:
    origins = _origins(old, new)
    for origin, value in zip(origins, new, strict=True):
        if origin is not None:
            _update(items, origin, old[origin], value)
    wanted = [new[at] if origin is None else items[origin] for at, origin in enumerate(origins)]
    steps = SequenceMatcher[int | None](None, range(len(old)), origins, False).get_opcodes()
    for step, start, end, first, last in reversed(steps):
        if step != "equal":
            for at in reversed(range(start, end)):
                del items[at]
            for at, item in enumerate(wanted[first:last], start):
                items.insert(at, item)


def _origins(old: list[Any], new: list[Any]) -> list[int | None]:
    """For each new item, the old one that it equals, or else the table that it most resembles."""
    places = defaultdict[str, deque[int]](deque)
    for at, item in enumerate(old):
        places[repr(item)].append(at)
    origins = [same.popleft() if (same := places[repr(item)]) else None for item in new]
    spare = sorted(at for alike in places.values() for at in alike if isinstance(old[at], dict))
    for at, item in enumerate(new):
        if origins[at] is None and isinstance(item, dict) and spare:
            shared = [sum(old[place].get(key) == item[key] for key in item) for place in spare]
            origins[at] = spare.pop(shared.index(max(shared)))
    return origins


def _lines(container: Container) -> Iterator[Table | tuple[Container, int]]:
    """In the order of the text: each table with a header, and the place of everything else."""
    for at, (key, item) in enumerate(container.body):
        if isinstance(item, AoT | Table):
            for table in item.body if isinstance(item, AoT) else [item]:
                if isinstance(item, AoT) or not (
                    table.is_super_table() or (key and key.is_dotted())
                ):
                    yield table
                yield from _lines(table.value)
        else:
            yield container, at


def _lift_leads(document: Container) -> list[tuple[Table, str]]:
    """Take out the lines above each header, which tomlkit counts as part of the table before."""
    leads = []
    above: list[tuple[Container, int]] = []
    for line in _lines(document):
        if isinstance(line, Table):
            lead = "".join(container.body[at][1].as_string() for container, at in above)
            for container, at in above:
                container.body[at] = (None, Null())
            leads.append((line, lead + line.trivia.indent))
            above = []
        elif line[0].body[line[1]][0] is None:  # a comment or a blank line has no key
            above.append(line)
        else:
            above = []
    return leads


def _restore_leads(document: Container, leads: list[tuple[Table, str]]) -> None:
    """A table's own comment goes where it goes. A banner outlives the table below it."""
    _lift_leads(document)  # the blank lines that tomlkit put around new tables
    tables = [line for line in _lines(document) if isinstance(line, Table)]
    kept = {id(table) for table in tables}
    for table in tables:
        table.trivia.indent = "\n"
    banners = ""
    for table, lead in leads:
        if id(table) in kept:
            table.trivia.indent = banners + lead.lstrip("\n") if banners else lead
            banners = ""
        elif banner := _BANNER.match(lead):
            banners += banner[0].lstrip("\n") if banners else banner[0]
