"""One report: its versions, and correcting it."""

from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.runs.holdings import report_kinds_of
from reviewapp.studies import corrections
from reviewapp.studies.differences import difference
from reviewapp.studies.models import Report, Study
from reviewapp.web.pages import (
    Buttons,
    Request,
    do_as_pressed,
    refusals_on,
    shows,
    study_page,
)
from reviewapp.web.reports.forms import DescribeForm, MoveForm
from reviewapp.web.waiting import may_take_long

BUTTONS: Buttons = {
    "withdraw": (corrections.withdraw_report, "The report is withdrawn. Later runs leave it out."),
    "restore": (corrections.restore_report, "The report counts again."),
    "beside": (partial(corrections.restore_report, beside=True), "Both reports count now."),
}


@study_page(Permission.READ, open_to_panel=True)
@may_take_long()
def report(request: Request, study: Study, report_id: int) -> HttpResponse:
    report = get_object_or_404(Report, case__study=study, pk=report_id)
    if "do" in request.POST:
        do_as_pressed(request, BUTTONS, report=report)
        return redirect("case", study.pk, report.case_id)
    described = {"kind": report.kind, "date": report.date}
    describe = DescribeForm(request.POST if "describe" in request.POST else None, initial=described)
    move = MoveForm(request.POST if "move" in request.POST else None)
    if describe.is_valid():
        with refusals_on(describe):
            corrections.describe_report(actor=request.user, report=report, **describe.cleaned_data)
            messages.success(request, "The report's kind and date are saved.")
            return redirect("case", study.pk, report.case_id)
    if move.is_valid():
        with refusals_on(move):
            moved = corrections.move_report(actor=request.user, report=report, **move.cleaned_data)
            messages.success(request, "The report is moved to this case.")
            return redirect("case", study.pk, moved.case_id)

    versions = list(corrections.versions_of(report).select_related("case").defer("text"))
    head = next((version for version in versions if version.is_current), None)
    is_amended = bool(head and head.digest != report.digest)
    context = {
        "report": report,
        "versions": versions,
        "head": head,
        "difference": difference(report.text, head.text) if head and is_amended else [],
        "describe": describe,
        "move": move,
        "kinds": report_kinds_of(study)[:50],
    }
    shows(request, study, {report.case_id, (head or report).case_id})
    return TemplateResponse(request, "reports/report.html", context)
