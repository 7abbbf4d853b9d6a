"""A reviewer's work on one case."""

from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Count, Q, Sum
from django.utils import timezone

from reviewapp.access.models import User
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.reviews.answers import canonical_answer, storable
from reviewapp.reviews.dealing import deal_cases
from reviewapp.reviews.models import Assignment, Round, Seat, Verdict
from reviewapp.reviews.planting import reveal
from reviewapp.reviews.visibility import assignments_of, seats_of

# Long enough to read a case's reports through before the first verdict.
LONG_BREAK = timedelta(minutes=10)
_JUDGEMENT = ("agrees", "proposed", "cause", "comment", "draft", "draft_problem")


class Stale(Refused):
    """The verdict was changed from another page."""


class ReadOnly(Refused):
    """What the page would change has become final."""


def why_read_only(round_: Round, assignment: Assignment) -> str:
    """Empty while the reviewer can still work on the case."""
    if assignment.submitted_at:
        return "You have submitted this case, so its verdicts can no longer change."
    if not round_.takes_verdicts:
        return "The round has been closed, so its verdicts can no longer change."
    return ""


@transaction.atomic
def open_queue(*, actor: User, seat: Seat) -> None:
    """An erasure, or a decision on a carried value, can leave a round that certifies with more."""
    if seats_of(actor).filter(pk=seat.pk).exists():
        round_ = Round.objects.select_for_update(no_key=True).get(pk=seat.round_id)
        if round_.takes_verdicts:
            deal_cases(round_)


def open_case(*, actor: User, assignment: Assignment) -> None:
    """Start the case's clock. The time since it was last open was spent elsewhere."""
    assignments_of(actor).filter(
        pk=assignment.pk, submitted_at=None, seat__round__closed_at=None
    ).update(active_at=timezone.now())


@transaction.atomic
def draft_own_answer(*, actor: User, verdict: Verdict, answer: str, revision: int) -> None:
    """Keep an own answer as it is typed, until it is given, with why it could not be."""
    round_ = _begin(actor, verdict.assignment)
    verdict.refresh_from_db(fields=["own_answer", "draft", "draft_problem", "revision"])
    if not verdict.item.answer_first:
        raise Refused("This value does not ask for your own answer.")
    if verdict.own_answer:
        raise ReadOnly("You gave your own answers in another tab. Reload this page to go on.")
    draft, problem = storable(answer, "An answer"), ""
    try:
        canonical_answer(verdict.field, draft)
    except Refused as refusal:
        problem = str(refusal)
    if _revise(verdict, {"draft": draft, "draft_problem": problem}, revision):
        record(actor, "verdict.draft", round_.study_id, verdict=verdict.pk)


@transaction.atomic
def give_own_answer(*, actor: User, verdict: Verdict, answer: str) -> None:
    """The reviewer's answer to an answer-first item. It is final, since the value is then shown."""
    round_ = _begin(actor, verdict.assignment)
    if not verdict.item.answer_first:
        raise Refused("This value does not ask for your own answer.")
    field = verdict.field
    answer = canonical_answer(field, answer)
    if not answer:
        raise Refused(f"Give your own answer for {field.label}. It may be Not inferred.")
    verdict.refresh_from_db(fields=["own_answer"])
    if verdict.own_answer == answer:
        return  # a replayed request
    if verdict.own_answer:
        raise Stale(f"You have already answered {field.label}, and your first answer stands.")
    verdict.own_answer, verdict.draft, verdict.draft_problem = answer, "", ""
    verdict.save(update_fields=["own_answer", "draft", "draft_problem"])
    _note_work(verdict.assignment)
    record(actor, "verdict.answer", round_.study_id, verdict=verdict.pk)


@transaction.atomic
def save_verdict(
    *,
    actor: User,
    verdict: Verdict,
    agrees: bool | None,
    revision: int,
    proposed: str = "",
    cause: str = "",
    comment: str = "",
    keep_draft: bool = False,
) -> None:
    """`revision` is that of the verdict which the reviewer was looking at.

    None takes a verdict back. A proposed value, cause and comment are kept only with Disagree.
    With `keep_draft`, a proposed value that cannot be taken is kept as a draft and the rest is
    saved, where otherwise all would be refused.
    """
    round_ = _begin(actor, verdict.assignment)
    try:
        verdict.refresh_from_db(fields=[*_JUDGEMENT, "own_answer", "revision"])
    except Verdict.DoesNotExist:
        raise ReadOnly("This value was planted. Reload the page to see the real one.") from None
    if verdict.awaits_answer:
        raise Refused("Give your own answer first. Then you are shown the value to judge.")
    if agrees is not False:
        proposed = cause = comment = ""
    if cause and cause not in Verdict.Cause:
        raise Refused(f"A cause is one of {', '.join(Verdict.Cause.values)}.")
    draft = problem = ""
    try:
        proposed = _proposal(verdict, proposed)
    except Refused as refusal:
        if not keep_draft:
            raise
        proposed, draft, problem = "", storable(proposed, "An answer"), str(refusal)
    wanted = (agrees, proposed, cause, storable(comment, "A comment"), draft, problem)
    if _revise(verdict, dict(zip(_JUDGEMENT, wanted, strict=True)), revision):
        record(actor, "verdict.save", round_.study_id, verdict=verdict.pk)


@transaction.atomic
def put_aside(*, actor: User, assignment: Assignment) -> None:
    """Skip the case until the reviewer takes it up again. Its verdicts and drafts are kept."""
    round_ = _begin(actor, assignment)
    _note_work(assignment, putting_aside=True)
    if round_.certifies:
        deal_cases(round_)
    record(actor, "case.put_aside", round_.study_id, assignment=assignment.pk)


@transaction.atomic
def submit_case(*, actor: User, assignment: Assignment, revisions: int | None = None) -> bool:
    """False if it held planted values. They are then revealed, and the real ones await verdicts.

    `revisions` is the sum of those of the verdicts which the reviewer was looking at.
    """
    round_ = _begin(actor, assignment)
    now = assignment.verdicts.aggregate(
        blank=Count("pk", filter=Q(agrees=None)), revisions=Sum("revision", default=0)
    )
    if revisions not in (None, now["revisions"]):
        raise Stale("This case was changed in another tab. Check its verdicts, then submit it.")
    if now["blank"]:
        raise Refused(f"Every value needs a verdict first: {now['blank']} to go.")
    if unfinished := assignment.verdicts.exclude(draft="").first():
        label = unfinished.field.label
        raise Refused(f"Change or clear the right value of {label}. {unfinished.draft_problem}")
    _note_work(assignment)
    if round_.planted_share and reveal(assignment.plants.all()):
        record(actor, "case.reveal", round_.study_id, assignment=assignment.pk)
        return False
    assignment.submitted_at = assignment.active_at
    assignment.save(update_fields=["submitted_at"])
    if round_.certifies:
        deal_cases(round_)
    record(actor, "case.submit", round_.study_id, assignment=assignment.pk)
    return True


def _begin(actor: User, assignment: Assignment) -> Round:
    """Check that the case is the actor's to change, and bring `assignment` up to date."""
    # The lock keeps a verdict from slipping in while the round closes or the case is submitted.
    round_ = Round.objects.select_for_update(no_key=True).get(pk=assignment.seat.round_id)
    try:
        assignment.refresh_from_db(
            fields=["seconds", "active_at", "submitted_at"], from_queryset=assignments_of(actor)
        )
    except Assignment.DoesNotExist:
        raise PermissionDenied("That case is not in your queue.") from None
    if why := why_read_only(round_, assignment):
        raise ReadOnly(why)
    return round_


def _revise(verdict: Verdict, wanted: dict[str, object], revision: int) -> bool:
    """False if nothing changes, as when a request is replayed."""
    if all(getattr(verdict, name) == value for name, value in wanted.items()):
        return False
    if verdict.revision != revision:
        raise Stale("This was changed in another tab.")
    for name, value in wanted.items():
        setattr(verdict, name, value)
    verdict.revision, verdict.saved_at = revision + 1, timezone.now()
    verdict.save(update_fields=[*wanted, "revision", "saved_at"])
    _note_work(verdict.assignment)
    return True


def _note_work(assignment: Assignment, *, putting_aside: bool = False) -> None:
    now = timezone.now()
    if assignment.active_at and timedelta(0) < (gap := now - assignment.active_at) <= LONG_BREAK:
        assignment.seconds += gap.total_seconds()
    assignment.active_at, assignment.is_put_aside = now, putting_aside
    assignment.save(update_fields=["seconds", "active_at", "is_put_aside"])


def _proposal(verdict: Verdict, typed: str) -> str:
    proposed = typed and canonical_answer(verdict.field, typed)
    if proposed and proposed == _shown(verdict):
        raise Refused("That is the value shown. Give the one that you think right, or none.")
    return proposed


def _shown(verdict: Verdict) -> str:
    plant = verdict.assignment.plants.filter(item=verdict.item_id, is_revealed=False).first()
    return plant.answer if plant else verdict.item.shown.answer
