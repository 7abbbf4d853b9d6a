"""A field that says when it is about: an answer for each note, and the one that its rule keeps."""

import datetime
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from extraction.resolve.notes import Notes, Wording
from extraction.resolve.pooling import doubted, pooled
from extraction.schema.merging import MergeRule
from extraction.values import FAILED, NO_ANSWER, Candidate, PartialDate, State, Value

NO_INDEX_DATE = "The case has no index date for an answer to be nearest to. Import one."


@dataclass(frozen=True, slots=True)
class Statement:
    """One answer in one note. It is about the note's own day unless it gives another."""

    value: Value
    note: int
    about: PartialDate | None = None
    # Of some earlier time that it does not date, as in "ECOG was 0 at diagnosis".
    is_past: bool = False


def dated_answers(notes: Notes, statements: Iterable[Statement]) -> list[Candidate]:
    """In order: each note's own answer, and those that it is the first to give for other days."""
    by_note = defaultdict(list)
    for statement in statements:
        by_note[statement.note].append(statement)
    answers: list[Candidate] = []
    recalled: set[object] = set()
    stale: set[Wording] = set()
    for note in filter(by_note.__contains__, notes.in_order):
        source, today = notes.source(note), notes.calendar(note).now
        present, past = [], []
        for statement in by_note[note]:
            value, about = statement.value, statement.about
            if isinstance(value.content, PartialDate):  # it says itself when it is about
                about = value.content
            elif statement.is_past:
                past.append(value)
                continue
            elif value.found and about in (None, today):
                present.append(value)
                continue
            # "ECOG 0 last month" is about another month in each note that repeats it.
            marks = {(about, value.content), (_wording(notes, value), value.content)}
            if not (value.found and marks & recalled):
                answers.append(Candidate(value, source, about=about or today))
            recalled |= marks
        if fresh := [value for value in present if _wording(notes, value) not in stale]:
            newest, stale = _newest(notes, fresh, present)
            answers.append(Candidate(newest, source, about=today))
        elif past and not answers:
            answers.append(
                Candidate(replace(past[0], detail="of an earlier day"), source, about=today)
            )
    return answers


def _newest(notes: Notes, fresh: list[Value], told: list[Value]) -> tuple[Value, set[Wording]]:
    """The answer whose words are the newest, and the old words that have been left beside it."""

    def age(value: Value) -> int:
        return max(map(notes.first_told, value.evidence), default=len(notes.reports))

    newest = max(reversed(fresh), key=age)
    agreeing = [value for value in fresh if value.content.matches(newest.content)]
    rivals = [value for value in told if not value.content.matches(newest.content)]
    answer = pooled(newest, agreeing)
    if as_new := {rival.content.stored for rival in rivals if age(rival) == age(newest)}:
        answer = doubted(answer, f"The same note also gave {', '.join(sorted(as_new))}.")
    return answer, {_wording(notes, rival) for rival in rivals if age(rival) < age(newest)}


def _wording(notes: Notes, value: Value) -> Wording:
    return tuple(word for span in value.evidence for word in notes.wording(span))


def resolve_dated(
    rule: MergeRule, answers: Sequence[Candidate], index_date: datetime.date | None
) -> Value:
    """`answers` are those of `dated_answers`, and the value keeps them all."""
    return replace(_resolved(rule, answers, index_date), candidates=tuple(answers))


def _resolved(
    rule: MergeRule, answers: Sequence[Candidate], index_date: datetime.date | None
) -> Value:
    found, failed, unreadable = (
        [answer for answer in answers if answer.value.state is state]
        for state in (State.FOUND, State.FAILED, State.UNREADABLE)
    )
    if not found:
        return (
            unread(failed) if failed else unreadable[-1].value if unreadable else Value(NO_ANSWER)
        )
    if rule is MergeRule.NEAREST and index_date is None and _others(found[0], found):
        return Value(FAILED, detail=NO_INDEX_DATE)
    distance = partial(_distance, rule, index_date)
    kept = _best(found[::-1] if rule is MergeRule.LATEST else found, distance)
    is_a_date = isinstance(kept.value.content, PartialDate)

    def could_win(answer: Candidate) -> bool:
        return is_a_date or not (answer.about and kept.about) or distance(answer) <= distance(kept)

    if any(map(could_win, failed)):
        return unread(failed)
    value = kept.value
    if kept.about and not is_a_date:
        value = replace(value, detail=", ".join(filter(None, [_as_of(kept.about), value.detail])))
    doubts = {
        "The same day also gave {}.": (
            one for one in found if kept.about and one.about == kept.about
        ),
        "An undated note gave {}, which cannot be placed in time.": (
            one for one in found if not one.about
        ),
        "Another note gave '{}'.": filter(could_win, unreadable),
    }
    for message, rivals in doubts.items():
        if others := _others(kept, rivals):
            value = doubted(value, message.format(others))
    if not kept.about:
        value = doubted(value, f"No dated note answers this, so it may not be the {rule}.")
    if failed:
        value = doubted(value, f"Notes that could not be read, all further off: {len(failed):,}.")
    return value


def _distance(rule: MergeRule, index_date: datetime.date | None, answer: Candidate) -> int:
    """The least is the best."""
    day = answer.about.middle(answer.source.date) if answer.about else datetime.date.max
    if rule is MergeRule.NEAREST and index_date:  # of two as near, the earlier
        return 2 * abs((day - index_date).days) + (day > index_date)
    return -day.toordinal() if rule is MergeRule.LATEST else day.toordinal()


def _best(found: Sequence[Candidate], distance: Callable[[Candidate], int]) -> Candidate:
    dated = [answer for answer in found if answer.about]
    best = min(dated, key=distance, default=found[0])
    if isinstance(date := best.value.content, PartialDate):  # another note may be more exact
        within = (one for one in dated if one.about and one.about != date and date.holds(one.about))
        return next(within, best)
    return best


def unread(failed: Sequence[Candidate]) -> Value:
    notes = "A note" if len(failed) == 1 else f"{len(failed):,} notes"
    return Value(
        FAILED,
        detail=f"{notes} could not be read. {failed[0].value.detail} What the others say is kept, "
        "so a retry reads no more than that.",
    )


def _as_of(date: PartialDate) -> str:
    return f"as of {date.stored}"


def _others(kept: Candidate, rivals: Iterable[Candidate]) -> str:
    contents = (rival.value.content for rival in rivals)
    return ", ".join(
        dict.fromkeys(one.stored for one in contents if not kept.value.content.matches(one))
    )
