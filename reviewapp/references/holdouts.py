"""Any run may read a holdout's cases. None is scored on them before the holdout's one use."""

from collections.abc import Iterable

from django.db.models import QuerySet

from reviewapp.references.models import Reference
from reviewapp.studies.models import Split, Study


def unused_holdouts(study: Study) -> QuerySet[Split]:
    return study.holdouts.filter(used_at=None)


def holdouts_to_spare(reference: Reference, run_ids: Iterable[int]) -> tuple[int, ...]:
    """Those with a case on which one of the runs could be scored."""
    scored = unused_holdouts(reference.study).filter(
        cases__in=reference.answers.values("case"), cases__run_cases__run__in=run_ids
    )
    return tuple(scored.values_list("pk", flat=True).distinct())


def cases_in(splits: Iterable[int] | QuerySet[Split]) -> set[int]:
    return set(Split.cases.through.objects.filter(split__in=splits).values_list("case", flat=True))
