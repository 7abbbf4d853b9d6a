"""What each row of an import is to the reports that are stored. Nothing here is a guess.

A row is sure to be a new version of a report only if they share their id or their whole text. How
alike two texts are proves nothing: those of a left and a right neck dissection are nearly the same.
"""

import datetime
import hashlib
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain, islice, product
from typing import NamedTuple, TypeVar
from uuid import UUID

MOST_CANDIDATES = 20  # so that a case with thousands of notes costs no more for each
_FROM_A_NAME = re.compile(r"\D*|(?:\D+ )?\d\d?")  # "MRI" or "biopsy 2", as against "S19-1"
K = TypeVar("K")
T = TypeVar("T")


class Incoming(NamedTuple):
    """A row without its text, so that 100,000 fit in memory. What it does not say is blank."""

    position: int
    place: str
    case_id: str
    kind: str
    date: datetime.date | None
    label: str
    digest: str
    index_date: datetime.date | None
    is_ocr: bool
    has_id: bool  # its label is an id, and not part of a file's name

    @property
    def key(self) -> str:
        """Names it in an answer, wherever it stands in the file."""
        said = (self.case_id, self.kind, str(self.date), self.label, self.digest)
        return hashlib.sha256(repr(said).encode()).hexdigest()[:10]


class Stored(NamedTuple):
    pk: int
    case_id: str
    kind: str
    date: datetime.date | None
    label: str
    digest: str
    lineage: UUID
    version: int
    is_current: bool


class Why(StrEnum):
    SAME_ID = "It has the id of a stored report."
    SAME_TEXT = "It has the text of a stored report, and gives it a kind, a date or an id."
    SHARED_ID = "It has the id of a stored report, but may be another part of it."
    REDATED = "It has the text of a stored report, and another date."
    NO_ID = "Nothing says whether it corrects a stored report or is another one."
    SAYS_MORE = "A stored report has no date, id or kind to compare with this one's."
    OUTDATED = "It is an earlier version of a report that has been corrected since."
    GONE = "It has the id of a report that was withdrawn from this case."
    MISFILED = "Another case has this text, under the same report id or nearly the same case id."
    ELSEWHERE = "Another case has a report with the same text."


class Choice(StrEnum):
    REPLACE = "replace"
    ADD = "add"
    SKIP = "skip"


class Match(NamedTuple):
    row: Incoming
    why: Why
    candidates: tuple[Stored, ...]
    sure: Choice | None  # None where it must be asked


@dataclass
class Matching:
    unchanged: list[Incoming] = field(default_factory=list)
    new: list[Incoming] = field(default_factory=list)
    matches: list[Match] = field(default_factory=list)
    overruled: list[tuple[Incoming, str]] = field(default_factory=list)  # with the cause


def match(incoming: Sequence[Incoming], stored: Sequence[Stored]) -> Matching:
    found, taken = Matching(), set[int]()
    heads = {report.lineage: report for report in stored if report.is_current}
    by_case = _grouped((report.case_id, report) for report in stored)
    for case_id, rows in _grouped((row.case_id, row) for row in incoming).items():
        _Case(by_case.get(case_id, []), heads, taken, found).match(rows)
    _look_elsewhere(found, heads.values(), taken)
    found.matches.sort()
    return found


@dataclass
class _Case:
    """Each step settles the rows that it can, and leaves the others to the next."""

    stored: list[Stored]
    heads: Mapping[UUID, Stored]  # the current report of each lineage, in whichever case
    taken: set[int]  # the reports that some row is known to be, or sure to replace
    found: Matching

    def match(self, rows: list[Incoming]) -> None:
        rows = list(self._distinct(rows))
        for step in (self._repeated, self._outdated, self._by_id, self._by_text, self._in_doubt):
            if rows and self.stored:
                rows = list(step(rows))
        self.found.new += rows

    def _distinct(self, rows: list[Incoming]) -> Iterator[Incoming]:
        last = {_said(row): row for row in rows}
        for row in rows:
            if last[_said(row)] is row:
                yield row
            else:
                self.found.unchanged.append(row)

    def _repeated(self, rows: list[Incoming]) -> Iterator[Incoming]:
        """What a file leaves blank does not undo what is stored."""
        current = self._free()
        exact = _grouped((_said(old), old) for old in current)
        fuller = _by_fewer_words(current) if any(_said(row) not in exact for row in rows) else {}
        for row in rows:
            same = exact.get(_said(row)) or fuller.get(_said(row))
            if not (same or row.has_id):  # a file that has only been renamed
                same = self._possible(row, fuller.get(_said(row._replace(label="")), []))
            if same:
                self.taken.update(old.pk for old in same)
                self.found.unchanged.append(row)
            else:
                yield row

    def _outdated(self, rows: list[Incoming]) -> Iterator[Incoming]:
        """An old file undoes no correction."""
        past = [old for old in self.stored if not old.is_current]
        fuller = _by_fewer_words(past)
        moved = {old.digest: old for old in past if self._is_moved(old)}
        for row in rows:
            same = fuller.get(_said(row if row.has_id else row._replace(label="")))
            old = same[-1] if same else moved.get(row.digest)
            if old is None or _are_apart(row, old):
                yield row
            elif (head := self.heads.get(old.lineage)) is None:
                self.found.overruled.append(
                    (row, "it was withdrawn; restore it on its case's page")
                )
            elif self._is_moved(old):
                self.found.overruled.append((row, "it was moved to another case"))
            elif head.digest == row.digest or head.pk in self.taken:
                cause = f"it is an earlier version of report {head.pk}, as its case's page shows"
                self.found.overruled.append((row, cause))
            else:
                self._ask(row, Why.OUTDATED, [head])

    def _by_id(self, rows: list[Incoming]) -> Iterator[Incoming]:
        current = _grouped((old.label, old) for old in self.stored if old.is_current)
        gone = {
            old.label for old in self.stored if old.lineage not in self.heads or self._is_moved(old)
        }
        arriving = Counter((row.label, kind) for row in rows for kind in {row.kind, ""})
        for row in rows:
            if not row.has_id:
                yield row
                continue
            same = current.get(row.label, [])[: MOST_CANDIDATES + 1]
            free = [old for old in same if old.pk not in self.taken]
            alike = [old for old in same if _agree(row.kind, old.kind)]
            is_alone = arriving[row.label, row.kind] == 1 and len(same) <= MOST_CANDIDATES
            if twins := [old for old in free if old.digest == row.digest]:
                self._replace(row, Why.SAME_ID, twins[0])
            elif len(alike) == 1 and alike[0] in free and is_alone:
                self._replace(row, Why.SAME_ID, alike[0])
            elif alike or free:
                self._ask(row, Why.SHARED_ID, alike or free)
            elif row.label in gone:
                self._ask(row, Why.GONE, [])
            else:
                yield row

    def _by_text(self, rows: list[Incoming]) -> Iterator[Incoming]:
        twins = _grouped(
            ((old.digest, date), old) for old in self._free() for date in (old.date, ...)
        )
        waiting = {key: deque(reports) for key, reports in twins.items()}
        for row in rows:
            dates = [row.date, None] if row.date else [...]
            for queue in (waiting.get((row.digest, date), deque()) for date in dates):
                while queue and queue[0].pk in self.taken:
                    queue.popleft()
                if possible := self._possible(row, queue):
                    self._replace(row, Why.SAME_TEXT, possible[0])
                    break
            else:
                yield row

    def _in_doubt(self, rows: list[Incoming]) -> Iterator[Incoming]:
        free = self._free()
        by_text = _grouped((old.digest, old) for old in free)
        by_name = _grouped(((old.kind, old.date, old.label), old) for old in free)
        by_sort = _grouped(
            (key, old) for old in free for key in product((old.kind, ...), (old.date, ...))
        )
        for row in rows:
            kinds = (row.kind, "") if row.kind else (...,)
            dates = (row.date, None) if row.date else (...,)
            namesakes = by_name.get((row.kind, row.date, row.label), [])
            alike = chain(namesakes, *(by_sort.get(key, []) for key in product(kinds, dates)))
            if twins := self._possible(row, by_text.get(row.digest, [])):
                self._ask(row, Why.REDATED, twins)
            elif not (possible := self._possible(row, alike)):
                yield row
            elif all(_says_more(row, old) for old in possible):
                self.found.matches.append(Match(row, Why.SAYS_MORE, tuple(possible), Choice.ADD))
            else:
                self._ask(row, Why.NO_ID, possible)

    def _free(self) -> list[Stored]:
        return [old for old in self.stored if old.is_current and old.pk not in self.taken]

    def _possible(self, row: Incoming, reports: Iterable[Stored]) -> list[Stored]:
        some = dict.fromkeys(islice(reports, 2 * MOST_CANDIDATES + 2))
        return [old for old in some if old.pk not in self.taken and not _are_apart(row, old)]

    def _is_moved(self, old: Stored) -> bool:
        return self.heads.get(old.lineage, old).case_id != old.case_id

    def _replace(self, row: Incoming, why: Why, old: Stored) -> None:
        self.taken.add(old.pk)
        self.found.matches.append(Match(row, why, (old,), Choice.REPLACE))

    def _ask(self, row: Incoming, why: Why, candidates: list[Stored]) -> None:
        self.found.matches.append(Match(row, why, tuple(candidates), None))


def _look_elsewhere(found: Matching, current: Iterable[Stored], taken: set[int]) -> None:
    """A corrected case id. Patients do share short texts, so the text alone asks nothing."""
    by_text = _grouped((old.digest, old) for old in current)
    is_sent_again = bool(taken)
    rows, found.new = found.new, []
    for row in rows:
        twins = by_text.get(row.digest, [])
        old = twins[0] if len(twins) == 1 and twins[0].pk not in taken else None
        if not old or old.case_id == row.case_id or (row.has_id and _are_apart(row, old)):
            found.new.append(row)
        elif (row.has_id and row.label == old.label) or _bare(row.case_id) == _bare(old.case_id):
            found.matches.append(Match(row, Why.MISFILED, (old,), None))
        else:
            sure = None if is_sent_again else Choice.ADD
            found.matches.append(Match(row, Why.ELSEWHERE, (old,), sure))


def _bare(case_id: str) -> str:
    """What is left of it after a spreadsheet, or another hand."""
    return re.sub(r"[\W_]+|(?<!\d)0+", "", case_id.casefold())


def _said(report: Incoming | Stored) -> tuple[object, ...]:
    return report.digest, report.kind, report.date, report.label


def _by_fewer_words(reports: Iterable[Stored]) -> dict[tuple[object, ...], list[Stored]]:
    """Under all that a row could say of each: its text, with or without the rest."""
    return _grouped(
        (said, old)
        for old in reports
        for said in product([old.digest], {old.kind, ""}, {old.date, None}, {old.label, ""})
    )


def _agree(one: object, other: object) -> bool:
    return not one or not other or one == other


def _are_apart(row: Incoming, old: Stored) -> bool:
    """Their ids differ, or the numbers in their files' names, other than a version's."""
    if row.has_id:
        is_first_id = _FROM_A_NAME.fullmatch(old.label) and not _FROM_A_NAME.fullmatch(row.label)
        return not (is_first_id or _agree(row.label, old.label))
    numbers = [_numbers(label) for label in (row.label, old.label)]
    return (
        bool(numbers[0]) and numbers[0] != numbers[1] and (row.digest != old.digest or all(numbers))
    )


def _numbers(label: str) -> list[str]:
    return re.findall(r"\d+", re.sub(r"(?i)\b(?:v|version|rev|copy) ?\d+", "", label))


def _says_more(row: Incoming, old: Stored) -> bool:
    """Giving a date or an id is how a file says that a report is another one."""
    return bool(
        (row.date and not old.date) or (row.has_id and not old.label) or (row.kind and not old.kind)
    )


def _grouped(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for key, item in pairs:
        groups[key].append(item)
    return dict(groups)
