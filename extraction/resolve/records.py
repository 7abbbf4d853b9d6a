"""One record of each event or treatment, however many notes tell of it and in whatever words."""

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from extraction.fields import Field
from extraction.resolve.dated import unread
from extraction.resolve.notes import Notes
from extraction.resolve.pooling import doubted, pooled
from extraction.text.triggers import word_regex
from extraction.values import NO_ANSWER, Basis, Candidate, PartialDate, Record, Records, Value

# Two dates for one thing may differ by so much, as those of a scan and its biopsy do.
SAME_EVENT = datetime.timedelta(180)
SAME_START = datetime.timedelta(45)
FIRST_WORK_UP = datetime.timedelta(30)  # after the index date

_UNDER_WAY = re.compile(word_regex("under_way"))
_AGAIN = re.compile(word_regex("once_more"))


@dataclass(frozen=True, slots=True)
class Telling:
    """What one sentence says of one record. `value` holds its evidence and flags."""

    record: Record
    value: Value
    note: int
    is_denial: bool = False
    # It tells of a beginning or an end without a date, so that the note's own has to do.
    begins: bool = False
    ends: bool = False
    # It tells of something that is under way.
    goes_on: bool = False
    # It tells of an event only if that is new since the first work-up, as a metastasis does.
    is_weak: bool = False


@dataclass(eq=False)
class _Story:
    """The tellings of one record, in the order of their notes."""

    notes: Notes
    tellings: list[Telling] = field(default_factory=list)
    terms: tuple[str, ...] = ()
    start: PartialDate | None = None
    end: PartialDate | None = None
    # Which of "start" and "end" are only the date of a note.
    guessed: set[str] = field(default_factory=set)

    def add(self, telling: Telling) -> None:
        told, today = telling.record, self.notes.calendar(telling.note).now
        is_first_note = not self.tellings or self.tellings[0].note == telling.note
        if set(self.terms) < set(told.terms) and (told.start or not self.terms):
            self.terms = told.terms
        self.start = self._better("start", self.start, told.start, is_first_note)
        self.end = self._better("end", self.end, told.end, is_first_note)
        if telling.begins and is_first_note and not self.start:
            self.start = today
            self.guessed.add("start")
        if telling.ends and not self.end:
            self.end = today
            self.guessed.add("end")
        self.tellings.append(telling)

    def _better(
        self, name: str, had: PartialDate | None, told: PartialDate | None, is_first_note: bool
    ) -> PartialDate | None:
        """The earlier, or else the more exact. Nothing is later than the note that told of it."""
        if not (had and told):
            return had or told
        is_guess = name in self.guessed
        if had.holds(told) or told.last < had.first or (is_guess and is_first_note):
            self.guessed.discard(name)
            return told
        return had

    def settle(self) -> None:
        """What turns up under way, with no word of its start in any note, began by that day."""
        first = self.tellings[0]
        if first.goes_on and not self.start and self.notes.places[first.note]:
            self.start = self.notes.calendar(first.note).now
            self.guessed.add("start")

    @property
    def is_of_first_work_up(self) -> bool:
        index_date = self.notes.index_date
        is_early = index_date and self.start and self.start.first <= index_date + FIRST_WORK_UP
        return bool(is_early) and self.tellings[0].is_weak

    @property
    def record(self) -> Record:
        is_in_order = not (self.start and self.end) or self.start.first <= self.end.last
        return Record(self.terms, self.start, self.end if is_in_order else None)

    @property
    def began(self) -> datetime.date:
        """As near as can be told."""
        date = self.start or self.end or self.notes.calendar(self.tellings[0].note).now
        return date.first if date else datetime.date.min


def is_under_way(folded: str) -> bool:
    return bool(_UNDER_WAY.search(folded))


def resolve_records(
    field: Field, notes: Notes, tellings: Iterable[Telling], failed: Sequence[Candidate] = ()
) -> Value:
    """Its candidates are the records, each with all its evidence, and any notes that `failed`."""
    stories: list[_Story] = []
    denials: list[Telling] = []
    by_wording: dict[object, _Story] = {}
    for telling in sorted(tellings, key=lambda telling: _turn(notes, telling)):
        if telling.is_denial:
            denials.append(telling)
            continue
        wording = (*map(notes.wording, telling.value.evidence), telling.record.terms)
        before = by_wording.get(wording)
        if before and _is_repeat(notes, telling, before, stories):
            before.tellings.append(telling)  # its "today" is that of the note that first said it
            continue
        if field.lasting:
            story = _course(telling, stories)
        else:  # what is called a recurrence is never what was there from the start
            open_to_it = [one for one in stories if telling.is_weak or not one.is_of_first_work_up]
            story = _event(telling, open_to_it, denials)
        if story is None:
            stories.append(story := _Story(notes))
        story.add(_without_late_end(telling, story, stories))
        by_wording[wording] = story
    stories = [story for story in stories if not story.is_of_first_work_up]
    for story in stories:
        story.settle()
    records = sorted(
        map(_as_candidate, stories),
        key=lambda one: one.about.first if one.about else datetime.date.max,
    )
    if failed:
        value = unread(failed)
    elif stories:
        value = _whole(stories, records)
    else:
        value = replace(denials[-1].value, content=Records(())) if denials else Value(NO_ANSWER)
    return replace(value, written=value.content.stored, candidates=(*records, *failed))


def _turn(notes: Notes, telling: Telling) -> tuple[int, bool, datetime.date]:
    """Within a note, what is named and dated goes first, so that the rest can join it."""
    date = telling.record.start or telling.record.end
    return (
        notes.places[telling.note],
        not telling.record.terms,
        date.first if date else datetime.date.max,
    )


def _is_repeat(notes: Notes, telling: Telling, before: _Story, stories: list[_Story]) -> bool:
    """The same words are news again only after a gap, and once all that went before has ended."""
    if telling.note == before.tellings[-1].note:  # "cisplatin in 2019 and cisplatin in 2021"
        return any(told.record == telling.record for told in before.tellings[-2:])
    is_over = before.end and max(stories, key=lambda story: story.began).end
    return not is_over or all(map(notes.is_carried_on, telling.value.evidence))


def _day(telling: Telling, notes: Notes) -> datetime.date:
    date = telling.record.start or telling.record.end or notes.calendar(telling.note).now
    return date.last if date else datetime.date.max


def _apart(one: PartialDate, other: PartialDate) -> datetime.timedelta:
    return max(one.first - other.last, other.first - one.last, datetime.timedelta())


def _latest_by(telling: Telling, stories: Sequence[_Story]) -> _Story | None:
    """The last to have begun by the time of which it tells, or else the first."""
    if not stories:
        return None
    day, in_order = _day(telling, stories[0].notes), sorted(stories, key=lambda story: story.began)
    return next((story for story in reversed(in_order) if story.began <= day), in_order[0])


def _event(telling: Telling, stories: list[_Story], denials: list[Telling]) -> _Story | None:
    """That of the same site, unless something shows that this is another."""
    told = telling.record
    alike = [one for one in stories if not told.terms or one.record.subject == told.subject]
    if not alike:  # one whose site was not given at first
        unnamed = [story for story in stories if not story.terms]
        return _latest_by(telling, [one for one in unnamed if not _is_later(telling, one, denials)])
    if told.start:
        for near in alike:
            if near.start and _apart(near.start, told.start) <= SAME_EVENT:
                return near
    story = _latest_by(telling, alike)
    return None if story and _is_later(telling, story, denials) else story


def _is_later(telling: Telling, story: _Story, denials: list[Telling]) -> bool:
    """Whether it tells of a further event, long after the story's."""
    notes, told = story.notes, telling.record
    date = told.start or (notes.calendar(telling.note).now if telling.begins else None)
    if not (date and story.start and date.first - story.start.last > SAME_EVENT):
        return False
    words = " ".join(word for span in telling.value.evidence for word in notes.wording(span))
    if _AGAIN.search(words):
        return True
    is_dated_beside = any(one.note == telling.note and one.record.start for one in story.tellings)
    was_cleared = any(
        story.start.last < _day(denial, notes) < date.last
        and notes.places[denial.note] > notes.places[story.tellings[-1].note]
        and denial.record.subject <= story.record.subject
        for denial in denials
    )
    return bool(told.start) and (is_dated_beside or was_cleared)


def _course(telling: Telling, stories: list[_Story]) -> _Story | None:
    """That of the same regimen, unless it has begun again."""
    told = telling.record
    same = [story for story in stories if story.record.subject == told.subject]
    # Notes often name only one drug of several, or none.
    wider = [story for story in stories if told.subject < story.record.subject]
    narrower = [story for story in stories if story.record.subject < told.subject]
    start = told.start
    if not start and telling.begins and stories:
        start = stories[0].notes.calendar(telling.note).now
    if start:
        for near in [*same, *wider, *narrower]:
            if near.start and _apart(near.start, start) <= SAME_START:
                is_over = near.end and near.end.last <= start.first and near.start != start
                if near in same or not is_over:
                    return near
    if told.start:
        story = _latest_by(telling, same)
        return story if story and not _is_another(story, told.start, stories) else None
    story = _latest_by(telling, same if telling.begins and told.terms else [*wider, *same])
    if story is None:
        return _latest_by(telling, [one for one in narrower if not (one.terms or one.end)])
    words = (word for span in telling.value.evidence for word in story.notes.wording(span))
    is_resumed = start and _AGAIN.search(" ".join(words)) and _is_another(story, start, stories)
    return None if is_resumed else story


def _is_another(story: _Story, start: PartialDate, stories: list[_Story]) -> bool:
    """Whether a start on that date is not the story's: it had ended, or another came between."""
    if story.end and start.first > story.end.last:
        return True
    first, last = sorted([story.began, start.first])
    is_parted = any(first < other.began < last for other in stories if other.start)
    return is_parted or bool(story.start and last - first > SAME_EVENT and start.last < story.began)


def _without_late_end(telling: Telling, story: _Story, stories: list[_Story]) -> Telling:
    """ "Completed cisplatin" ends it on the note's day only if it could have lasted until then."""
    if not telling.ends:
        return telling
    today = _day(replace(telling, record=Record(())), story.notes)
    was_known = any(told.note != telling.note for told in story.tellings)
    is_overtaken = was_known and any(
        story.began < one.began < today for one in stories if one.start
    )
    return telling if was_known and not is_overtaken else replace(telling, ends=False)


def _as_candidate(story: _Story) -> Candidate:
    notes, record, told = story.notes, story.record, [telling.value for telling in story.tellings]
    content = Records((record,))
    value = pooled(Value(content), [replace(one, content=content) for one in told])
    copies = {copy for span in value.evidence for copy in notes.retellings(span)}
    evidence = sorted(
        {*value.evidence, *copies}, key=lambda span: (notes.places[span.report], span)
    )
    guessed = sorted((name for name in story.guessed if getattr(record, name)), reverse=True)
    value = replace(
        value,
        evidence=tuple(evidence),
        basis=Basis.INFERRED if guessed else Basis.STATED,
        detail=f"{record.what}: {' and '.join(guessed)} taken from the note's date" * bool(guessed),
    )
    if not record.start:
        value = doubted(value, f"No note dates {record.what}.")
    return Candidate(value, notes.source(story.tellings[0].note), about=record.start)


def _whole(stories: list[_Story], records: Sequence[Candidate]) -> Value:
    content = Records.of(story.record for story in stories)
    value = pooled(Value(content), [record.value for record in records])
    is_inferred = any(record.value.basis is Basis.INFERRED for record in records)
    return replace(value, basis=Basis.INFERRED if is_inferred else Basis.STATED)
