from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.analyses.again import compute_again
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.report import results_to_report, write_report
from reviewapp.errors import Refused
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request, download_file, refusals_as_messages, study_page
from reviewapp.web.waiting import may_take_long


@study_page(Permission.READ)
@may_take_long("Preparing the report")
def study_report(request: Request, study: Study) -> HttpResponseBase:
    results = results_to_report(actor=request.user, study=study)
    outdated = [result.analysis for result in results if result.outdated]
    if request.POST.get("do") == "again":
        for analysis in outdated:
            try:
                compute_again(actor=request.user, analysis=analysis)
            except Refused as refusal:
                messages.error(request, f"“{analysis}”: {refusal}")
        return redirect("study_report", study.pk)
    if request.method == "POST":
        with refusals_as_messages(request):
            return _download(request, study, [result.analysis for result in results])
    waiting = next((result.analysis for result in results if result.analysis.is_owed), None)
    context = {"results": results, "outdated": len(outdated), "waiting": waiting}
    return TemplateResponse(request, "report/choose.html", context)


def _download(request: Request, study: Study, offered: list[Analysis]) -> HttpResponseBase:
    wanted = set(request.POST.getlist("analysis"))
    ticked = [analysis for analysis in offered if str(analysis.pk) in wanted]
    if len(ticked) < len(wanted):
        raise Refused("Some results have changed since you opened this page. Choose again.")
    page = write_report(actor=request.user, study=study, analyses=ticked)
    return download_file(page.encode(), study, "report", extension="html")
