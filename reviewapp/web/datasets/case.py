"""One case's reports beside its current values, and the changes that its script asks for."""

import datetime
import hashlib
from collections.abc import Iterable, Sequence
from functools import wraps
from typing import Any, NamedTuple

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import Stale, edit_value, history_of, undo_edit
from reviewapp.datasets.lines import Line, lines_of
from reviewapp.datasets.models import Edit
from reviewapp.datasets.timeline import read_timeline
from reviewapp.errors import Refused
from reviewapp.studies.landmark import is_late
from reviewapp.studies.models import Case, Report, Study
from reviewapp.web.datasets.forms import PassageForm
from reviewapp.web.pages import Request, View, frame, post_only, shows, study_page
from reviewapp.web.reading import PARAMETER, ReadingPane


class Row(NamedTuple):
    line: Line
    history: Sequence[Edit]
    has_lost_evidence: bool  # it is in a report that no longer counts

    @property
    def rest(self) -> str:
        """Stands for all that it shows besides the value, which has its stamp."""
        line = self.line
        parts = (
            line.reason,
            line.flags,
            [edit.pk for edit in self.history],
            self.has_lost_evidence,
        )
        return hashlib.sha256(repr((parts, line.result and line.result.pk)).encode()).hexdigest()[
            :8
        ]


@study_page(Permission.BROWSE)
def case(request: Request, study: Study, case_id: int) -> HttpResponse:
    case, dataset = get_object_or_404(study.cases, pk=case_id), Dataset.current(study)
    if PARAMETER in request.GET:
        return send_notes(request, dataset, case)
    ordered = dataset.cases.order_by("identifier")
    context = _panes(request, dataset, case) | {
        "is_in_dataset": ordered.filter(pk=case.pk).exists(),
        "previous": ordered.filter(identifier__lt=case.identifier).last(),
        "next": ordered.filter(identifier__gt=case.identifier).first(),
        "guidance": dataset.schema.guidance,
    }
    return TemplateResponse(request, "datasets/case.html", context)


def for_script(view: View) -> View:
    """Says why a page that was open can no longer change anything, in place of an error page."""

    @wraps(view)
    def guarded(request: Request, *study: int, **ids: int) -> HttpResponseBase:
        try:
            return view(request, *study, **ids)
        except PermissionDenied as denial:
            problem, status = str(denial), 403
        except Http404:
            problem, status = "This case has been erased, or you have left its study.", 404
        return JsonResponse({"outcome": "gone", "problem": problem}, status=status)

    return guarded


@post_only
@for_script
@study_page(Permission.EDIT)
def edit(request: Request, study: Study, case_id: int) -> JsonResponse:
    case, passage = get_object_or_404(study.cases, pk=case_id), PassageForm(request.POST)
    try:
        if not passage.is_valid():
            raise Refused("That passage is not in this case's reports. Select it again.")
        typed = {name: request.POST.get(name, "") for name in ("key", "answer", "reason", "stamp")}
        known = {"yes": True, "no": False}.get(request.POST.get("known_by_landmark", ""))
        edit_value(
            actor=request.user, case=case, evidence=passage.span, known_by_landmark=known, **typed
        )
    except Refused as refusal:
        return _reply(request, case, refusal)
    return _reply(request, case)


@post_only
@for_script
@study_page(Permission.EDIT)
def undo(request: Request, study: Study, case_id: int) -> JsonResponse:
    case = get_object_or_404(study.cases, pk=case_id)
    key, stamp = request.POST.get("key", ""), request.POST.get("stamp", "")
    try:
        undo_edit(actor=request.user, case=case, key=key, stamp=stamp)
    except Refused as refusal:
        return _reply(request, case, refusal)
    return _reply(request, case)


def _reply(request: Request, case: Case, refusal: Refused | None = None) -> JsonResponse:
    """With each row that the page does not show as it now stands, such as a rule's result."""
    if refusal and not isinstance(refusal, Stale):
        return JsonResponse({"outcome": "refused", "problem": str(refusal)}, status=400)
    context = frame(request.user, case.study) | _panes(request, Dataset.current(case.study), case)
    shown = request.POST.get("shown", "").split()
    context["rows"] = [
        row for row in context["rows"] if f"{row.line.stamp}.{row.rest}" not in shown
    ]
    reply = {
        "outcome": "stale" if refusal else "done",
        "problem": str(refusal or ""),
        "panes": render_to_string("datasets/panes.html", context, request),
    }
    return JsonResponse(reply, status=409 if refusal else 200)


def landmark_of(study: Study, case: Case, reports: Iterable[Report]) -> dict[str, Any] | None:
    days = study.landmark_days
    if case.origin is None or (datetime.date.max - case.origin).days < days:
        return None
    return {
        "date": case.origin + datetime.timedelta(days),
        "late_reports": {
            report.pk for report in reports if is_late(report.date, case.origin, days)
        },
    }


def send_notes(request: Request, dataset: Dataset, case: Case) -> JsonResponse:
    shows(request, dataset.study, [case.pk])
    pane = pane_for(dataset, case, lines_of(dataset, case))
    landmark = landmark_of(dataset.study, case, pane.reports.defer("text"))
    return pane.reply(request, landmark=landmark)


def pane_for(dataset: Dataset, case: Case, lines: Sequence[Line]) -> ReadingPane:
    dated = [line for line in lines if dataset.schema.merging.is_dated(line.field)]
    return ReadingPane(
        case.reports.filter(is_current=True),
        [line.field for line in lines],
        {line.field.key: line.evidence for line in lines},
        (lambda: read_timeline(dataset, [case.pk])[case.pk]) if dated else None,
        next((line.run_case for line in dated if line.run_case), None),
    )


def _panes(request: Request, dataset: Dataset, case: Case) -> dict[str, Any]:
    lines, history = lines_of(dataset, case), history_of(dataset, case)
    pane = pane_for(dataset, case, lines)
    reports = pane.reports.defer("text").in_bulk()
    shows(request, case.study, [case.pk])
    return pane.context() | {
        "case": case,
        "landmark": landmark_of(dataset.study, case, reports.values()),
        "has_changed": any(line.is_of_earlier_reports for line in lines),
        "rows": [
            Row(
                line,
                history.get(line.field.key, ()),
                any(span.report not in reports for span in line.evidence),
            )
            for line in lines
        ],
    }
