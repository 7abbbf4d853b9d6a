"""What a run has asked of its model: its `calls`, and their tokens, `read` and `written`."""

from collections import Counter

from django.core.cache import caches
from django.db.models import Count, Exists, Max, OuterRef, QuerySet, Sum

from reviewapp.runs.keeping import kept_of_run, recorded_changes
from reviewapp.runs.models import Call, Run


def tokens_of(run: Run) -> Counter[str]:
    """Of a run that is at rest. A case's calls are stored before it ends."""
    return kept_of_run(run, "tokens", lambda: _added_up(Call.objects.filter(run_case__run=run)))


def tokens_so_far(run: Run) -> Counter[str]:
    """Of a run that is reading: a running total, to which each look adds only the newer calls.

    On PostgreSQL it can miss one that was being stored at that moment, until the run rests.
    """
    key, state = f"tokens-{run.pk}", recorded_changes(run.study_id)
    newest = Call.objects.aggregate(pk=Max("pk", default=0))["pk"]
    calls = Call.objects.filter(pk__lte=newest)
    total: Counter[str]
    then, last, total = caches["kept"].get(key, (None, 0, Counter()))
    if then == state:
        # With a join, SQLite would go through all the run's cases.
        is_own = Exists(run.cases.filter(pk=OuterRef("run_case")))
        total += _added_up(calls.filter(is_own, pk__gt=last))
    else:
        total = _added_up(calls.filter(run_case__run=run))
    caches["kept"].set(key, (state, newest, total))
    return total


def _added_up(calls: QuerySet[Call]) -> Counter[str]:
    read, written = (Sum(column, default=0) for column in ("prompt_tokens", "output_tokens"))
    return Counter(calls.aggregate(calls=Count("pk"), read=read, written=written))
