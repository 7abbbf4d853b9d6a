"""Storing a case's values, and reading them back with their corrections and flags."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from django.db.models import (
    Exists,
    FilteredRelation,
    Func,
    OuterRef,
    Prefetch,
    Q,
    QuerySet,
    Subquery,
)
from django.db.models.functions import Coalesce

from extraction import values as extracted
from extraction.fields import Field
from reviewapp.runs.models import Correction, Flag, Reading, Run, RunCase, Value
from reviewapp.runs.rules import correct


@dataclass(frozen=True)
class Result:
    """A value as the run's current rules leave it."""

    field: Field
    value: Value
    correction: Correction | None
    flags: list[Flag]

    @property
    def final(self) -> Reading:
        return self.correction or self.value


def store_values(run: Run, cases: Mapping[RunCase, Mapping[str, extracted.Value]]) -> None:
    """Spans must already name their reports by primary key."""
    rows = {
        run_case: [
            Value(
                run_case=run_case,
                field=key,
                written=value.written,
                vote_share=value.vote_share,
                **Value.columns(value),
            )
            for key, value in values.items()
        ]
        for run_case, values in cases.items()
    }
    Value.objects.bulk_create((row for each in rows.values() for row in each), batch_size=2000)
    Flag.objects.bulk_create(
        Flag(value=row, source=flag.source, message=flag.message)
        for run_case, each in rows.items()
        for row in each
        for flag in cases[run_case][row.field].flags
    )
    if run.rules:
        correct(run.rules, rows.values())


def results_of(run: Run, run_cases: QuerySet[RunCase]) -> Iterator[tuple[RunCase, list[Result]]]:
    """Each case with its results in the schema's order, in a fixed number of queries per chunk."""
    fields = run.fields
    run_cases = run_cases.select_related("case").prefetch_related(
        "values",
        Prefetch("values__corrections", Correction.objects.filter(rules=run.rules_id)),
        Prefetch("values__flags", _flags_under_rules_of(run)),
    )
    for run_case in run_cases.iterator(chunk_size=100):
        values = {value.field: value for value in run_case.values.all()}
        yield (
            run_case,
            [
                Result(
                    field, value, next(iter(value.corrections.all()), None), [*value.flags.all()]
                )
                for field in fields
                if (value := values.get(field.key))
            ],
        )


def finished_cases(run: Run, show: str = "") -> QuerySet[RunCase]:
    """All of them, or those that are "flagged" or "failed"."""
    cases = run.current_cases.filter(status__in=RunCase.FINISHED)
    if show == "flagged":
        return cases.filter(Exists(current_flags(run).filter(value__run_case=OuterRef("pk"))))
    return cases.filter(status=RunCase.Status.FAILED) if show == "failed" else cases


def with_counts(run: Run, run_case_ids: Collection[int]) -> QuerySet[RunCase]:
    """Each with how many values it has `found`, after the rules, and how many are `flagged`."""
    values = Value.objects.filter(run_case=OuterRef("pk")).alias(
        rule=FilteredRelation("corrections", condition=Q(corrections__rules=run.rules_id or 0)),
        final=Coalesce("rule__state", "state"),
    )
    flags = _flags_under_rules_of(run).filter(value=OuterRef("pk"))

    def count(chosen: QuerySet[Value]) -> Subquery:
        return Subquery(chosen.annotate(count=Func("pk", function="COUNT")).values("count"))

    return (
        run.cases.filter(pk__in=run_case_ids)
        .select_related("case")
        .annotate(
            found=count(values.filter(final=extracted.State.FOUND)),
            flagged=count(Value.objects.filter(Exists(flags), run_case=OuterRef("pk"))),
        )
        .order_by("case__identifier")
    )


def current_flags(run: Run) -> QuerySet[Flag]:
    return _flags_under_rules_of(run).filter(
        value__run_case__run=run, value__run_case__is_current=True
    )


def _flags_under_rules_of(run: Run) -> QuerySet[Flag]:
    return Flag.objects.filter(Q(rules=None) | Q(rules=run.rules_id)).order_by("pk")
