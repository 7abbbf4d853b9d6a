"""The library of fields, and the building of one self-contained schema from its entries.

An entry is a piece of a schema: one field, with its merging, patterns and variables. The terms,
sections and rules that entries share are kept once, and a schema gets those that it needs.
"""

import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from importlib import resources
from typing import Any, get_args

from extraction.fields import Field
from extraction.schema.mistakes import SchemaError
from extraction.schema.rules import RuleSpec
from extraction.schema.tables import Table, merged, read_tables, written
from extraction.text.words import fold

_LIBRARY = resources.files("extraction") / "library"
_TERM = re.compile(r"\{([a-z][a-z0-9_]*)\}")
_WORD_LISTS = ("vocabulary", "never_mend")


@cache
def entries() -> Mapping[str, Field]:
    """The field of each entry, by its key."""
    files = sorted(file.name for file in (_LIBRARY / "fields").iterdir())
    keys = [name.removesuffix(".toml") for name in files if name.endswith(".toml")]
    return {key: _field(key) for key in keys}


def search(query: str) -> list[Field]:
    """Those that hold the beginning of every word, with matches of a name or a cue first."""
    beginnings = [re.compile(rf"(?<![a-z\d]){word}") for word in re.findall(r"\w+", _plain(query))]

    def holds(*texts: str) -> bool:
        return all(beginning.search(_plain(" ".join(texts))) for beginning in beginnings)

    found = [
        field
        for field in entries().values()
        if holds(*field.names, *field.cues, *field.option_values, field.group, field.definition)
    ]
    return sorted(
        found,
        key=lambda field: (not holds(*field.names), not holds(*field.cues), fold(field.label)),
    )


def _plain(text: str) -> str:
    return fold(text).replace("tumour", "tumor").replace("_", " ")


def entry_data(name: str) -> dict[str, Any]:
    """The entry with all the shared patterns that it needs, and without rules."""
    data = tomllib.loads(assemble(f'[[fields]]\nentry = "{name}"\n'))
    data.pop("rules", None)
    return data


def rules_data(keys: Mapping[str, str]) -> dict[str, Any]:
    """The rules for a schema that has these entries, each under the key given."""
    rules: dict[str, Any] = tomllib.loads("".join(table.text for table in _rules(keys)))
    return dict(rules.get("rules", {}))


def assemble(recipe: str) -> str:
    """A schema in which each `[[fields]]` that names an `entry` is filled in from the library.

    Whatever the recipe sets itself, in such a field or any other table, replaces the library's.
    """
    own: list[Table] = []
    fields: list[Table] = []
    taken: list[Table] = []
    keys: dict[str, str] = {}
    for table in read_tables(recipe):
        if name := table.value("entry"):
            keys[name] = table.value("key") or name
            field, *rest = _entry(name, keys[name])
            field.settings |= table.settings
            del field.settings["entry"]
            fields += [field, *(part for part in rest if part.path[0] == "fields")]
            taken += [part for part in rest if part.path[0] != "fields"]
        else:
            (fields if table.path[:1] == ("fields",) else own).append(table)
    if not keys:
        return recipe
    pieces = [*read_tables(_text("patterns.toml")), *_rules(keys), *fields, *taken, *own]
    tables = merged(pieces)
    _join_word_lists(tables, pieces)
    _drop_unused(tables)
    return written(
        [table for table in tables if table.settings or table.path[:1] != ("patterns",)], own
    )


def _text(*path: str) -> str:
    return _LIBRARY.joinpath(*path).read_text("utf-8")


def _field(key: str) -> Field:
    source = "".join(table.text for table in _entry(key, key) if table.path[0] == "fields")
    return Field.model_validate(tomllib.loads(source)["fields"][0])


def _entry(name: str, key: str) -> list[Table]:
    """Its tables, of which the field is the first, under the key that it is to have."""
    try:
        text = _text("fields", f"{name}.toml")
    except FileNotFoundError:
        raise SchemaError(f"The library has no field '{name}'.") from None
    named = rf'(?m)^(\[+[\w.]+\.|key = "|field = "){name}\b'
    return read_tables(re.sub(named, rf"\g<1>{key}", text))[1:]


def _rules(keys: Mapping[str, str]) -> Iterator[Table]:
    """Those that have every field that they need, and without the others that they could read."""
    for file in sorted((_LIBRARY / "rules").iterdir(), key=lambda file: file.name):
        _, table, *rest = read_tables(file.read_text("utf-8"))
        model = get_args(RuleSpec.model_fields[table.path[1]].annotation)[0]
        named = {
            setting: value
            for setting, text in table.settings.items()
            if text.endswith('"\n') and (value := table.value(setting)) in entries()
        }
        lacking = [setting for setting, name in named.items() if name not in keys]
        if any(model.model_fields[setting].is_required() for setting in lacking):
            continue
        for setting, name in named.items():
            table.settings[setting] = f'{setting} = "{keys.get(name)}"\n'
        _keep(table, table.settings.keys() - lacking)
        yield from (table, *rest)


def _join_word_lists(tables: list[Table], pieces: list[Table]) -> None:
    """Each entry adds its own words to those that are mended."""
    whole = _table(tables, "[patterns]")
    for name in _WORD_LISTS:
        lists = [piece.value(name) for piece in pieces if piece.header == whole.header]
        lines = "\n".join(words.strip() for words in lists if words)
        whole.settings[name] = f'{name} = """\n{lines}\n"""\n'


def _drop_unused(tables: list[Table]) -> None:
    terms, readings = _table(tables, "[patterns.terms]"), _table(tables, "[patterns.readings]")
    lists = [table.value("readings") for table in tables if table.path[-1:] == ("mentions",)]
    _keep(readings, {name for listed in lists for name in listed or () if isinstance(name, str)})
    used: set[str] = set()
    texts = [table.text for table in tables if table is not terms]
    while new := set(_TERM.findall("".join(texts))) - used:
        used |= new
        texts = [terms.settings.get(name, "") for name in new]
    _keep(terms, used)


def _table(tables: list[Table], header: str) -> Table:
    return next(table for table in tables if table.header == header)


def _keep(table: Table, keys: Collection[str]) -> None:
    table.settings = {key: text for key, text in table.settings.items() if key in keys}
