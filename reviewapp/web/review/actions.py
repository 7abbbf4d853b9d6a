"""What the review screen's script asks of the server. Every reply is JSON.

A refusal holds `problem`, in words for the reviewer, and `outcome`, which tells the script what
to do about it.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST, require_safe

from reviewapp.errors import Refused
from reviewapp.reviews import verdicts
from reviewapp.reviews.models import Assignment, Verdict
from reviewapp.reviews.visibility import assignments_of, seats_of, waiting_seats_of
from reviewapp.reviews.worklist import case_after
from reviewapp.web.pages import Request, View
from reviewapp.web.review.forms import DraftForm, SubmitForm, VerdictForm
from reviewapp.web.review.replies import cleaned, refuse
from reviewapp.web.review.screen import AGREES, all_stored, as_stored, rows_of


def action(view: Callable[..., JsonResponse]) -> View:
    @wraps(view)
    def guarded(request: Request, **ids: int) -> HttpResponseBase:
        try:
            return view(request, **ids)
        except Refused as refusal:
            return refuse(refusal)
        except Http404:
            if waiting_seats_of(request.user).exists():  # so the page keeps the work, and retries
                problem = "Your role waits for an administrator to confirm you. Ask one to."
                return JsonResponse({"outcome": "failed", "problem": problem}, status=409)
            problem = "This case is not in your queue. Your seat may have gone to someone else."
            return JsonResponse({"outcome": "gone", "problem": problem}, status=404)

    return guarded


@require_safe
@action
def stored(request: Request, assignment_id: int) -> JsonResponse:
    """How the case stands now, for a page that another may have overtaken."""
    assignment = _find(request, assignment_id)
    read_only = verdicts.why_read_only(assignment.seat.round, assignment)
    return JsonResponse({"outcome": "done", "read_only": read_only} | _now(assignment))


@require_POST
@action
def save(request: Request, verdict_id: int) -> JsonResponse:
    verdict = _find_verdict(request, verdict_id)
    posted = cleaned(VerdictForm(request.POST))
    agrees = AGREES[posted.pop("verdict")]
    return _store(request, verdict, verdicts.save_verdict, agrees=agrees, keep_draft=True, **posted)


@require_POST
@action
def draft(request: Request, verdict_id: int) -> JsonResponse:
    verdict = _find_verdict(request, verdict_id)
    return _store(request, verdict, verdicts.draft_own_answer, **cleaned(DraftForm(request.POST)))


@require_POST
@action
@transaction.atomic
def answer(request: Request, assignment_id: int) -> JsonResponse:
    """All of a case's own answers or none, so that any can be changed while one is unreadable."""
    assignment = _find(request, assignment_id)
    asked = assignment.verdicts.filter(item__answer_first=True).select_related("item__value")
    answered = [
        verdict for verdict in asked.order_by("pk") if verdict.item.value.field in request.POST
    ]
    if not answered:
        raise Refused("No answer was given to any of this case's questions.")
    for verdict in answered:
        key = verdict.item.value.field
        try:
            verdicts.give_own_answer(
                actor=request.user, verdict=verdict, answer=request.POST.get(key, "")
            )
        except Refused as refusal:
            transaction.set_rollback(True)
            return refuse(refusal, key=key)
    return JsonResponse({"outcome": "done", "next": reverse("review", args=[assignment.pk])})


@require_POST
@action
def submit(request: Request, assignment_id: int) -> JsonResponse:
    assignment = _find(request, assignment_id)
    posted = cleaned(SubmitForm(request.POST))
    try:
        is_submitted = verdicts.submit_case(actor=request.user, assignment=assignment, **posted)
    except verdicts.Stale as refusal:
        return refuse(refusal, **_now(assignment))
    if not is_submitted:
        told = ngettext(
            "This case had a planted value. Judge the real one, then submit.",
            "This case had %(count)d planted values. Judge the real ones, then submit.",
            count := assignment.plants.count(),
        )
        messages.warning(request, told % {"count": count})
        return JsonResponse({"outcome": "done", "next": reverse("review", args=[assignment.pk])})
    return _move_on(request, assignment, "submitted")


@require_POST
@action
def put_aside(request: Request, assignment_id: int) -> JsonResponse:
    assignment = _find(request, assignment_id)
    verdicts.put_aside(actor=request.user, assignment=assignment)
    return _move_on(request, assignment, "put aside")


def _find(request: Request, assignment_id: int) -> Assignment:
    mine = assignments_of(request.user).select_related(
        "seat__round__run__schema_version", "case__run_case__case"
    )
    return get_object_or_404(mine, pk=assignment_id)


def _find_verdict(request: Request, verdict_id: int) -> Verdict:
    """Without its field, which few saves need, and whose joins PostgreSQL is slow to plan."""
    mine = Verdict.objects.filter(assignment__seat__in=seats_of(request.user))
    return get_object_or_404(mine.select_related("assignment__seat", "item"), pk=verdict_id)


def _now(assignment: Assignment) -> dict[str, object]:
    """A page that shows fewer revealed values than this says must load itself again."""
    rows = rows_of(assignment, assignment.seat.round.run.schema)
    revealed = sum(row.revealed is not None for row in rows)
    return {"stored": all_stored(rows)} | ({"revealed": revealed} if revealed else {})


def _store(
    request: Request, verdict: Verdict, operation: Callable[..., None], **given: Any
) -> JsonResponse:
    try:
        operation(actor=request.user, verdict=verdict, **given)
    except Refused as refusal:
        return refuse(refusal, stored=as_stored(verdict))
    return JsonResponse({"outcome": "done", "stored": as_stored(verdict)})


def _move_on(request: Request, assignment: Assignment, done: str) -> JsonResponse:
    messages.success(request, f"Case {assignment.case.run_case.case} is {done}.")
    if following := case_after(assignment):
        url = reverse("review", args=[following.pk])
    else:
        url = reverse("queue", args=[assignment.seat_id])
    return JsonResponse({"outcome": "done", "next": url})
