"""A checker's queue, and one case of it on the review screen, whose script it answers."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, NamedTuple

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from extraction.fields import Field
from reviewapp.access.roles import Permission
from reviewapp.checking import checks
from reviewapp.checking.models import Allotment, Check
from reviewapp.checking.weights import in_words
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.lines import Line
from reviewapp.errors import Refused
from reviewapp.studies.models import Study
from reviewapp.web.datasets.case import landmark_of, pane_for, send_notes
from reviewapp.web.pages import Request, View, page_of, post_only, shows, study_page
from reviewapp.web.reading import PARAMETER
from reviewapp.web.review.forms import SubmitForm, VerdictForm
from reviewapp.web.review.replies import cleaned, refuse
from reviewapp.web.review.screen import AGREES
from reviewapp.web.templatetags.answers import answer_in_words

_GONE = "This case is no longer in your queue. It may have gone to someone else."


class Row(NamedTuple):
    check: Check
    line: Line

    @property
    def field(self) -> Field:
        return self.line.field

    @property
    def doubts(self) -> list[str]:
        return in_words(self.check.signs)


@study_page(Permission.EDIT)
def queue(request: Request, study: Study) -> HttpResponse:
    waiting = checks.waiting_for(request.user, study)
    listed = waiting.select_related("case").annotate(
        values=Count("checks"), judged=Count("checks__agrees")
    )
    context = _standing(request, study) | {
        "page": page_of(request, listed),
        "next": waiting.first(),
    }
    return TemplateResponse(request, "checking/queue.html", context)


@study_page(Permission.EDIT)
def case(request: Request, study: Study, allotment_id: int) -> HttpResponse:
    if not (allotment := request.user.allotments.filter(study=study, pk=allotment_id).first()):
        messages.warning(request, _GONE)
        return redirect("checking_queue", study.pk)
    if allotment.submitted_at:
        messages.info(request, checks.SUBMITTED)
        return redirect("dataset_case", study.pk, allotment.case_id)
    if PARAMETER in request.GET:  # which must not bring what is asked up to date, unseen
        return send_notes(request, Dataset.current(study), allotment.case)
    rows = [Row(*asked) for asked in checks.open_checks(actor=request.user, allotment=allotment)]
    if not rows:
        return redirect(_next_address(request, study))
    pane = pane_for(Dataset.current(study), allotment.case, [line for _, line in rows])
    landmark = landmark_of(study, allotment.case, pane.reports.defer("text"))
    shows(request, study, [allotment.case_id])
    context = _standing(request, study) | pane.context()
    context |= {
        "allotment": allotment,
        "case": allotment.case,
        "rows": rows,
        "stored": _all_stored(row.check for row in rows),
        "landmark": landmark,
        "guidance": study.schema_version.schema.guidance,
    }
    return TemplateResponse(request, "checking/case.html", context)


def action(view: Callable[..., JsonResponse]) -> View:
    """Every reply is JSON, with an `outcome` for the script and any `problem` in words."""

    @study_page(Permission.EDIT)
    def refusing(request: Request, study: Study, **ids: int) -> JsonResponse:
        try:
            return view(request, study, **ids)
        except Refused as refusal:
            return refuse(refusal)

    @wraps(view)
    def guarded(request: Request, study_id: int, **ids: int) -> HttpResponseBase:
        try:
            return refusing(request, study_id, **ids)
        except PermissionDenied as denial:
            problem, status = str(denial), 403
        except Http404:
            problem, status = _GONE, 404
        return JsonResponse({"outcome": "gone", "problem": problem}, status=status)

    return guarded


@action
def stored(request: Request, study: Study, allotment_id: int) -> JsonResponse:
    allotment = _find(request, study, allotment_id)
    read_only = checks.SUBMITTED if allotment.submitted_at else ""
    now = _all_stored(allotment.checks.all())
    return JsonResponse({"outcome": "done", "stored": now, "read_only": read_only})


@post_only
@action
def save(request: Request, study: Study, check_id: int) -> JsonResponse:
    mine = Check.objects.filter(allotment__study=study, allotment__checker=request.user)
    check, given = get_object_or_404(mine, pk=check_id), cleaned(VerdictForm(request.POST))
    typed = {name: given[name] for name in ("revision", "proposed", "comment")}
    try:
        checks.save_check(actor=request.user, check=check, agrees=AGREES[given["verdict"]], **typed)
    except Refused as refusal:
        return refuse(refusal, stored=_as_stored(check))
    return JsonResponse({"outcome": "done", "stored": _as_stored(check)})


@post_only
@action
def submit(request: Request, study: Study, allotment_id: int) -> JsonResponse:
    allotment, given = _find(request, study, allotment_id), cleaned(SubmitForm(request.POST))
    try:
        checks.submit_checks(actor=request.user, allotment=allotment, **given)
    except Refused as refusal:
        return refuse(refusal, stored=_all_stored(allotment.checks.all()))
    messages.success(request, f"Case {allotment.case} is submitted.")
    return JsonResponse({"outcome": "done", "next": _next_address(request, study)})


@post_only
@action
def put_aside(request: Request, study: Study, allotment_id: int) -> JsonResponse:
    allotment = _find(request, study, allotment_id)
    checks.put_aside(actor=request.user, allotment=allotment)
    messages.success(request, f"Case {allotment.case} is put aside.")
    return JsonResponse({"outcome": "done", "next": _next_address(request, study)})


def _find(request: Request, study: Study, allotment_id: int) -> Allotment:
    return get_object_or_404(request.user.allotments, study=study, pk=allotment_id)


def _standing(request: Request, study: Study) -> dict[str, Any]:
    mine = request.user.allotments.filter(study=study)
    return mine.aggregate(total=Count("pk"), submitted=Count("submitted_at"))


def _next_address(request: Request, study: Study) -> str:
    if following := checks.waiting_for(request.user, study).filter(is_put_aside=False).first():
        return reverse("check_case", args=[study.pk, following.pk])
    return reverse("checking_queue", args=[study.pk])


def _as_stored(check: Check) -> dict[str, str | int]:
    answer = problem = ""
    try:
        answer = checks.right_value(check)
    except Refused as refusal:
        problem = str(refusal)
    return {
        "revision": check.revision,
        "verdict": next(word for word, agrees in AGREES.items() if agrees is check.agrees),
        "proposed": answer or check.proposed,
        "cause": "",
        "comment": check.comment,
        "echo": answer and answer_in_words(answer, check.field),
        "problem": problem,
    }


def _all_stored(listed: Iterable[Check]) -> dict[str, dict[str, str | int]]:
    return {check.key: _as_stored(check) for check in listed}
