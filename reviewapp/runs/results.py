"""Storing a case's values, and listing a run's cases by what came of them."""

from collections.abc import Collection, Mapping

from django.db.models import Exists, Func, OuterRef, QuerySet, Subquery

from extraction import values as extracted
from reviewapp.runs.candidates import as_stored
from reviewapp.runs.models import Flag, Run, RunCase, Value
from reviewapp.runs.rules import correct
from reviewapp.runs.values import current_flags, ending_as, flags_under, values_under


def store_values(
    run: Run,
    cases: Mapping[RunCase, Mapping[str, extracted.Value]],
    reused_from: Mapping[str, int] = {},
) -> None:
    """Spans must already name their reports by primary key. So does `reused_from` its runs."""
    rows = {
        run_case: [
            Value(
                run_case=run_case,
                field=key,
                written=value.written,
                vote_share=value.vote_share,
                signs=int(value.signs),
                candidates=list(map(as_stored, value.candidates)),
                reused_from_id=reused_from.get(key),
                **Value.columns(value),
            )
            for key, value in values.items()
        ]
        for run_case, values in cases.items()
    }
    Value.objects.bulk_create(
        (row for case_rows in rows.values() for row in case_rows), batch_size=2000
    )
    Flag.objects.bulk_create(
        Flag(value=row, source=flag.source, message=flag.message)
        for run_case, case_rows in rows.items()
        for row in case_rows
        for flag in cases[run_case][row.field].flags
    )
    if run.rules:
        run.rules.run = run  # which would otherwise be fetched again, with its schema
        correct(run.rules, rows.values())


def finished_cases(run: Run, show: str = "") -> QuerySet[RunCase]:
    """All of them, or those that are "flagged" or "failed"."""
    cases = run.current_cases.filter(status__in=RunCase.FINISHED)
    if show == "flagged":
        return cases.filter(Exists(current_flags(run).filter(value__run_case=OuterRef("pk"))))
    return cases.filter(status=RunCase.Status.FAILED) if show == "failed" else cases


def with_counts(run: Run, run_case_ids: Collection[int]) -> QuerySet[RunCase]:
    """Each with how many values it has `found`, after the rules, and how many are `flagged`."""
    values = values_under(run.rules_id).filter(run_case=OuterRef("pk"))
    flags = flags_under(run.rules_id).filter(value=OuterRef("pk"))

    def count(chosen: QuerySet[Value]) -> Subquery:
        return Subquery(chosen.annotate(count=Func("pk", function="COUNT")).values("count"))

    return (
        run.cases.filter(pk__in=run_case_ids)
        .select_related("case")
        .annotate(
            found=count(values.filter(ending_as(extracted.State.FOUND))),
            flagged=count(Value.objects.filter(Exists(flags), run_case=OuterRef("pk"))),
        )
        .order_by("case__identifier")
    )
