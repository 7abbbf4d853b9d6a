"""Erasing a patient: the one exception to the rule that stored things do not change."""

import logging

from django.db import OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviewapp.access.actors import SYSTEM, Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record_reading
from reviewapp.cohorts.models import Remark
from reviewapp.datasets.freezing import erase_from_versions
from reviewapp.errors import Refused
from reviewapp.experiments.splits import digest_of
from reviewapp.imports.discarding import discard_uploads
from reviewapp.privacy import copies, traces
from reviewapp.privacy.finishing import finish_now, finish_unless_busy
from reviewapp.privacy.ledger import remember, remembered
from reviewapp.privacy.results import empty_results
from reviewapp.references.models import Answer, Reference, ReferenceAdoption
from reviewapp.references.versions import add_version
from reviewapp.reviews.models import SampledCase
from reviewapp.studies.cases import fingerprint
from reviewapp.studies.long_writes import (
    abandon_all,
    begin_writing,
    long_write,
    publish,
)
from reviewapp.studies.models import Case, Erasure, Report, Study, Upload
from reviewapp.studies.permissions import require

logger = logging.getLogger(__name__)


def erase_case(*, actor: Actor, case: Case) -> None:
    require(actor, Permission.MANAGE, case.study)
    # First, so that an erasure which is cut short is finished at the next start.
    remember({fingerprint(case.study.name, case.identifier), *copies.marks_of_misfiled(case)})
    discard_uploads(case.study.uploads.all())  # so that the last step finds few
    _erase(actor, case)
    finish_unless_busy(actor)


def erase_by_id(*, actor: Actor, study: Study, identifier: str) -> None:
    """The id may also be one whose rows were all set aside, or one that is erased already."""
    require(actor, Permission.MANAGE, study)
    remarks = Remark.objects.filter(table__study=study).exclude(identifier="")
    if Erasure.objects.filter(fingerprint=fingerprint(study.name, identifier)).exists():
        finish_now(actor=actor, study=study)
    elif study.cases.filter(identifier=identifier) or remarks.filter(identifier=identifier):
        erase_case(actor=actor, case=study.cases.get_or_create(identifier=identifier)[0])
    else:
        raise Refused("The study has no case with that id.")


def erase_again() -> int:
    """Every case that the ledger names and the database still has. Each command begins with it."""
    marks = remembered()
    owed = marks and marks - set(Erasure.objects.values_list("fingerprint", flat=True))
    if not owed:
        return 0
    try:
        erased = _erase_all(owed)
    except (OSError, OperationalError):  # a full disk or a locked database, which say so
        raise
    except Exception:
        logger.exception("An erasure that is owed failed")
        raise Refused(
            "An erasure that is owed could not be finished, so nothing else was done. "
            "ChartQuorum itself failed, and its log says where."
        ) from None
    finish_unless_busy(SYSTEM)
    return erased


def _erase_all(owed: set[str]) -> int:
    abandon_all()
    cases = Case.objects.values_list("pk", "study__name", "identifier")
    found = [pk for pk, study, case_id in cases if fingerprint(study, case_id) in owed]
    for case in Case.objects.filter(pk__in=found):
        _erase(SYSTEM, case)
    _erase_reports(copies.marked(owed))
    # A backup can be from when the case was still only an upload, or a row that was set aside.
    Upload.objects.all().delete()
    for study in Study.objects.all():
        remarks = Remark.objects.filter(table__study=study)
        named = set(remarks.values_list("identifier", flat=True))
        traces.from_remarks(
            study, [name for name in named if fingerprint(study.name, name) in owed]
        )
    Erasure.objects.bulk_create((Erasure(fingerprint=mark) for mark in owed), ignore_conflicts=True)
    return len(found)


@long_write
def _erase(actor: Actor, case: Case) -> None:
    study = case.study
    begin_writing(study)
    if not study.cases.filter(pk=case.pk).exists():
        return
    answers = Answer.objects.filter(case=case)
    successors = _successors(study, answers)
    misfiled = [Erasure(fingerprint=mark) for mark in copies.marks_of_misfiled(case)]
    elsewhere = list(case.copies_elsewhere.values_list("pk", flat=True))
    publish(*successors.values())
    traces.from_made_variables(case)
    analyses = empty_results(case, traces.from_filters(case))
    traces.from_status_codes(case)  # while the remarks still say which files had the case
    traces.from_remarks(study, [case.identifier])
    traces.from_strata(case)
    traces.from_rewrites(case)
    traces.from_shelf(study)
    erase_from_versions(case)
    references = _from_references(study, answers, successors)
    Erasure.objects.bulk_create(misfiled, ignore_conflicts=True)
    _erase_reports(Report.objects.filter(pk__in=elsewhere))
    _from_the_rest(case)
    mark = fingerprint(study.name, case.identifier)
    Erasure(fingerprint=mark, case_id=case.pk, study=study).save()
    record_reading(
        actor, "case.erase", study.pk, [case.pk], references=references, analyses=analyses
    )
    case.delete()


@transaction.atomic
def _erase_reports(reports: QuerySet[Report]) -> None:
    """From cases that stay, with all that was made by reading them."""
    erased = list(reports.values_list("pk", flat=True))
    readings = copies.readings_of(erased)
    for case in Case.objects.filter(pk__in=readings.values("case")):
        empty_results(case, [])
        traces.from_rewrites(case)
        erase_from_versions(case)
        sampled = SampledCase.objects.filter(run_case__in=readings.filter(case=case))
        reviewed = Answer.objects.filter(case=case, reference__round__in=sampled.values("round"))
        _from_references(case.study, reviewed, _successors(case.study, reviewed))
        sampled.delete()
        case.allotments.all().delete()  # each check holds the value that it showed
        case.study.embeddings.all().delete()
        traces.from_shelf(case.study)
    for case in Case.objects.filter(edits__report__in=erased).distinct():
        erase_from_versions(case)
    readings.delete()
    Report.objects.filter(pk__in=erased).delete()


def _successors(study: Study, erased: QuerySet[Answer]) -> dict[int, Reference]:
    """A version without those answers for each set that needs one, by the version it follows."""
    holding = study.references.filter(pk__in=erased.values("reference"))
    successors = {}
    for name in sorted({version.name for version in holding}):
        latest = study.references.filter(name=name).latest("version")
        if not (latest.withdrawn_at or latest in holding):
            continue
        if answers := list(latest.answers.exclude(pk__in=erased.values("pk"))):
            source = ("kind", "schema_version", "round", "is_copy", "drawn_up_to", "origin")
            kept = {key: getattr(latest, key) for key in ("study", "name", *source)}
            successors[latest.pk] = add_version(Reference(**kept), answers)
    return successors


def _from_references(
    study: Study, erased: QuerySet[Answer], successors: dict[int, Reference]
) -> int:
    """Versions that held them are withdrawn. Each set, and its benchmarks, go on in the latest."""
    references = study.references
    holding = list(references.filter(pk__in=erased.values("reference")))
    erased.delete()
    standing = references.filter(pk__in=[version.pk for version in holding], withdrawn_at=None)
    standing.update(withdrawn_at=timezone.now())
    for earlier, successor in successors.items():
        ReferenceAdoption.objects.filter(reference=earlier).update(reference=successor)
    for name in {version.name for version in holding}:
        latest = references.filter(name=name).latest("version")
        benchmarks = study.benchmarks.filter(reference__name=name)
        benchmarks.exclude(reference__withdrawn_at=None).update(reference=latest)
    return len(holding)


def _from_the_rest(case: Case) -> None:
    study = case.study
    SampledCase.objects.filter(run_case__case=case).delete()
    for split in case.splits.all():
        split.digest = digest_of(
            split.cases.exclude(pk=case.pk).values_list("identifier", flat=True)
        )
        split.save(update_fields=["digest"])
    # Neither says which cases it came from.
    study.uploads.all().delete()
    study.embeddings.all().delete()
