from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.privacy import finishing
from reviewapp.privacy.erasure import erase_case
from reviewapp.privacy.trail import Trail, export_events
from reviewapp.studies.models import Study
from reviewapp.web.pages import (
    PAGE_SIZE,
    Request,
    do_as_pressed,
    page_of,
    posted,
    refusals_as_messages,
    study_page,
)
from reviewapp.web.waiting import may_take_long


class SearchForm(forms.Form):
    case_id = forms.CharField(label="Who saw the case with this id?", required=False)
    username = forms.CharField(label="What did this person do? Name or username", required=False)


def audit(request: Request) -> HttpResponseBase:
    # Posted, since a case id is often a record number and addresses end up in logs.
    form = SearchForm(request.POST)
    is_valid = form.is_valid()
    trail = Trail(request.user, **form.cleaned_data)
    context: dict[str, Any] = {"form": form, "trail": trail}
    if is_valid and "export" in request.POST:
        return StreamingHttpResponse(
            export_events(trail),
            content_type="application/jsonl",
            headers={"Content-Disposition": 'attachment; filename="audit.jsonl"'},
        )
    if is_valid:
        page = Paginator(trail.events, PAGE_SIZE).get_page(request.POST.get("page"))
        context |= {
            "page": page,
            "entries": trail.entries(list(page)),
            "readers": trail.readers() if trail.case_id else [],
        }
    return render(request, "privacy/audit.html", context)


@study_page(Permission.MANAGE, open_to_panel=True)
@may_take_long("Erasing the case")
def erase(request: Request, study: Study, case_id: int) -> HttpResponse:
    case = get_object_or_404(study.cases, pk=case_id)
    typed = (posted(request) or {}).get("confirmation")
    if typed and typed.strip() == case.identifier:
        with refusals_as_messages(request):
            erase_case(actor=request.user, case=case)
            is_owed = study.has_unfinished_erasure
            messages.success(
                request, "The case's data is deleted." if is_owed else "The case is erased."
            )
        return redirect("erasures" if study.has_unfinished_erasure else "cases", study.pk)
    return TemplateResponse(request, "privacy/erase.html", {"case": case, "typed": typed})


@study_page(Permission.MANAGE, open_to_panel=True)
@may_take_long("Finishing the erasure")
def erasures(request: Request, study: Study) -> HttpResponse:
    if request.method == "POST":
        buttons = {"finish": (finishing.finish_now, "Every erasure is finished.")}
        do_as_pressed(request, buttons, study=study)
        return redirect("erasures", study.pk)
    context = {
        "page": page_of(request, study.erasures.order_by("-made_at")),
        "deadline": finishing.deadline(),
        "has_failed": finishing.has_failed(),
        "holds_others_up": finishing.holds_others_up(),
    }
    return TemplateResponse(request, "privacy/erasures.html", context)
