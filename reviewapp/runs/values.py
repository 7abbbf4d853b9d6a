"""A run's values as its rules leave them. Whatever reads one starts from here."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from django.db import models
from django.db.models import Count, F, FilteredRelation, Max, Q, QuerySet
from django.db.models.functions import Coalesce

from extraction import values as extracted
from extraction.fields import Field
from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from extraction.values import Basis, Content, Span, State, load
from reviewapp.bulk import among, batches
from reviewapp.runs.keeping import kept_of_run
from reviewapp.runs.models import Correction, Flag, Run, RunCase, Value

CASES_AT_ONCE = 200


class Extracted(NamedTuple):
    content: Content
    raw: Content  # before the rules

    @property
    def is_corrected(self) -> bool:
        return self.content != self.raw


class Corrected(NamedTuple):
    pk: int
    reason: str
    value: extracted.Value  # as it was before


@dataclass(frozen=True, slots=True)
class Result:
    """One value with all that explains it. Its spans name reports by primary key."""

    pk: int
    field: Field
    raw: extracted.Value
    final: extracted.Value
    correction: Corrected | None
    flags: tuple[extracted.Flag, ...]  # those of `raw`, and the rules' own


class Joined(models.Aggregate):
    """Numbers as one text, with commas between them."""

    function, output_field = "GROUP_CONCAT", models.TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG(%(expressions)s::text, ',')")


def values_under(rules_id: int | None) -> QuerySet[Value]:
    """Each with its correction as `rule`, and its `final_state` and `final_text`."""
    return Value.objects.alias(
        rule=FilteredRelation("corrections", condition=Q(corrections__rules=rules_id or 0)),
        final_state=Coalesce("rule__state", "state"),
        final_text=Coalesce("rule__text", "text"),
    )


def ending_as(state: State) -> Q:
    """A filter on `values_under`."""
    return Q(final_state=state)


def current_values(run: Run) -> QuerySet[Value]:
    return values_under(run.rules_id).filter(run_case__run=run, run_case__is_current=True)


def reused_values(run: Run) -> QuerySet[Value]:
    """Those that rest on another run's answers."""
    reused = Value.objects.filter(run_case__in=run.current_cases).exclude(reused_from=None)
    return reused if run.reuse == Run.Reuse.EARLIER else reused.none()


def flags_under(rules_id: int | None) -> QuerySet[Flag]:
    return Flag.objects.filter(Q(rules=None) | Q(rules=rules_id)).order_by("pk")


def current_flags(run: Run) -> QuerySet[Flag]:
    flags = flags_under(run.rules_id)
    return flags.filter(value__run_case__run=run, value__run_case__is_current=True)


def read_values(
    run: Run,
    schema: Schema,
    *,
    fields: Collection[str] | None = None,
    cases: Collection[int] | None = None,
) -> defaultdict[str, dict[int, Extracted]]:
    """By field and case, under the names that `schema` gives the fields and their options.

    The database groups them, since a large run has millions of values and few distinct ones.
    """
    own = run.schema_version.schema
    wanted = {
        key: counterpart
        for key, counterpart in counterparts(own, schema).items()
        if fields is None or counterpart.field.key in fields
    }
    values = current_values(run).filter(among("run_case__case", cases), field__in=wanted)
    groups = values.values_list("field", "text", "state", F("final_text"), F("final_state"))
    found: defaultdict[str, dict[int, Extracted]] = defaultdict(dict)
    for key, text, state, final_text, final_state, sharing in groups.annotate(
        sharing=Joined("run_case__case")
    ):
        field, counterpart = own.by_key[key], wanted[key]
        value = Extracted(
            counterpart.carry(load(field, final_text, final_state)),
            counterpart.carry(load(field, text, state)),
        )
        found[counterpart.field.key].update(dict.fromkeys(map(int, sharing.split(",")), value))
    return found


def results_of(
    run: Run, run_cases: QuerySet[RunCase], fields: Collection[str] | None = None
) -> Iterator[tuple[RunCase, list[Result]]]:
    """Each case with its results in the schema's order, in a fixed number of queries per chunk."""
    wanted = {field.key: field for field in run.fields if fields is None or field.key in fields}
    pending = run_cases.select_related("case").iterator(chunk_size=CASES_AT_ONCE)
    for chunk in batches(pending, CASES_AT_ONCE):
        results = _results(run, wanted, [run_case.pk for run_case in chunk])
        for run_case in chunk:
            by_key = results[run_case.pk]
            yield run_case, [by_key[key] for key in wanted if key in by_key]


def pin_values(run: Run) -> dict[str, int | None]:
    """Changes whenever the run's values do, so it stands for them in an analysis's settings."""
    finished = run.cases.filter(status__in=RunCase.FINISHED)  # a case's later tries count too
    counts = kept_of_run(run, "pin", lambda: finished.aggregate(cases=Count("pk"), last=Max("pk")))
    return {"id": run.pk, "rules": run.rules_id} | counts


_PARTS = ("text", "state", "detail", "basis", "evidence")


def _results(
    run: Run, fields: dict[str, Field], run_case_ids: list[int]
) -> defaultdict[int, dict[str, Result]]:
    values = Value.objects.filter(run_case__in=run_case_ids, field__in=fields)
    rows = list(values.values_list("pk", "run_case", "field", "written", "vote_share", *_PARTS))
    # Without the bounds, PostgreSQL would go through all the corrections for each chunk.
    keys = [row[0] for row in rows] or [0]
    theirs = Q(value__run_case__in=run_case_ids, value__gte=min(keys), value__lte=max(keys))
    # The sum keeps SQLite from the index on `rules`, by which it too would go through them all.
    made = Correction.objects.alias(by=F("rules") + 0).filter(theirs, by=run.rules_id or 0)
    corrections = {pk: rest for pk, *rest in made.values_list("value", "pk", "reason", *_PARTS)}

    flags: defaultdict[int, list[extracted.Flag]] = defaultdict(list)
    own_flags: defaultdict[int, list[extracted.Flag]] = defaultdict(list)
    raised = flags_under(run.rules_id).filter(theirs)
    for value_id, rules, source, message in raised.values_list(
        "value", "rules", "source", "message"
    ):
        flags[value_id].append(extracted.Flag(source, message))
        if rules is None:
            own_flags[value_id].append(extracted.Flag(source, message))

    @cache
    def content_of(key: str, text: str, state: str) -> Content:
        return load(fields[key], text, state)

    def value_of(key: str, parts: list[Any], **more: Any) -> extracted.Value:
        text, state, detail, basis, evidence = parts
        spans = tuple(Span(*span) for span in evidence)
        basis = Basis(basis) if basis else None
        return extracted.Value(content_of(key, text, state), detail, basis, spans, **more)

    results: defaultdict[int, dict[str, Result]] = defaultdict(dict)
    for pk, run_case, key, written, vote_share, *parts in rows:
        final = raw = value_of(
            key, parts, written=written, vote_share=vote_share, flags=tuple(own_flags[pk])
        )
        corrected = None
        if pk in corrections:
            correction, reason, *parts = corrections[pk]
            final, corrected = value_of(key, parts), Corrected(correction, reason, raw)
        results[run_case][key] = Result(pk, fields[key], raw, final, corrected, tuple(flags[pk]))
    return results
