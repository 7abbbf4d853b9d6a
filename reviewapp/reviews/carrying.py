"""Finding the values of a new round that an earlier panel has already answered."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from django.db.models import F, QuerySet

from extraction.schema import Schema
from extraction.schema.lineage import Counterpart, counterparts, definition_of
from extraction.values import Content, State, load, load_answer
from reviewapp.bulk import batches
from reviewapp.reviews.judgements import Judgement, Status, judgements_of
from reviewapp.reviews.models import Item, Outcome, SampledCase
from reviewapp.runs.models import Run, RunCase, Value
from reviewapp.runs.values import CASES_AT_ONCE


class Carried(NamedTuple):
    run_case: int
    key: str
    value: int
    correction: int | None
    origin: Judgement
    # If not, the panel's answer scores the new value.
    is_same: bool


def to_carry(
    run: Run, run_cases: Collection[int], values: QuerySet[Value], *, panel: int
) -> Iterator[Carried]:
    """Those of `values`, which come from `values_under`, that nobody need be asked about."""
    schema = run.schema_version.schema
    for batch in batches(run_cases, CASES_AT_ONCE):
        if not (judged := _latest_judgements(run, batch, panel)):
            continue
        rows = values.filter(run_case__in=batch).values_list(
            *("run_case", "run_case__case", "field", "pk", "rule__pk"),
            *(F("final_text"), F("final_state")),
        )
        for run_case, case, key, value, correction, text, state in rows:
            if origin := judged.get((case, key)):
                counterpart = _unchanged(origin.schema, schema)[origin.field.key]
                content = load(counterpart.field, text, state)
                is_same = counterpart.carry(origin.shown).matches(content)
                if is_same or _can_score(origin, content):
                    yield Carried(run_case, key, value, correction, origin, is_same)


def _latest_judgements(
    run: Run, run_cases: list[int], panel: int
) -> dict[tuple[int, str], Judgement]:
    """By case and the run's field, on the same reports and under the same definition."""
    now = dict(RunCase.objects.filter(pk__in=run_cases).values_list("case", "pk"))
    # What the reviewers of imported verdicts had read is not on record.
    earlier = SampledCase.objects.filter(
        run_case__case__in=now,
        round__closed_at__isnull=False,
        round__is_practice=False,
        round__sampling__isnull=False,
    )
    if not (sampled := list(earlier.values_list("pk", "run_case", "run_case__case"))):
        return {}
    pins = RunCase.reports.through.objects.filter(
        runcase__in={*run_cases, *(run_case for _, run_case, _ in sampled)}
    )
    reports = defaultdict(set)
    for run_case, report in pins.values_list("runcase", "report"):
        reports[run_case].add(report)
    alike = [pk for pk, run_case, case in sampled if reports[run_case] == reports[now[case]]]

    items = Item.objects.filter(case__in=alike, carried_from=None).exclude(outcome=Outcome.SPARE)
    schema, latest = run.schema_version.schema, {}
    for judgement in judgements_of(items.order_by("case__round__closed_at")):
        counterpart = _unchanged(judgement.schema, schema).get(judgement.field.key)
        if counterpart and _was_judged(judgement, panel):
            latest[judgement.case_id, counterpart.field.key] = judgement
    return latest


@lru_cache(maxsize=64)
def _unchanged(then: Schema, now: Schema) -> Mapping[str, Counterpart]:
    """The fields that put the same question to a reviewer, whatever has been renamed."""
    if then.guidance.split() != now.guidance.split():
        return {}
    return {
        key: counterpart
        for key, counterpart in counterparts(then, now).items()
        if definition_of(old := then.by_key[key]) == definition_of(counterpart.field)
        and then.merging.when(old) == now.merging.when(counterpart.field)
        and len(old.options) == len(counterpart.options) == len(counterpart.field.options)
    }


def _was_judged(judgement: Judgement, panel: int) -> bool:
    """One reviewer's word does not stand in for a panel's, nor does an open tie."""
    if judgement.status is Status.ADJUDICATED:
        return True
    attentive = judgement.agree - judgement.inattentive + judgement.disagree
    return judgement.is_right is not None and attentive >= min(panel, 2)


def _can_score(origin: Judgement, content: Content) -> bool:
    """Free text can be right in other words, and so can a value that is kept as written."""
    if not origin.answer or content.state is State.UNREADABLE:
        return False
    if origin.status is Status.ACCEPTED and origin.shown.state is State.UNREADABLE:
        return False
    if origin.field.is_free_text:
        return load_answer(origin.field, origin.answer).matches(content)
    return True
