"""Freezing a dataset into a numbered, hashed version. docs/exporting.md specifies the hash."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from reviewapp.access.actors import Actor
from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.models import FrozenCase, Version
from reviewapp.datasets.snapshots import Current, Frozen, Record
from reviewapp.errors import Refused
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.progress import progress_of
from reviewapp.studies.long_writes import (
    Overtaken,
    begin_writing,
    create_in_batches,
    long_write,
    publish,
)
from reviewapp.studies.models import Case, Study

_PREFACE = "ChartQuorum dataset 1"
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Freezing(NamedTuple):
    version: Version
    is_new: bool


@long_write
def freeze_dataset(*, actor: Actor, study: Study) -> Freezing:
    """The next version, or the latest if it has the same values, sources and certificates."""
    require_off_panel(actor, Permission.MANAGE, study)
    shadow = begin_writing(study)
    dataset = Dataset.current(study)
    state = dataset.state
    _refuse_if_unready(dataset)
    version, cases = _packed(dataset)
    latest = study.dataset_versions.first()
    if latest and _is_repeated(latest, version, dataset):
        _repin(actor, latest, version.pinned)
        return Freezing(latest, is_new=False)
    version.study, version.number = shadow, latest.number + 1 if latest else 1
    version.frozen_by = actor if isinstance(actor, User) else None
    version.save()
    # A worker overtakes no long write. It can still finish a case of a run that was just paused.
    if dataset.state != state:
        raise Overtaken
    frozen = (FrozenCase(version_id=version.pk, case_id=case, packed=text) for case, text in cases)
    create_in_batches(FrozenCase, frozen)
    publish(version)
    record(actor, "dataset.freeze", study.pk, version=version.number)
    return Freezing(version, is_new=True)


def erase_from_versions(case: Case) -> None:
    """Part of an erasure. The versions that held the case are withdrawn."""
    frozen = FrozenCase.objects.filter(case=case)
    holding = Version.objects.filter(pk__in=frozen.values("version"), withdrawn_at=None)
    holding.update(withdrawn_at=timezone.now())
    frozen.delete()


def _refuse_if_unready(dataset: Dataset) -> None:
    if not dataset.fields:
        raise Refused("The dataset has no values to freeze yet. Start a run, or adopt one.")
    for share in dataset.runs:
        if progress_of(share.source).is_moving:
            raise Refused(
                f"“{share.source}” is still reading cases. Freeze the dataset once it has "
                "finished, or pause it first."
            )


def _is_repeated(latest: Version, version: Version, dataset: Dataset) -> bool:
    if latest.withdrawn_at or latest.digest != version.digest:
        return False
    if latest.certificates != version.certificates:
        return False
    return Frozen(latest).dataset.shares == dataset.shares


@transaction.atomic
def _repin(actor: Actor, version: Version, pinned: dict[str, Any]) -> None:
    """So that work which changed no value does not leave the version looking out of date."""
    if pinned != version.last_pinned:
        version.repinned = pinned
        version.save(update_fields=["repinned"])
        record(actor, "dataset.repin", version.study_id, version=version.number)


def _packed(dataset: Dataset) -> tuple[Version, list[tuple[int, str]]]:
    now = Current(dataset)
    version = Version(
        study=dataset.study,
        schema_version=dataset.schema_version,
        field_keys=[field.key for field in dataset.fields],
        pinned=dataset.pinned,
        notes=now.notes(),
        certificates=now.certificates().stored,
    )
    schema_hash = hashlib.sha256(dataset.schema_version.source.encode()).hexdigest()
    digest = hashlib.sha256(_line(_PREFACE, schema_hash))
    legend: dict[tuple[str, ...], int] = {}
    cases = []
    for case in now.records():
        digest.update(_line(case.case_id, *_hashed(case)))
        values: dict[str, tuple[str, int] | None] = dict.fromkeys(version.field_keys)
        for key, (content, *source) in case.entries.items():
            values[key] = content.stored, legend.setdefault((content.state, *source), len(legend))
        cases.append((case.case, _as_json(list(values.values()))))
    version.legend, version.digest = list(map(list, legend)), digest.hexdigest()
    return version, cases


def _hashed(case: Record) -> Iterator[list[str]]:
    """Without the givers' names, since an account can be renamed."""
    for key, (content, origin, part_origins, _) in case.entries.items():
        yield [key, content.answer, content.state, origin, part_origins]


def _line(*parts: object) -> bytes:
    return f"{_as_json(parts)}\n".encode()
