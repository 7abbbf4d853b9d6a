"""Letting a run's or a reference's values into the dataset, and taking them out again."""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviewapp.access.actors import Actor
from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.datasets.dataset import Dataset, Share, own_keys
from reviewapp.errors import Refused
from reviewapp.references.answers import latest_references, refuse_if_withdrawn
from reviewapp.references.models import Reference, ReferenceAdoption
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.models import Run, RunAdoption
from reviewapp.runs.rules import reapply_rules, refuse_if_at_work
from reviewapp.studies.models import Study
from reviewapp.studies.operations import lock

Source = Run | Reference
Adoption = RunAdoption | ReferenceAdoption


def if_adopted(source: Source, fields: Sequence[str] = ()) -> Dataset:
    """The dataset as `adopt` would leave it."""
    dataset, keys = Dataset.current(source.study), _keys_to_adopt(source, fields)
    if isinstance(source, Run):
        return dataset.with_run(source, keys)
    return dataset.with_reference(source, keys)


def if_undone(adoption: Adoption) -> Dataset:
    return Dataset.current(adoption.source.study, without=adoption)


def adopt(*, actor: Actor, source: Source, fields: Sequence[str] = ()) -> Adoption:
    """All its fields, unless some are named by their keys in the study's present schema."""
    study = source.study
    require_off_panel(actor, Permission.MANAGE, study)
    keys = _keys_to_adopt(source, fields)
    with transaction.atomic():
        lock(study)
        adoption: Adoption = source.adoptions.create(field_keys=keys, made_by=_person(actor))
        record(actor, "dataset.adopt", study.pk, **_about(adoption))
    return adoption


@transaction.atomic
def undo_adoption(*, actor: Actor, adoption: Adoption) -> None:
    study = adoption.source.study
    require_off_panel(actor, Permission.MANAGE, study)
    lock(study)
    standing = type(adoption).objects.filter(pk=adoption.pk, undone_at=None)
    if not standing.update(undone_at=timezone.now(), undone_by=_person(actor)):
        raise Refused(f"“{adoption.source}” has already been taken out of the dataset.")
    adoption.refresh_from_db()
    record(actor, "dataset.undo_adoption", study.pk, **_about(adoption))


def apply_current_rules(*, actor: Actor, study: Study) -> None:
    """To each adopted run in turn, and from then on to the answers of every adopted reference."""
    require_off_panel(actor, Permission.MANAGE, study)
    as_published = rule_sets_of(Dataset.current(study))
    for run in as_published:
        refuse_if_at_work(run)
    for run in as_published:
        reapply_rules(actor=actor, run=run, as_published=as_published[run])
    with transaction.atomic():
        lock(study)
        ReferenceAdoption.objects.filter(reference__study=study).update(rules_follow=True)
        record(actor, "dataset.apply_rules", study.pk)


def rule_sets_of(dataset: Dataset) -> dict[Run, bool]:
    """Its runs that have rules, each with whether those are "as published"."""
    runs = (share.source for share in dataset.runs)
    return {run: run.rules.as_published for run in runs if run.rules}


def adoptions_of(study: Study) -> list[Adoption]:
    """Undone ones too, newest first."""
    runs = RunAdoption.objects.filter(run__study=study).select_related("run", "made_by")
    references = ReferenceAdoption.objects.filter(reference__study=study)
    every: list[Adoption] = [*runs, *references.select_related("reference", "made_by")]
    return sorted(every, key=lambda adoption: adoption.made_at, reverse=True)


def newer_runs(dataset: Dataset) -> QuerySet[Run]:
    """Those that are not in it, and are newer than all that give it some field of theirs.

    Samples do not count, nor does a run that was cancelled before it read anything.
    """
    schema, newest = dataset.schema, Counter[str]()
    for share in dataset.runs:
        newest |= Counter(dict.fromkeys(share.keys_in(schema), share.source.pk))
    runs = dataset.study.runs.without_tryouts().filter(has_fixed_cases=False).without_abandoned()
    others = runs.exclude(pk__in=[share.source.pk for share in dataset.runs])
    newer = [
        run.pk
        for run in others.select_related("schema_version").defer("plan")
        if any(run.pk > newest[key] for key in Share(run, run.field_keys).keys_in(schema))
    ]
    return runs.filter(pk__in=newer)


def unadopted_references(dataset: Dataset) -> QuerySet[Reference]:
    """The latest version of each set, unless the dataset has it."""
    adopted = [share.source.pk for share in dataset.references]
    return latest_references(dataset.study).filter(withdrawn_at=None).exclude(pk__in=adopted)


def _keys_to_adopt(source: Source, fields: Sequence[str]) -> list[str]:
    if isinstance(source, Reference):
        refuse_if_withdrawn(source)
    elif source.is_tryout:
        raise Refused("A try-out used a schema that is not published. Start a run instead.")
    schema = source.study.schema_version.schema
    for key in fields:
        if not own_keys(source, schema, [key]):
            raise Refused(f"“{source}” gives no field {key} of the study's present schema.")
    if not own_keys(source, schema, schema.by_key):
        raise Refused(f"“{source}” gives no field of the study's present schema.")
    return own_keys(source, schema, fields) if fields else list(source.field_keys)


def _person(actor: Actor) -> User | None:
    return actor if isinstance(actor, User) else None


def _about(adoption: Adoption) -> dict[str, int]:
    kind = "run" if isinstance(adoption, RunAdoption) else "reference"
    return {kind: adoption.source.pk, "fields": len(adoption.field_keys)}
