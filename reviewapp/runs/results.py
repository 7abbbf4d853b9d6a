"""Storing a case's values, and listing a run's cases by what came of them."""

from collections.abc import Collection, Mapping

from django.db.models import Exists, Func, OuterRef, QuerySet, Subquery

from extraction import values as extracted
from reviewapp.bulk import insert_plain
from reviewapp.runs.models import Run, RunCase, Value
from reviewapp.runs.rows import CaseRows, rows_of
from reviewapp.runs.rules import rules_of, store_flags, store_ruled
from reviewapp.runs.values import current_flags, ending_as, flags_under, values_under


def store_values(run: Run, cases: Mapping[RunCase, Mapping[str, extracted.Value]]) -> None:
    """Values that have no evidence, such as another tool's."""
    rules = rules_of(run)
    store_rows(run, {run_case.pk: rows_of(values, rules) for run_case, values in cases.items()})


def store_rows(
    run: Run, cases: Mapping[int, CaseRows], reused_from: Mapping[str, int] = {}
) -> None:
    """By the primary keys of run cases. `reused_from` names a run for some of their fields."""
    rows = (
        columns | {"run_case_id": pk, "field": key, "reused_from_id": reused_from.get(key)}
        for pk, case in cases.items()
        for key, columns in case.values.items()
    )
    keys = iter(insert_plain(Value, rows))
    stored = [({key: next(keys) for key in case.values}, case) for case in cases.values()]
    store_flags(None, ((values, case.flags) for values, case in stored))
    if run.rules_id:
        store_ruled(run.rules_id, [(values, case.ruled) for values, case in stored])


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
