"""Rows read from a file. A problem with a row sets that row aside, and the rest go in."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeVar

from reviewapp.errors import Refused

T = TypeVar("T")
# What databases and spreadsheets write where they have nothing.
PLACEHOLDER = re.compile(
    r"(?i:null|<null>|\(null\)|\[null\]|#?n/a)|\\N|None|nan|NaN|<NA>|NaT"
    r"|#(?:REF|VALUE|NULL|NUM|DIV/0)!|#NAME\?|"
)
# What people write there too. Some of these could be a patient's id, or an answer.
_NOTHING = re.compile(
    r"[\W_]*(?:n\.?a|nil|none|null|nan|nat|unk|unknown|missing|blank|empty|pending|tb[acd]"
    r"|undefined|not (?:available|applicable|known|recorded|given))?[\W_]*",
    re.IGNORECASE,
)
# What they write under the last row, in the place of an id.
FOOTER = re.compile(
    r"(?:grand |sub)?totals?\b[\W\d]*(?:rows|records|patients|cases)?|```"
    r"|\(?[\d,]+ (?:rows?|records?)(?: affected| selected)?[.)]?|completion time: .*",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Row:
    place: str  # "row 12", or a file's name
    cells: Mapping[str, str]
    problem: str = ""
    others: Mapping[str, str] = field(default_factory=dict)  # unmapped cells, by heading
    sheet: str = ""
    untrimmed: str = ""  # a table's prose, with the spaces at its ends

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


@dataclass(frozen=True, slots=True)
class SetAside:
    place: str
    case_id: str
    cause: str

    @classmethod
    def of(cls, row: Row, problem: "RowProblem") -> Self:
        return cls(row.place, row["case_id"][:100], str(problem))


class Changes(NamedTuple):
    new: int
    unchanged: int
    changed: int

    @classmethod
    def between(cls, before: Mapping[Any, Any], after: Mapping[Any, Any]) -> Self:
        known = after.keys() & before.keys()
        same = sum(before[each] == after[each] for each in known)
        return cls(len(after) - len(known), same, len(known) - same)


class RowProblem(Exception):
    """Why a row cannot be used, worded to follow "set aside because"."""


def given(cell: str) -> str:
    """The cell, or "" if it only says that there is nothing to say."""
    says_nothing = len(cell) < 30 and (PLACEHOLDER.fullmatch(cell) or _NOTHING.fullmatch(cell))
    return "" if says_nothing else cell


def read_each(rows: Iterable[Row], read: Callable[[Row], T]) -> tuple[list[T], list[SetAside]]:
    usable, set_aside = [], []
    for row in rows:
        try:
            if row.problem:
                raise RowProblem(row.problem)
            usable.append(read(row))
        except RowProblem as problem:
            set_aside.append(SetAside.of(row, problem))
    return usable, set_aside


def nothing_usable(set_aside: list[SetAside]) -> Refused:
    if not set_aside:
        return Refused("It holds nothing to import.")
    first = set_aside[0]
    return Refused(f"No row can be used: {first.place}, for one, because {first.cause}.")
