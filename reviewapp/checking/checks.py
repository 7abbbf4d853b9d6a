"""One person's work on one case of their checking queue."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from extraction.schema.lineage import counterparts
from extraction.values import State
from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.checking.findings import still_as_shown
from reviewapp.checking.models import Allotment, Check
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import current_reports, edit_value
from reviewapp.datasets.lines import Line, lines_of
from reviewapp.errors import Refused
from reviewapp.reviews.answers import canonical_answer, storable
from reviewapp.reviews.verdicts import ReadOnly, Stale
from reviewapp.reviews.visibility import is_blinded, require_off_panel
from reviewapp.studies.models import Study
from reviewapp.studies.operations import lock
from reviewapp.studies.permissions import permissions_of, studies_of

SUBMITTED = "You have submitted this case. A value can still be changed on its page in the dataset."
OVERTAKEN = "A value, a report or a field of this case has changed. Reload the page to go on."
CORRECTED, CONFIRMED = "Corrected in the checking queue.", "Confirmed in the checking queue."


def waiting_for(user: User, study: Study) -> QuerySet[Allotment]:
    """The riskiest first, and those that were put aside last."""
    return user.allotments.filter(study=study, submitted_at=None).order_by("is_put_aside", "pk")


def checks_owed_by(user: User, within: Study | None = None) -> list[tuple[Study, int]]:
    """The studies in which they can check cases now, each with how many wait."""
    waiting = user.allotments.filter(submitted_at=None).order_by().values_list("study")
    counts = dict((waiting.filter(study=within) if within else waiting).annotate(Count("pk")))
    return [
        (study, counts[study.pk])
        for study in (studies_of(user).filter(pk__in=counts) if counts else ())
        if Permission.EDIT in permissions_of(user, study) and not is_blinded(user, study)
    ]


@transaction.atomic
def open_checks(*, actor: User, allotment: Allotment) -> list[tuple[Check, Line]]:
    """Brings what is asked up to date. With nothing left to ask, the case leaves the queue.

    What was said of a value that has changed is forgotten. One that people have given since, or
    that has gone, is no longer asked.
    """
    dataset = _begin(actor, allotment)
    lines = {line.field.key: line for line in lines_of(dataset, allotment.case)}
    standing = _standing(dataset, allotment, lines)
    asked = {}
    for check in allotment.checks.all():
        counterpart = counterparts(check.schema_version.schema, dataset.schema).get(check.key)
        line = counterpart and lines[counterpart.field.key]
        if not (line and line.held) or (line.held.origin.is_settled and not line.marks):
            check.delete()
            continue
        if check not in standing:
            check.schema_version, check.key = dataset.schema_version, line.field.key
            check.state, check.text = line.held.content.state, line.held.content.stored
            check.reports = current_reports(dataset.study, [allotment.case_id]).get(
                allotment.case_id, []
            )
            check.agrees, check.proposed, check.comment = None, "", ""
            check.revision += 1
            check.save()
        asked[line.field.key] = check
    if not asked:
        allotment.delete()
    return [(asked[key], line) for key, line in lines.items() if key in asked]


@transaction.atomic
def save_check(
    *,
    actor: User,
    check: Check,
    agrees: bool | None,
    revision: int,
    proposed: str = "",
    comment: str = "",
) -> None:
    """`revision` is the one that they were looking at. A right value is kept as it is typed."""
    require_off_panel(actor, Permission.EDIT, check.allotment.study)
    _lock(Check.objects.filter(pk=check.pk))  # and not the study, which a long write can hold
    _require_waiting(actor, check.allotment)
    try:
        check.refresh_from_db()
    except Check.DoesNotExist:
        raise ReadOnly(OVERTAKEN) from None
    if agrees is not False:
        proposed = comment = ""
    wanted = agrees, storable(proposed, "An answer"), storable(comment, "A comment")
    if wanted == (check.agrees, check.proposed, check.comment):
        return  # a replayed request
    if check.revision != revision:
        raise Stale("This was changed in another tab.")
    check.agrees, check.proposed, check.comment = wanted
    check.revision += 1
    check.save()
    record(actor, "check.save", check.allotment.study_id, check=check.pk)


@transaction.atomic
def put_aside(*, actor: User, allotment: Allotment) -> None:
    _begin(actor, allotment)
    allotment.is_put_aside = True
    allotment.save(update_fields=["is_put_aside"])
    record(actor, "case.put_aside", allotment.study_id, allotment=allotment.pk)


@transaction.atomic
def submit_checks(*, actor: User, allotment: Allotment, revisions: int | None = None) -> None:
    """Each Agree confirms its value, and each Disagree edits it: all of them or none.

    `revisions` is the sum of those of the checks which they were looking at.
    """
    dataset = _begin(actor, allotment)
    lines = {line.field.key: line for line in lines_of(dataset, allotment.case)}
    checks, standing = list(allotment.checks.all()), _standing(dataset, allotment, lines)
    if len(standing) < len(checks):
        raise ReadOnly(OVERTAKEN)
    if revisions not in (None, sum(check.revision for check in checks)):
        raise Stale("This case was changed in another tab. Check its values, then submit it.")
    if blank := sum(check.agrees is None for check in checks):
        raise Refused(f"Every value needs a verdict first: {blank} to go.")
    for check, line in standing.items():
        if answer := _answer_to_store(check, line):
            reason = check.comment or (CONFIRMED if check.agrees else CORRECTED)
            check.edit = edit_value(
                actor=actor,
                case=allotment.case,
                key=check.key,
                answer=answer,
                reason=reason,
                stamp=None,
            )
            check.save(update_fields=["edit"])
    allotment.submitted_at = timezone.now()
    allotment.save(update_fields=["submitted_at"])
    record(actor, "checks.submit", allotment.study_id, allotment=allotment.pk)


def right_value(check: Check) -> str:
    """What was typed, as it would be stored."""
    answer = canonical_answer(check.field, check.proposed)
    if answer and answer == check.content.answer:
        raise Refused("That is the value shown. Give the one that you think right, or agree.")
    return answer


def _answer_to_store(check: Check, line: Line) -> str:
    """Nothing for an extracted value that is confirmed, which stays its run's."""
    label = line.field.label
    if not check.agrees:
        if answer := right_value(check):
            return answer
        raise Refused(f"Give the right value of {label}, which may be Not inferred.")
    if check.content.state is State.FAILED:
        raise Refused(f"{label} has no value to agree with. Disagree, and give the right one.")
    # What people gave is marked as needing another look until an edit confirms it.
    return check.content.answer if line.held and line.held.origin.is_settled else ""


def _standing(dataset: Dataset, allotment: Allotment, lines: dict[str, Line]) -> dict[Check, Line]:
    """The checks whose field, value and reports are still what the screen shows."""
    return {
        check: line
        for check, (_, key), content in still_as_shown(dataset, allotment.checks.all())
        if (line := lines[key]).held and (check.field, content) == (line.field, line.held.content)
    }


def _begin(actor: User, allotment: Allotment) -> Dataset:
    require_off_panel(actor, Permission.EDIT, allotment.study)
    lock(allotment.study, overtakes=False)
    _lock(allotment.checks.all())
    _require_waiting(actor, allotment)
    return Dataset.current(allotment.study)


def _lock(checks: QuerySet[Check]) -> None:
    list(checks.select_for_update(no_key=True).values_list("pk"))


def _require_waiting(actor: User, allotment: Allotment) -> None:
    try:
        allotment.refresh_from_db(fields=["submitted_at"], from_queryset=actor.allotments.all())
    except Allotment.DoesNotExist:
        raise PermissionDenied("That case is not in your queue.") from None
    if allotment.submitted_at:
        raise ReadOnly(SUBMITTED)
