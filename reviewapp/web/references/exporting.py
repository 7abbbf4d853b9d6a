"""A reference going out of the study."""

from django.contrib import messages
from django.core.paginator import Page
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from reviewapp.access.roles import Permission
from reviewapp.references.exporting import export_key, export_reference
from reviewapp.references.identifiers import signs_in
from reviewapp.references.models import Reference
from reviewapp.references.releases import FreeText, decide_texts, free_texts
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request, download, download_file, page_of, shows, study_page
from reviewapp.web.waiting import may_take_long


@study_page(Permission.READ)
@may_take_long("Making the file")
def export(request: Request, study: Study, reference_id: int) -> HttpResponseBase:
    reference = get_object_or_404(study.references, pk=reference_id)
    if request.method == "POST":
        case_ids = "case_ids" in request.POST
        made = export_reference(actor=request.user, reference=reference, case_ids=case_ids)
        return download_file(made.zipped(), reference, extension="zip")
    context = _counts(reference, free_texts(actor=request.user, reference=reference))
    return TemplateResponse(request, "references/export.html", context)


@study_page(Permission.MANAGE)
@may_take_long("Saving which texts may leave")
def texts(request: Request, study: Study, reference_id: int) -> HttpResponse:
    reference = get_object_or_404(study.references, pk=reference_id)
    found = free_texts(actor=request.user, reference=reference)
    page = page_of(request, found)
    if request.method == "POST":
        _save_ticks(request, reference)
        return redirect(_onward(request, reference, page))
    shows(request, study, (case for text in page for case in text.case_ids))
    rows = list(zip(page, signs_in(list(page), study), strict=True))
    context = _counts(reference, found) | {"page": page, "rows": rows}
    return TemplateResponse(request, "references/texts.html", context)


@study_page(Permission.MANAGE)
@may_take_long(file=True)
def key(request: Request, study: Study, reference_id: int) -> HttpResponseBase:
    reference = get_object_or_404(study.references, pk=reference_id)
    return download(export_key(actor=request.user, reference=reference), reference, "key")


def _counts(reference: Reference, found: list[FreeText]) -> dict[str, object]:
    released = sum(text.is_released for text in found)
    return {"reference": reference, "released": released, "total": len(found)}


def _save_ticks(request: Request, reference: Reference) -> None:
    """Only what was changed on the page, so that an old tab undoes nobody's decision."""
    ticked = set(request.POST.getlist("ticked"))
    if "also_unmarked" in request.POST:
        ticked.update(request.POST.getlist("unmarked"))
    was_released = set(request.POST.getlist("was_released"))
    release, withhold = ticked - was_released, was_released - ticked
    decide_texts(actor=request.user, reference=reference, release=release, withhold=withhold)
    if release or withhold:
        messages.success(request, f"Released: {len(release):,}. Taken back: {len(withhold):,}.")


def _onward(request: Request, reference: Reference, page: "Page[FreeText]") -> str:
    where = [reference.study_id, reference.pk]
    number = page.number + (-1 if "back" in request.POST else 1)
    if number in page.paginator.page_range:
        return reverse("reference_texts", args=where, query={"page": number})
    return reverse("export_reference", args=where)
