"""A case's reports as its history: in order of date, and with what each one adds."""

import datetime
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from extraction.fields import Field
from extraction.parsing.times import Calendar, is_day_first
from extraction.text.copies import Copy, Unit, find_copies, units_of
from extraction.text.cues import phrase_list
from extraction.values import Report, Source, Span

Wording = tuple[str, ...]


class Notes:
    """Notes go by their numbers among `reports`. Nothing here depends on how those are ordered."""

    def __init__(self, reports: Sequence[Report], fields: Iterable[Field]) -> None:
        self.reports, self._fields = reports, tuple(fields)
        # Of one day's notes, one that copies another is the longer.
        self.in_order = sorted(
            range(len(reports)),
            key=lambda note: (
                reports[note].date or datetime.date.max,
                len(reports[note].text),
                reports[note].text,
                reports[note].kind,
            ),
        )
        self.places = {note: place for place, note in enumerate(self.in_order)}

    @property
    def index_date(self) -> datetime.date | None:
        return self.reports[0].index_date if self.reports else None

    def source(self, note: int) -> Source:
        return Source(note, self.reports[note].kind, self.reports[note].date)

    def calendar(self, note: int) -> Calendar:
        return Calendar(self.reports[note].date, self._day_first)

    @cached_property
    def copies(self) -> list[Copy]:
        """All that is left unread."""
        words = [word for field in self._fields for word in _words_for(field)]
        cues = phrase_list(tuple(words), stems=True)
        is_all_watched = not all(field.cues for field in self._fields)
        return find_copies(self._units, lambda text: is_all_watched or any(cues.find(text)))

    def news(self, note: int) -> list[tuple[int, int]]:
        """The stretches of the note that are not copied."""
        edges = [edge for copy in self._copies_in[note] for edge in (copy.start, copy.end)]
        edges = [0, *edges, len(self.reports[note].text)]
        return list(zip(edges[::2], edges[1::2], strict=True))

    def is_copied(self, span: Span) -> bool:
        copies = self._copies_in[span.report]
        return any(copy.start <= span.start and span.end <= copy.end for copy in copies)

    def wording(self, span: Span) -> Wording:
        """The words of the sentences that the span is in."""
        return tuple(word for unit in self._units_at(span) for word in unit.words)

    def first_told(self, span: Span) -> int:
        """The place in the history of the first note that had all those words."""
        firsts = (self._tellings[unit.words][0].report for unit in self._units_at(span))
        return max(map(self.places.__getitem__, firsts), default=self.places[span.report])

    def retellings(self, span: Span) -> list[Span]:
        """Wherever later notes have copied its sentences."""
        return [
            other
            for unit in self._units_at(span)
            for other in self._tellings[unit.words]
            if self.places[other.report] > self.places[span.report] and self.is_copied(other)
        ]

    def is_carried_on(self, span: Span) -> bool:
        """Whether its sentences were also in the last note of the same kind, or the last of any."""
        earlier = self.in_order[: self.places[span.report]]
        alike = [
            note for note in earlier if self.reports[note].kind == self.reports[span.report].kind
        ]
        before = {*earlier[-1:], *alike[-1:]}
        return all(
            any(other.report in before for other in self._tellings[unit.words])
            for unit in self._units_at(span)
        )

    def _units_at(self, span: Span) -> list[Unit]:
        units = self._units[span.report]
        first = bisect_right(units, span.start, key=lambda unit: unit.end)
        return units[first : bisect_right(units, span.end - 1, key=lambda unit: unit.start)]

    @cached_property
    def _units(self) -> dict[int, list[Unit]]:
        return {note: units_of(self.reports[note].text) for note in self.in_order}

    @cached_property
    def _tellings(self) -> dict[Wording, list[Span]]:
        tellings = defaultdict(list)
        for note, units in self._units.items():
            for unit in units:
                tellings[unit.words].append(Span(note, unit.start, unit.end))
        return tellings

    @cached_property
    def _copies_in(self) -> dict[int, list[Copy]]:
        copies = defaultdict(list)
        for copy in self.copies:
            copies[copy.note].append(copy)
        return copies

    @cached_property
    def _day_first(self) -> bool | None:
        return is_day_first(report.text for report in self.reports)


def _words_for(field: Field) -> list[str]:
    names = [name for option in field.options for name in (option.value, *option.synonyms)]
    return [*field.cues, *(name for name in names if len(name) > 3 and not field.positive)]
