"""Text with separators, and the rows in it whose quotes cannot be trusted.

Databases export prose without quotes. Taken at its word, such a file gives the first line of each
report as the whole of it.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from reviewapp.files.limits import MAX_WHOLE_BYTES
from reviewapp.files.rows import FOOTER
from reviewapp.files.sources import File

SEPARATORS = ",;\t|"
_ID_COMPARED = 100  # characters; one id is compared with every fragment under it

_REMEDY = "export the text in quotes, or as a workbook"
RUNS_ON = f"its text is not in quotes, and seems to go on in the next line; {_REMEDY}"
RUNS_IN = f"its text is not in quotes, and seems to begin in the line before; {_REMEDY}"
FRAGMENT = f"it seems to be a line of another row's text; {_REMEDY}"
SPILLS = "it has more cells than the header; is a quote missing?"
SWALLOWS = "its text seems to hold the rows that follow; is a quote out of place?"

csv.field_size_limit(MAX_WHOLE_BYTES)


class Record(list[str]):
    """A row's cells, with what they were split from."""

    def __init__(self, cells: list[str], written: str, separator: str) -> None:
        super().__init__(cells)
        self.written, self.separator, self._whole = written.strip(), separator, written

    def untrimmed(self, at: int) -> str:
        """The cell with the spaces that it starts with, but for one that pads every cell."""
        if f" {self[at][:20]}" not in self._whole:
            return self[at]
        try:
            cells = next(csv.reader([self._whole], delimiter=self.separator))
        except csv.Error:  # a space stands before a quote
            return self[at]
        if len(cells) != len(self) or cells[at].lstrip(" ") != self[at]:
            return self[at]
        return cells[at][at > 0 and all(cell.startswith(" ") for cell in cells[1:]) :]


def split(file: File, separator: str) -> Iterator[Record]:
    taken: list[str] = []

    def taking() -> Iterator[str]:
        for line in file.lines():
            taken.append(line)
            yield line

    # Strict, or one unclosed quote would swallow every later row.
    for cells in csv.reader(taking(), delimiter=separator, strict=True, skipinitialspace=True):
        yield Record(cells, "".join(taken), separator)
        taken.clear()


@dataclass(frozen=True)
class ProseTable:
    """Where a table has its ids and its prose, by position."""

    width: int
    id_at: int
    prose_at: int

    def checked(
        self, lines: Iterable[tuple[int, list[str]]]
    ) -> Iterator[tuple[int, list[str], str]]:
        """Each numbered line with its problem. A row is held until the next line is seen."""
        held: tuple[int, list[str], str] | None = None
        last_id, is_open, follows_fragment = "", False, False
        for number, line in lines:
            problem = ""
            if isinstance(line, Record):
                if self._is_fragment(line, last_id, is_open):
                    problem = FRAGMENT
                    if held and is_open and held[2] != FRAGMENT:
                        held = (held[0], held[1], RUNS_ON)
                else:
                    problem = self._problem(line, follows_fragment)
                    last_id, is_open = self._id(line), self._ends_in_bare_prose(line)
                follows_fragment = problem == FRAGMENT
            if held:
                yield held
            held = (number, line, problem)
        if held:
            yield held

    def _id(self, line: list[str]) -> str:
        return "".join(line[self.id_at : self.id_at + 1]).strip()[:_ID_COMPARED]

    def _ends_in_bare_prose(self, line: Record) -> bool:
        return len(line) == self.prose_at + 1 and bool(line[-1]) and not line.written.endswith('"')

    def _is_fragment(self, line: Record, last_id: str, is_open: bool) -> bool:
        if FOOTER.fullmatch(line[0].strip()):
            return False
        if self.prose_at < self.id_at:
            return len(line) <= self.id_at
        return (
            is_open
            and (len(line) < self.width or _is_sentence(line))
            and not _are_alike(self._id(line), last_id)
        )

    def _problem(self, line: Record, follows_fragment: bool) -> str:
        if len(line) <= self.prose_at:
            return ""
        prose = line[self.prose_at]
        if follows_fragment and self.prose_at < self.id_at and not line.written.startswith('"'):
            return RUNS_IN
        if len(line) > self.width and f"{prose}{line.separator} " in line.written:
            return SPILLS
        later = prose.splitlines()[1:]
        return SWALLOWS if later and all(self._is_row(each, line) for each in later) else ""

    def _is_row(self, text: str, beside: Record) -> bool:
        cells = text.split(beside.separator)
        if len(cells) <= max(self.id_at, self.prose_at) or not cells[self.prose_at][:1].isalpha():
            return False
        return re.sub(r"\d", "9", self._id(cells)) == re.sub(r"\d", "9", self._id(beside))


def _is_sentence(line: Record) -> bool:
    """Words, a separator and a space, before any cell that is in quotes."""
    bare = f"{line.separator}{line.written}".partition(f'{line.separator}"')[0]
    return bool(re.match(rf"\D*?[^\W\d]{re.escape(line.separator)} ", bare))


def _are_alike(one: str, other: str) -> bool:
    """AB-12 and C-345 are, and so are codes of one length such as 4P-AA8J and BB-4217."""
    first, second = (re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "A", each)) for each in (one, other))
    return first == second or (len(one) == len(other) and set(first) == set(second))
