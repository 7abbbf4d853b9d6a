"""Endpoints that were extracted: the time from a case's origin to an event that its notes tell."""

import datetime
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from django.db.models import Max, QuerySet

from extraction.fields import Field, FieldType
from extraction.schema import Schema
from extraction.schema.merging import MergeRule
from extraction.values import Content, PartialDate, Records, State
from reviewapp.bulk import among
from reviewapp.cohorts.models import Outcome, OutcomeTable
from reviewapp.cohorts.outcomes.mapping import DEATH, Unit, means_death
from reviewapp.cohorts.outcomes.times import EVENT, Time
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.held import Held
from reviewapp.datasets.models import Edit
from reviewapp.datasets.values import Cases, read_dataset
from reviewapp.datasets.wording import sources_in_words
from reviewapp.references.models import Reference
from reviewapp.runs.models import RunCase
from reviewapp.studies.models import Report

# Part of the name, so that no table, figure or export can show it without.
EXTRACTED = " (extracted)"
# After a longer silence, an event may have gone untold before the death.
DEATH_WITHIN_MONTHS = 6


def event_fields(schema: Schema) -> dict[str, Field]:
    """By the name of its endpoint: each field of events, and each earliest date."""
    return {
        field.key + EXTRACTED: field
        for field in schema.dated_fields
        if (field.type is FieldType.RECORDS and not field.lasting)
        or (field.type is FieldType.DATE and schema.merging.rule(field) is MergeRule.EARLIEST)
    }


def extracted_endpoints(dataset: Dataset) -> dict[str, Field]:
    """Those whose field the dataset has."""
    possible = event_fields(dataset.schema)
    return {name: field for name, field in possible.items() if field in dataset.fields}


def outcomes_of(
    dataset: Dataset, table: OutcomeTable | None, cases: Cases = None
) -> dict[int, Outcome]:
    """By case, with the extracted endpoints among the imported ones. They are never saved so."""
    rows = table.rows.filter(among("case", cases)) if table else ()
    outcomes = {outcome.case_id: outcome for outcome in rows}
    imported = {case: dict(outcome.endpoints) for case, outcome in outcomes.items()}
    for name, field in extracted_endpoints(dataset).items():
        for case, time in _times_to(dataset, field, imported, cases).items():
            if case not in outcomes:
                outcomes[case] = Outcome(case_id=case, endpoints={}, covariates={})
            outcomes[case].endpoints[name] = time
    return outcomes


def _times_to(
    dataset: Dataset, field: Field, imported: Mapping[int, Mapping[str, Any]], cases: Cases
) -> dict[int, Any]:
    """By case, as an Outcome keeps them: a Time as a list, or why there is none.

    `imported` has each case's endpoints from the table of outcomes, which tell of its death.
    """
    values = read_dataset(dataset, fields=[field.key], cases=cases)[field.key]
    dated = dataset.study.cases.filter(among("pk", cases))
    origins = {case.pk: case.origin for case in dated.only("study", "index_date", "start_date")}
    last_note = _LastNotes(dataset, cases)
    return {
        case: _time(held.content, origins[case], last_note(case, held), imported.get(case, {}))
        for case, held in values.items()
    }


def _time(
    content: Content,
    origin: datetime.date | None,
    last_note: datetime.date | None,
    imported: Mapping[str, Any],
) -> list[Any] | str:
    if content.state in (State.FAILED, State.UNREADABLE):
        return "Its notes could not all be read"
    if origin is None:
        return "No index date or start date"
    if last_note is None:
        return "No dated note was read"
    dates: list[PartialDate | None] = [content] if isinstance(content, PartialDate) else []
    if isinstance(content, Records):
        dates = [record.start for record in content.records]
    if None in dates:
        return "An event has no date"
    since = [_day(date, origin, last_note) for date in dates if date and date.last >= origin]
    end = min(since, default=last_note)
    if end < origin:
        return "No note since the origin"
    months, start = (end - origin).days * Unit.DAYS.months, origin.isoformat()
    if since:
        return list(Time(months, True, end.isoformat(), EVENT, start))
    has_died = any(died <= months + DEATH_WITHIN_MONTHS for died in _deaths(imported, origin))
    return list(Time(months, False, ended_by=DEATH if has_died else None, start=start))


def _deaths(endpoints: Mapping[str, Any], origin: datetime.date) -> Iterator[float]:
    """In months from the origin."""
    for name, stored in endpoints.items():
        if means_death(name) and isinstance(stored, list) and (life := Time(*stored)).event:
            day = life.date and datetime.date.fromisoformat(life.date)
            yield (day - origin).days * Unit.DAYS.months if day else life.months


def _day(date: PartialDate, origin: datetime.date, last_note: datetime.date) -> datetime.date:
    """The middle of as much of its month or year as lies within the follow-up."""
    first = max(date.first, origin)
    return first + (max(first, min(date.last, last_note)) - first) // 2


class _LastNotes:
    """The date of the last note that a value's giver saw. Nothing is known of any since."""

    def __init__(self, dataset: Dataset, cases: Cases) -> None:
        self._among = among("case", cases)
        reports = Report.objects.filter(self._among, case__study=dataset.study)
        self._dates = dict(reports.values_list("pk", "date"))
        self._by_giver: dict[object, dict[int, datetime.date | None]] = {}

    def __call__(self, case: int, held: Held) -> datetime.date | None:
        giver = held.giver
        if isinstance(giver, Edit):
            return max(filter(None, map(self._dates.get, giver.reports)), default=None)
        if isinstance(giver, Reference) and giver.round:
            return self._last(giver, giver.round.run_cases).get(case)
        return self._last(held.run, held.run.current_cases).get(case) if held.run else None

    def _last(self, giver: object, read: QuerySet[RunCase]) -> dict[int, datetime.date | None]:
        if giver not in self._by_giver:
            by_case = read.filter(self._among).order_by().values_list("case")
            self._by_giver[giver] = dict(by_case.annotate(Max("reports__date")))
        return self._by_giver[giver]


def events_in_words(dataset: Dataset, endpoints: Iterable[str]) -> Iterator[str]:
    for name in endpoints:
        if field := event_fields(dataset.schema).get(name):
            yield (
                f"{name} was extracted from the notes, as the field {field.label} from "
                f"{sources_in_words(dataset, {field.key})}. It ran from the index date to the "
                "first such event since then. An event that was dated to a month or a year was "
                "placed in its middle. A case without one was censored at the last note that was "
                f"read. If the outcomes gave a death within {DEATH_WITHIN_MONTHS} months of that "
                "note, it was a competing event there. No other death was taken into account."
            )
