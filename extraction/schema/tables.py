"""The project's own TOML as tables of settings, each kept as it was written, with its comments.

tomlkit keeps a layout too, but takes seconds over a large schema. This relies on the house style
instead: a header or a setting begins its line, and no line inside a value looks like either.
"""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

_STATEMENT = re.compile(
    r"^(?P<lead>(?:#.*\n|\n)*+)(?:(?P<header>\[\[?[\w.]+\]\]?)\n|(?P<key>[\w.]+) = )", re.MULTILINE
)
# The order in which a schema is written. Any other table follows those of its own part.
_ORDER = (
    "fields",
    "merging",
    "patterns.terms",
    "patterns.sections",
    "patterns.readings",
    "patterns.fields",
    "rules",
    "sampling",
    "cohort",
    "variants",
)


@dataclass
class Table:
    header: str = ""  # empty for the top of a file
    lead: str = ""  # the comments above it
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(re.findall(r"\w+", self.header))

    @property
    def text(self) -> str:
        heading = f"\n{self.lead}{self.header}\n" if self.header else ""
        return heading + "".join(self.settings.values()).lstrip("\n")

    def value(self, key: str) -> Any:
        """None if it is not set."""
        return tomllib.loads(self.settings.get(key, "")).get(key)


def read_tables(text: str) -> list[Table]:
    tables = [Table()]
    statements = list(_STATEMENT.finditer(text))
    ends = [statement.start() for statement in statements[1:]]
    for statement, end in zip(statements, [*ends, len(text)], strict=True):
        if statement["header"]:
            tables.append(Table(statement["header"], statement["lead"].lstrip("\n")))
        else:
            tables[-1].settings[statement["key"]] = text[statement.start() : end]
    return tables


def merged(tables: Iterable[Table]) -> list[Table]:
    """Tables with one header become one, in which a later setting replaces an earlier."""
    by_header: dict[str | int, Table] = {}
    for number, table in enumerate(tables):
        name = number if table.header.startswith("[[") else table.header
        by_header.setdefault(name, Table(table.header, table.lead)).settings |= table.settings
    return list(by_header.values())


def written(tables: list[Table], first: Iterable[Table] = ()) -> str:
    """Each table beside its kin, as the editor needs. Those like `first` go in that order."""
    places: dict[tuple[str, ...], int] = {}

    def place(path: tuple[str, ...]) -> list[int]:
        # What lies deeper belongs to the table before it, as an option does to its field.
        depth = min(len(path), 1 if path[:1] == ("fields",) else 3)
        return [places.setdefault(path[: end + 1], len(places)) for end in range(depth)]

    for path in [*(tuple(name.split(".")) for name in _ORDER), *(table.path for table in first)]:
        place(path)
    return "".join(table.text for table in sorted(tables, key=lambda table: place(table.path)))
