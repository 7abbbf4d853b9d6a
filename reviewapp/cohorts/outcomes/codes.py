"""What each code of a status column means. It is settled by the file or the user, not guessed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from reviewapp.cohorts.outcomes import wording
from reviewapp.cohorts.outcomes.blanks import is_blank
from reviewapp.cohorts.outcomes.mapping import Mapping, Meaning, Status
from reviewapp.errors import Refused
from reviewapp.files.rows import Row, RowProblem

MOST_CODES = 30
# In a column of just these two, one is the event and the other is not.
_OPPOSITES = [*map(set, wording.PAIRS.items()), {"1", "2"}, {"a", "d"}]


class Ground(StrEnum):
    GIVEN = "you said so"
    WORD = "the word says so"
    HEADING = "the heading says so"
    DATES = "the rows that date the event show it"
    OPPOSITE = "the other code means the opposite"


class Unsettled(Refused):
    """A question about the codes of `heading`, such as `code`."""

    def __init__(self, question: str, heading: str, code: str) -> None:
        super().__init__(question)
        self.heading, self.code = heading, code


@dataclass
class Code:
    written: str
    rows: int
    dated: int  # how many of those have something in the event's own column
    meaning: Meaning | None = None
    ground: Ground | None = None

    def settle(self, happened: bool | None, ground: Ground) -> None:
        if happened is not None and not self.meaning:
            self.meaning, self.ground = Meaning.YES if happened else Meaning.NO, ground

    @property
    def is_mostly_dated(self) -> bool:
        return self.dated > self.rows / 2

    @property
    def counted(self) -> str:
        return f"{self.rows:,} row{'s' * (self.rows != 1)}"


class Legend:
    """The codes of one status column."""

    def __init__(self, status: Status, rows: Sequence[Row]) -> None:
        self.status, self.heading = status, status.heading
        self._given = _given(status)
        self._codes: dict[str, Code] = {}
        counts = Counter((row[self.heading], not is_blank(row[status.own_column])) for row in rows)
        for (written, is_dated), count in sorted(counts.items()):
            key = wording.plain_code(written)
            if key in self._given or not is_blank(key):
                code = self._codes.setdefault(key, Code(written, 0, 0))
                code.rows += count
                code.dated += count * is_dated
        if len(self._codes) > MOST_CODES:
            raise Refused(
                f"{self.heading} holds {len(self._codes):,} different values, so it is not a "
                "status. Choose the column that says whether the event happened."
            )
        self._settle()

    def happened(self, row: Row) -> bool | None:
        """None if the row has no status."""
        code = self._code_of(row)
        if code and code.meaning in (None, Meaning.UNKNOWN):
            why = "means that it is not known" if code.meaning else "is not a known event code"
            raise RowProblem(f"{self.heading} is “{code.written[:40]}”, which {why}")
        return code.meaning is Meaning.YES if code else None

    def is_unconfirmed(self, row: Row) -> bool:
        code = self._code_of(row)
        is_no = code is not None and code.meaning is Meaning.NO
        return is_no and wording.plain_code(row[self.heading]) in wording.UNCONFIRMED

    def explains_a_date(self, row: Row) -> bool:
        """Of a row without the event. Its date can be that of a suspicion, or of the last look."""
        code = self._code_of(row)
        is_usual = code is not None and code.ground is Ground.GIVEN and code.is_mostly_dated
        return is_usual or self.is_unconfirmed(row)

    def require_settled(self) -> None:
        """A lone unknown word is a slip, and costs only its row."""
        unsure = [code for code in self._codes.values() if not code.meaning]
        if len(unsure) > 1 or any(code.rows > 1 or _is_paired(code) for code in unsure):
            listed = " and ".join(f"“{code.written[:40]}” ({code.counted})" for code in unsure)
            raise Unsettled(
                f"The file does not settle whether, in the column {self.heading}, {listed} "
                f"{'each mean' if unsure[1:] else 'means'} {self.words[Meaning.YES]} or "
                f"{self.words[Meaning.NO]}. Say what each code means.",
                self.heading,
                unsure[0].written,
            )

    @property
    def words(self) -> dict[Meaning, str]:
        yes, no = ("dead", "alive") if self.status.is_of_death else ("an event", "no event")
        return {Meaning.YES: yes, Meaning.NO: no, Meaning.UNKNOWN: "not known"}

    @property
    def sentence(self) -> str:
        meanings = "; ".join(
            f"“{code.written}” means {self.words[code.meaning]} ({code.counted})"
            for code in self._codes.values()
            if code.meaning
        )
        return meanings and f"For {self.status.name}, in the column {self.heading}: {meanings}."

    def as_json(self) -> dict[str, Any]:
        codes = [vars(code) for code in self._codes.values()]
        words = list(self.words.items())
        return {"name": self.status.name, "heading": self.heading, "words": words, "codes": codes}

    def _code_of(self, row: Row) -> Code | None:
        return self._codes.get(wording.plain_code(row[self.heading]))

    def _settle(self) -> None:
        for key, code in self._codes.items():
            if meaning := self._given.get(key) or self._given.get(wording.split_label(key)[0]):
                code.meaning, code.ground = meaning, Ground.GIVEN
        pair = [code for code in self._codes.values() if code.meaning is not Meaning.UNKNOWN]
        keys = {wording.plain_code(code.written) for code in pair}
        pair = pair if keys in _OPPOSITES else []
        _settle_opposite(pair)
        said = {key: self._said(key) for key, code in self._codes.items() if not code.meaning}
        shown = _shown_by_dates(pair) if said else {}
        if any(said[key][0] not in (None, happened) for key, happened in shown.items()):
            return  # the heading says one thing, and the dates another
        for key, (happened, ground) in said.items():
            self._codes[key].settle(happened, ground)
            self._codes[key].settle(shown.get(key), Ground.DATES)
        _settle_opposite(pair)

    def _said(self, key: str) -> tuple[bool | None, Ground]:
        name, labels = wording.split_key(self.heading)
        label = labels.get(key) or wording.split_label(key)[1]
        happened = wording.word_says(label, of_death=self.status.is_of_death)
        ground = Ground.HEADING if key in labels or happened is None else Ground.WORD
        if happened is not None and self.status.is_of_death:
            return happened, ground
        # Beside a 2, the codes 0 and 1 are no longer no and yes.
        if happened is None and not (label.isdigit() and (labels or "2" in self._codes)):
            happened = wording.heading_says(name, label)
        # A list of the codes of an event, or of none, is the whole list.
        is_listed = self.status.codes.yes if happened else self.status.codes.no
        return None if is_listed else happened, ground


def legends_of(mapping: Mapping, rows: Sequence[Row]) -> Iterator[Legend]:
    return (Legend(status, rows) for status in mapping.statuses)


def _given(status: Status) -> dict[str, Meaning]:
    given: dict[str, Meaning] = {}
    for meaning in Meaning:
        for written in getattr(status.codes, meaning):
            if given.setdefault(wording.plain_code(written), meaning) is not meaning:
                raise Refused(f"In {status.heading}, “{written}” is given two meanings.")
    return given


def _is_paired(code: Code) -> bool:
    return any(wording.plain_code(code.written) in pair for pair in _OPPOSITES)


def _settle_opposite(pair: list[Code]) -> None:
    for code, other in zip(pair, reversed(pair), strict=True):
        if other.meaning:
            code.settle(other.meaning is Meaning.NO, Ground.OPPOSITE)


def _shown_by_dates(pair: list[Code]) -> dict[str, bool]:
    """Where only the rows of one code date the event, that code is the event."""
    if sum(code.is_mostly_dated for code in pair) == sum(not code.dated for code in pair) == 1:
        return {wording.plain_code(code.written): code.is_mostly_dated for code in pair}
    return {}
