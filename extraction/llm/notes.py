"""The dated fields of a case, which a model reads from what each note adds to those before it.

Several notes share a call, to spread the cost of the definitions. Each note's answers are kept by
themselves, so one that arrives later is read alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from extraction.fields import Field, FieldType
from extraction.llm.evidence import to_telling, to_value
from extraction.llm.memory import Memory, Said
from extraction.llm.passages import Passage, halve, split_to_fit, tokens_in
from extraction.llm.plan import Plan
from extraction.llm.prompts import Prompt
from extraction.llm.replies import Answer, NotesForm
from extraction.llm.sentences import split_stretches
from extraction.llm.server import History, Server
from extraction.resolve.dated import Statement, dated_answers, resolve_dated
from extraction.resolve.notes import Notes
from extraction.resolve.records import resolve_records
from extraction.schema import Schema
from extraction.servers.calls import Cause
from extraction.values import FAILED, Candidate, State, Value

# More would save little, and their answers might not fit in one reply.
NOTES_PER_CALL = 30
# After so many notes in a row have failed, the fault is not theirs.
_MOST_FAILURES = 3
_NEEDS_ROOM = (Cause.TOO_LONG, Cause.CUT_OFF)

Answers = dict[str, list[Said]]


def news_of(notes: Notes) -> dict[int, Passage]:
    """By note, in order of date. One that adds nothing is left out."""
    news = {note: split_stretches(notes.reports, note, notes.news(note)) for note in notes.in_order}
    return {note: passage for note, passage in news.items() if passage}


@dataclass
class NoteReader:
    plan: Plan
    prompt: Prompt
    schema: Schema
    server: Server
    history: History
    memory: Memory
    notes: Notes
    label: str = ""
    _news: dict[int, Passage] = field(default_factory=dict, init=False)
    _said: dict[int, Answers] = field(default_factory=dict, init=False)
    _failures: list[str] = field(default_factory=list, init=False)

    def read(self) -> dict[str, Value]:
        self._news, keys = news_of(self.notes), self.prompt.fields
        owed: dict[tuple[str, ...], list[int]] = {}
        for note, passage in self._news.items():
            self._said[note] = self.memory.recall(self.plan, self.schema, keys, passage)
            if unknown := tuple(key for key in keys if key not in self._said[note]):
                owed.setdefault(unknown, []).append(note)
        if owed:
            self.server.check_digest(self.plan.model, self.plan.digest)
        for unknown, unread in owed.items():
            for batch in self._batches(unread):
                self._ask_of_notes(batch, unknown)
        return {key: self._value(self.schema.by_key[key]) for key in keys}

    def _batches(self, unread: Sequence[int]) -> Iterator[list[int]]:
        batch: list[int] = []
        size, room = 0.0, self.plan.room_for(self.prompt)
        for note in unread:
            tokens = tokens_in(self._news[note])
            if batch and (len(batch) == NOTES_PER_CALL or size + tokens > room):
                yield batch
                batch, size = [], 0.0
            batch.append(note)
            size += tokens
        yield batch

    def _ask_of_notes(self, batch: Sequence[int], keys: Sequence[str]) -> None:
        """If a call fails, each half of it is asked alone, so that one bad note costs no other."""
        shown = [sentence for note in batch for sentence in self._news[note]]
        failure, answers = self._call(shown, keys) if batch[1:] else self._ask_of_one(shown, keys)
        if failure and batch[1:]:
            self._ask_of_notes(batch[: len(batch) // 2], keys)
            self._ask_of_notes(batch[len(batch) // 2 :], keys)
            return
        self._failures = [*self._failures, failure] if failure else []
        before = 0
        for note in batch:
            passage = self._news[note]
            own = {
                key: _within(answers.get(key, []), before, len(passage), failure) for key in keys
            }
            self._said[note] |= own
            self.memory.keep(self.plan, passage, {} if failure else own)
            before += len(passage)

    def _ask_of_one(
        self, note: Passage, keys: Sequence[str]
    ) -> tuple[str, dict[str, list[Answer]]]:
        """In parts that fit. One that fails is tried once more."""
        answers: dict[str, list[Answer]] = {key: [] for key in keys}
        parts = split_to_fit(note, self.plan.room_for(self.prompt))
        while parts:
            part = parts.pop(0)
            failure, given = self._call(part, keys)
            if failure in _NEEDS_ROOM and len(part) > 1:
                parts[:0] = halve(part)
                continue
            if failure:
                failure, given = self._call(part, keys, ", again")
            if failure:
                return failure, {}
            for key in keys:
                answers[key] += [_moved(answer, note.index(part[0])) for answer in given[key]]
        return "", answers

    def _call(
        self, shown: Passage, keys: Sequence[str], label: str = ""
    ) -> tuple[str, dict[str, list[Answer]]]:
        if len(self._failures) >= _MOST_FAILURES:
            return self._failures[-1], {}
        first, last = (self.notes.places[shown[at].span.report] + 1 for at in (0, -1))
        which = f"note {first}" if first == last else f"notes {first} to {last}"
        form = NotesForm(self.schema, keys)
        question = self.plan.question_of_notes(self.prompt, shown, form)
        name = f"{self.prompt.name}{self.label}, {which}{label}"
        call = self.server.ask(name, question, form.read, self.history)
        return (call.failure, {}) if call.failure else ("", form.read(call.reply))

    def _value(self, field: Field) -> Value:
        notes, failed, told = self.notes, [], []
        for note, answers in self._said.items():
            for said in answers[field.key]:
                if said.failure:
                    value = Value(FAILED, detail=Cause(said.failure).message)
                    failed.append(
                        Candidate(value, notes.source(note), about=notes.calendar(note).now)
                    )
                elif said.answer.sentences:
                    told.append((said.answer, self._news[note], notes.calendar(note)))
        if field.type is FieldType.RECORDS:
            tellings = (to_telling(field, *one) for one in told)
            return resolve_records(field, notes, filter(None, tellings), failed)
        statements = []
        for answer, passage, calendar in told:
            value, when = to_value(field, answer, passage), "".join(answer.dates)
            about = calendar.read(when)
            if value.state is not State.NOT_INFERRED and not calendar.is_future(about):
                is_past = bool(when and not about and not calendar.is_present(when))
                statements.append(Statement(value, passage[0].span.report, about, is_past))
        dated = [*dated_answers(notes, statements), *failed]
        return resolve_dated(self.schema.policy(field).rule, dated, notes.index_date)


def _within(answers: Sequence[Answer], before: int, count: int, failure: str) -> list[Said]:
    """Those that cite one note, by its own numbers. That it has none is an answer too."""
    own = [_moved(one, -before) for one in answers if before < one.sentences[0] <= before + count]
    return [Said(answer) for answer in own] or [Said(Answer(), failure=failure)]


def _moved(answer: Answer, by: int) -> Answer:
    return replace(answer, sentences=tuple(number + by for number in answer.sentences))
