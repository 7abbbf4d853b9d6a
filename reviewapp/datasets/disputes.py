"""The values that a panel disputed, and that the dataset still has as they were extracted."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from extraction.values import Content
from reviewapp.access.actors import SYSTEM
from reviewapp.bulk import among, batches
from reviewapp.datasets.changes import unchanged_fields
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.values import read_dataset
from reviewapp.references.models import Reference
from reviewapp.references.standings import count_standings, is_disputed
from reviewapp.reviews.judgements import Status, counted_items, judgements_of
from reviewapp.reviews.models import Round
from reviewapp.runs.changed import changed_among
from reviewapp.runs.keeping import DECISIONS, kept
from reviewapp.studies.models import Study


class _Disputed(NamedTuple):
    case: int
    key: str
    content: Content


def disputed_in(dataset: Dataset) -> dict[Round, int]:
    """How many, for each closed round that has no reference, the first to close first.

    It asks nobody's permission, so show it only to those who may read results.
    """
    study, counts = dataset.study, {}
    for round_ in _without_reference(study):
        work = partial(_disputed_by, round_)
        disputed = kept(study.pk, ("disputed", round_.pk), work, also=DECISIONS)
        if count := sum(1 for _ in _still_held(dataset, round_, disputed)):
            counts[round_] = count
    return counts


def ready_to_freeze(study: Study) -> list[Round]:
    """The closed rounds that have no reference, though every value is settled."""
    rounds = _without_reference(study)
    return [one for one in rounds if not count_standings(actor=SYSTEM, round_=one).unsettled]


def _without_reference(study: Study) -> QuerySet[Round]:
    frozen = Reference.objects.filter(round=OuterRef("pk"), withdrawn_at=None)
    rounds = study.rounds.filter(~Exists(frozen), is_practice=False).exclude(closed_at=None)
    return rounds.select_related("run__schema_version").order_by("closed_at")


def _disputed_by(round_: Round) -> list[_Disputed]:
    """Settled as wrong or not yet settled, on reports that have not changed since."""
    objected_to = counted_items(round_).filter(is_disputed(), disagree__gt=0)
    disputed = [
        _Disputed(one.case_id, one.field.key, one.shown)
        for one in judgements_of(objected_to)
        if one.status is not Status.EXCLUDED and not one.is_right
    ]
    read = round_.run_cases.filter(among("case", {one.case for one in disputed}))
    changed = changed_among(round_.run, read) if disputed else {}
    return [one for one in disputed if one.case not in changed]


def _still_held(dataset: Dataset, round_: Round, disputed: list[_Disputed]) -> Iterator[_Disputed]:
    now = unchanged_fields(round_.run.schema_version, dataset)
    for some in batches(one for one in disputed if one.key in now):
        keys = {now[one.key].field.key for one in some}
        values = read_dataset(dataset, cases={one.case for one in some}, fields=keys)
        for one in some:
            held = values[now[one.key].field.key].get(one.case)
            shown = now[one.key].carry(one.content)
            if held and not held.origin.is_settled and shown.matches(held.content):
                yield one
