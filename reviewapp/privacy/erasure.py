"""Erasing a patient: the one exception to the rule that stored things do not change."""

import logging

from django.db import OperationalError, connection, transaction
from django.db.models import Q
from django.utils import timezone

from reviewapp.access.actors import SYSTEM, Actor
from reviewapp.access.roles import Permission
from reviewapp.analyses.models import Analysis
from reviewapp.audit.log import record_reading
from reviewapp.cohorts.models import Remark
from reviewapp.errors import Refused
from reviewapp.experiments.splits import digest_of
from reviewapp.privacy.ledger import remember, remembered
from reviewapp.references.models import Answer, Reference
from reviewapp.references.versions import add_version
from reviewapp.reviews.models import SampledCase
from reviewapp.studies.cases import fingerprint
from reviewapp.studies.models import Case, Erasure, Upload
from reviewapp.studies.operations import lock
from reviewapp.studies.permissions import require

OUTDATED = "A case that this used has since been erased. Compute it again before you report it."

logger = logging.getLogger(__name__)


def erase_case(*, actor: Actor, case: Case) -> None:
    study = case.study
    require(actor, Permission.MANAGE, study)
    mark = fingerprint(study.name, case.identifier)
    # First, so that an erasure which is cut short is finished at the next start.
    remember({mark})
    with transaction.atomic():
        lock(study)
        if not study.cases.filter(pk=case.pk).exists():
            return
        references, analyses = _from_references(case), _from_analyses(case)
        _from_the_rest(case)
        Erasure.objects.update_or_create(fingerprint=mark, defaults={"case_id": case.pk})
        record_reading(
            actor, "case.erase", study.pk, [case.pk], references=references, analyses=analyses
        )
        case.delete()
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:  # the journal still holds the old pages
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def erase_again() -> int:
    """Every case that the ledger names and the database still has. Each command begins with it."""
    marks = remembered()
    owed = marks and marks - set(Erasure.objects.values_list("fingerprint", flat=True))
    if not owed:
        return 0
    try:
        return _erase_all(owed)
    except (OSError, OperationalError):  # a full disk or a locked database, which say so
        raise
    except Exception:
        logger.exception("An erasure that is owed failed")
        raise Refused(
            "An erasure that is owed could not be finished, so nothing else was done. "
            "ChartQuorum itself failed, and its log says where."
        ) from None


def _erase_all(owed: set[str]) -> int:
    cases = Case.objects.values_list("pk", "study__name", "identifier")
    found = [pk for pk, study, case_id in cases if fingerprint(study, case_id) in owed]
    for case in Case.objects.filter(pk__in=found):
        erase_case(actor=SYSTEM, case=case)
    # A backup can be from when the case was still only an upload, or a row that was set aside.
    Upload.objects.all().delete()
    for pk, study, case_id in Remark.objects.values_list("pk", "table__study__name", "identifier"):
        if fingerprint(study, case_id) in owed:
            Remark.objects.filter(pk=pk).delete()
    Erasure.objects.bulk_create((Erasure(fingerprint=each) for each in owed), ignore_conflicts=True)
    return len(found)


def _from_references(case: Case) -> int:
    """Versions that held it are withdrawn, and each set goes on in a new one."""
    holding = list(case.study.references.filter(answers__case=case).distinct())
    Answer.objects.filter(reference__in=holding, case=case).delete()
    Reference.objects.filter(pk__in=[each.pk for each in holding]).update(
        withdrawn_at=timezone.now()
    )
    latest = [each for each in holding if each == case.study.references.filter(name=each.name)[0]]
    for old in latest:
        if answers := list(old.answers.select_related("case")):
            for answer in answers:
                answer.pk = None
            kept = ("study", "name", "kind", "schema_version", "round", "is_copy", "origin")
            new = add_version(Reference(**{name: getattr(old, name) for name in kept}), answers)
            old.benchmarks.update(reference=new)
    return len(holding)


def _from_analyses(case: Case) -> int:
    """Their rows on the case go. Their totals stay, marked, and are never taken as current."""
    analyses = case.study.analyses
    analyses.filter(stage=Analysis.Stage.COMPUTING).update(claim=None, lease_until=None)
    used = [pk for pk, cases in analyses.values_list("pk", "cases").iterator() if case.pk in cases]
    for analysis in analyses.filter(pk__in=used):
        for table in analysis.tables.all():
            if "case" in table.columns:
                at = table.columns.index("case")
                table.rows = [row for row in table.rows if row[at] != case.pk]
                table.save(update_fields=["rows"])
        analysis.cases.remove(case.pk)
        analysis.notes = list(dict.fromkeys([OUTDATED, *analysis.notes]))
        analysis.digest, analysis.is_outdated = f"outdated {analysis.pk}", True
        analysis.save(update_fields=["cases", "notes", "digest", "is_outdated"])
    return len(used)


def _from_the_rest(case: Case) -> None:
    study = case.study
    SampledCase.objects.filter(run_case__case=case).delete()
    for split in case.splits.all():
        split.digest = digest_of(
            split.cases.exclude(pk=case.pk).values_list("identifier", flat=True)
        )
        split.save(update_fields=["digest"])
    named = Q(identifier=case.identifier) | Q(text__endswith=f"is it {case.identifier}?")
    Remark.objects.filter(named, table__study=study).delete()
    # Neither says which cases it came from.
    study.uploads.all().delete()
    study.embeddings.all().delete()
