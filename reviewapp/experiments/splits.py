"""Setting cases apart, for tuning or for one last test."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from django.db.models import Exists, OuterRef
from django.db.models.functions import Length

from analytics.stability.splits import stratified_splits
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.names import new_name
from reviewapp.runs.models import RunCase
from reviewapp.studies.long_writes import begin_writing, create_in_batches, long_write, publish
from reviewapp.studies.models import Report, Split, Study
from reviewapp.studies.permissions import require

LENGTHS = ("short", "middling", "long")


@long_write
def make_splits(
    *,
    actor: Actor,
    study: Study,
    sizes: Mapping[str, int],
    holdouts: Collection[str] = (),
    seed: int = 0,
) -> list[Split]:
    """From the cases that have reports and are in no split, by kinds of report and by length."""
    require(actor, Permission.MANAGE, study)
    shadow = begin_writing(study)
    if not sizes or min(sizes.values()) < 1:
        raise Refused("Give each split a name and at least one case.")
    strata, pks = _free_cases(study, untouched=bool(holdouts))
    try:
        drawn = stratified_splits(strata, sizes, seed=seed)
    except ValueError as error:
        why = " A holdout takes no case that an experiment or a try-out has read." * bool(holdouts)
        raise Refused(f"{error}{why}") from None
    splits, member = [], Split.cases.through
    for name, ids in drawn.items():
        split = shadow.splits.create(
            name=new_name(name, among=Split.objects.filter(study__in=[study, shadow])),
            seed=seed,
            strata=dict(sorted(Counter(strata[case_id] for case_id in ids).items())),
            digest=digest_of(ids),
            is_holdout=name in holdouts,
        )
        cases = sorted(pks[case_id] for case_id in ids)
        create_in_batches(member, (member(split_id=split.pk, case_id=case) for case in cases))
        splits.append(split)
    publish(*splits)
    for split in splits:
        record(actor, "split.create", study.pk, split=split.pk, digest=split.digest)
    return splits


def digest_of(case_ids: Iterable[str]) -> str:
    listed = "".join(f"{case_id}\n" for case_id in sorted(case_ids))
    return hashlib.sha256(listed.encode()).hexdigest()


def export_manifest(*, actor: Actor, split: Split) -> bytes:
    require(actor, Permission.READ, split.study)
    record(actor, "split.export", split.study_id, split=split.pk)
    about = {name: getattr(split, name) for name in ("name", "seed", "is_holdout", "strata")}
    ids = sorted(split.cases.values_list("identifier", flat=True))
    return json.dumps(about | {"sha256": split.digest, "case_ids": ids}, indent=2).encode()


def _free_cases(study: Study, *, untouched: bool) -> tuple[dict[str, str], dict[str, int]]:
    """Each one's stratum, and its primary key, by its id."""
    reports = Report.objects.filter(case__study=study, is_current=True)
    in_splits = Split.cases.through.objects.filter(split__study=study, case=OuterRef("case"))
    reports = reports.exclude(Exists(in_splits))
    if untouched:
        read = RunCase.objects.filter(run__study=study)
        tuned = read.exclude(run__cell=None) | read.filter(run__schema_version__number=None)
        reports = reports.exclude(case__in=tuned.values("case"))
    kinds, lengths, pks = defaultdict(set), Counter[str](), {}
    for pk, case_id, kind, length in reports.values_list(
        "case", "case__identifier", "kind", Length("text")
    ):
        kinds[case_id].add(kind)
        lengths[case_id] += length
        pks[case_id] = pk
    by_length = sorted(lengths, key=lambda case_id: (lengths[case_id], case_id))
    strata = {}
    for rank, case_id in enumerate(by_length):
        third = LENGTHS[rank * len(LENGTHS) // len(by_length)]
        strata[case_id] = f"{' + '.join(sorted(kinds[case_id]))}, {third}"
    return strata, pks
