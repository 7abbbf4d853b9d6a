"""What a dataset's dated fields hold over time: each note's answer, and each record."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from extraction.fields import Field, FieldType
from extraction.values import Candidate, Content, PartialDate, Records, Source, Span, State
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.held import Origin
from reviewapp.datasets.values import read_dataset
from reviewapp.runs.candidates import dated_candidates


class Moment(NamedTuple):
    field: Field
    date: PartialDate | None
    # As in a table, and as on a page. Both are empty if its note could not be read.
    text: str
    shown: str
    end: PartialDate | None = None
    origin: Origin = Origin.RAW
    # The first note to tell of it. What people gave may have none.
    note: Source | None = None
    evidence: tuple[Span, ...] = ()
    state: State = State.FOUND
    # Such as which of a record's dates are only those of a note.
    detail: str = ""

    @property
    def when(self) -> str:
        start = self.date.stored if self.date else ""
        return f"{start} to {self.end.stored}".strip() if self.end else start or "undated"


def moments_of(
    field: Field, content: Content, candidates: Sequence[Candidate], origin: Origin = Origin.RAW
) -> list[Moment]:
    """In order of date. `content` is the value in force, which may not be the candidates' own."""
    moments = list(
        (_of_records if field.type is FieldType.RECORDS else _of_answers)(
            field, content, candidates, origin
        )
    )
    return sorted(moments, key=lambda one: (not one.date, one.date.first if one.date else None))


def _of_answers(
    field: Field, content: Content, candidates: Sequence[Candidate], origin: Origin
) -> Iterator[Moment]:
    for one in candidates:
        value = one.value
        shown = value.content.shown if value.state is not State.FAILED else ""
        moment = Moment(field, one.about, value.content.answer, shown, detail=value.detail)
        yield moment._replace(note=one.source, evidence=value.evidence, state=value.state)
    is_told = any(one.value.content.matches(content) for one in candidates)
    if content.state is State.FOUND and not is_told:
        yield Moment(field, None, content.answer, content.shown, origin=origin)


def _of_records(
    field: Field, content: Content, candidates: Sequence[Candidate], origin: Origin
) -> Iterator[Moment]:
    told = {
        one.value.content.records[0]: one
        for one in candidates
        if isinstance(one.value.content, Records)
    }
    # While a note is unread, those that the others tell of stand in for the whole.
    records = told if content.state is State.FAILED else getattr(content, "records", ())
    for record in records:
        alike = [one for its, one in told.items() if its.subject == record.subject]
        first = told.get(record) or (alike[0] if len(alike) == 1 else None)
        note, evidence = (first.source, first.value.evidence) if first else (None, ())
        what, detail = record.what, told[record].value.detail if record in told else ""
        yield Moment(
            field, record.start, what, what, record.end, origin, note, evidence, detail=detail
        )
    if content.state is State.FAILED:
        unread = [one for one in candidates if one.value.state is State.FAILED]
        yield from _of_answers(field, content, unread, origin)


def read_timeline(dataset: Dataset, cases: Collection[int]) -> dict[int, list[Moment]]:
    """By case, with the fields in the schema's order."""
    schema = dataset.schema
    timeline: dict[int, list[Moment]] = defaultdict(list)
    if not schema.dated_fields:
        return timeline
    values = read_dataset(dataset, cases=cases, fields=[one.key for one in schema.dated_fields])
    runs = {held.run for by_case in values.values() for held in by_case.values() if held.run}
    told = {run: dated_candidates(run, schema, cases) for run in runs}
    for field in schema.dated_fields:
        for case, held in values[field.key].items():
            candidates = told[held.run].get((field.key, case), []) if held.run else []
            timeline[case] += moments_of(field, held.content, candidates, held.origin)
    return timeline
