"""A run's answers in bulk, for analyses that need no evidence."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from django.db import models
from django.db.models import Count, F, FilteredRelation, Max, Q, QuerySet
from django.db.models.functions import Coalesce

from extraction.fields import FieldType
from extraction.values import NOT_INFERRED, State
from reviewapp.runs.bounds import bound_of
from reviewapp.runs.models import Correction, Run, RunCase, Value


class Given(NamedTuple):
    """Answers are canonical, "Not inferred", as written if unreadable, or blank if failed."""

    case: int
    field: str
    state: str
    answer: str
    original_state: str
    original: str  # before the rules


class Shared(NamedTuple):
    """One answer to one field, with all the cases that have it."""

    field: str
    state: str
    answer: str
    bound: str
    cases: list[int]


class _Joined(models.Aggregate):
    """Numbers as one text, with commas between them."""

    function, output_field = "GROUP_CONCAT", models.TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG(%(expressions)s::text, ',')")


def answers_of(run: Run, fields: Collection[str]) -> Iterator[Given]:
    values = Value.objects.filter(run_case__run=run, run_case__is_current=True, field__in=fields)
    rows = values.alias(
        rule=FilteredRelation("corrections", condition=Q(corrections__rules=run.rules_id or 0))
    ).values_list(
        "run_case__case",
        "field",
        Coalesce("rule__state", "state"),
        Coalesce("rule__text", F("text")),
        "state",
        "text",
    )
    for case, field, state, text, first_state, first_text in rows.iterator(chunk_size=10_000):
        answer, original = _answer(state, text), _answer(first_state, first_text)
        yield Given(case, field, state, answer, first_state, original)


def shared_answers(
    run: Run, fields: Collection[str], cases: Collection[int] | None = None
) -> tuple[Iterator[Shared], Iterator[Shared]]:
    """As they were extracted, and then the rules' corrections.

    The database groups them, since a large run has millions of values and few distinct ones.
    """
    chosen = {"run_case__run": run, "run_case__is_current": True, "field__in": fields}
    if cases is not None:
        chosen["run_case__case__in"] = cases
    corrections = Correction.objects.filter(
        rules=run.rules_id, **{f"value__{name}": each for name, each in chosen.items()}
    )
    return _grouped(run, Value.objects.filter(**chosen)), _grouped(run, corrections, "value__")


def _grouped(run: Run, readings: QuerySet[Any], to_value: str = "") -> Iterator[Shared]:
    fields = run.schema_version.schema.by_key
    numbers = [key for key, field in fields.items() if field.type is FieldType.NUMBER]
    of_number = models.When(Q(**{f"{to_value}field__in": numbers}), then="detail")
    rows = readings.values_list(f"{to_value}field", "state", "text", models.Case(of_number))
    for key, state, text, detail, cases in rows.annotate(_=_Joined(f"{to_value}run_case__case")):
        bound = bound_of(fields[key], text, detail or "") if state == State.FOUND else ""
        yield Shared(key, state, _answer(state, text), bound, list(map(int, cases.split(","))))


def pin_answers(run: Run) -> dict[str, int | None]:
    """Changes whenever the run's answers do, so it stands for them in an analysis's settings."""
    finished = run.current_cases.filter(status__in=RunCase.FINISHED)
    counts = finished.aggregate(cases=Count("pk"), last=Max("pk"))
    return {"id": run.pk, "rules": run.rules_id} | counts


def _answer(state: str, text: str) -> str:
    return NOT_INFERRED if state == State.NOT_INFERRED else text
