"""Adopting a run or a reference, and undoing that, each after a preview."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.datasets.adopting import (
    Adoption,
    Source,
    adopt,
    if_adopted,
    if_undone,
    undo_adoption,
)
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.wording import cases_lacking
from reviewapp.references.models import ReferenceAdoption
from reviewapp.runs.models import Run, RunAdoption
from reviewapp.runs.progress import progress_of
from reviewapp.studies.models import Study
from reviewapp.web.datasets.forms import AdoptionForm
from reviewapp.web.datasets.preview import Preview
from reviewapp.web.pages import Request, posted, shows, study_page
from reviewapp.web.waiting import may_take_long


@study_page(Permission.MANAGE)
@may_take_long("Adopting the run", part=True)
def run(request: Request, study: Study, run_id: int) -> HttpResponse:
    return _adopt(request, get_object_or_404(study.runs, pk=run_id))


@study_page(Permission.MANAGE)
@may_take_long("Adopting the reference", part=True)
def reference(request: Request, study: Study, reference_id: int) -> HttpResponse:
    return _adopt(request, get_object_or_404(study.references, pk=reference_id))


@study_page(Permission.MANAGE)
@may_take_long("Undoing the adoption")
def undo_run(request: Request, study: Study, adoption_id: int) -> HttpResponse:
    return _undo(request, get_object_or_404(RunAdoption, run__study=study, pk=adoption_id))


@study_page(Permission.MANAGE)
@may_take_long("Undoing the adoption")
def undo_reference(request: Request, study: Study, adoption_id: int) -> HttpResponse:
    adoptions = ReferenceAdoption.objects.filter(reference__study=study)
    return _undo(request, get_object_or_404(adoptions, pk=adoption_id))


def _adopt(request: Request, source: Source) -> HttpResponse:
    form = AdoptionForm(posted(request), source=source, fields=request.GET.getlist("field"))
    context: dict[str, Any] = {"form": form, "source": source}
    if not form.is_bound or form.is_valid():
        preview = Preview(Dataset.current(source.study), if_adopted(source, form.chosen))
        if _is_agreed(request, preview):
            adopt(actor=request.user, source=source, fields=form.chosen)
            messages.success(request, f"“{source}” is adopted. You can undo that under History.")
            return redirect("dataset", source.study_id)
        keys = form.chosen or form.labels
        context |= _shown(request, preview) | {
            "outranking": preview.outranking(source, keys),
            "edits": preview.edits_of(keys),
        }
        if isinstance(source, Run):
            context |= {"progress": progress_of(source), "lacking": cases_lacking(preview.after)}
    return TemplateResponse(request, "datasets/adopt.html", context)


def _undo(request: Request, adoption: Adoption) -> HttpResponse:
    source = adoption.source
    if adoption.undone_at:
        messages.info(request, f"That adoption of “{source}” has already been undone.")
        return redirect("dataset", source.study_id)
    preview = Preview(Dataset.current(source.study), if_undone(adoption))
    if _is_agreed(request, preview):
        undo_adoption(actor=request.user, adoption=adoption)
        messages.success(request, f"The adoption of “{source}” is undone.")
        return redirect("dataset", source.study_id)
    context = _shown(request, preview) | {"adoption": adoption, "source": source}
    return TemplateResponse(request, "datasets/undo.html", context)


def _is_agreed(request: Request, preview: Preview) -> bool:
    return request.POST.get("agreed") == preview.stamp


def _shown(request: Request, preview: Preview) -> dict[str, Any]:
    shows(request, preview.before.study, preview.example_cases)
    return {"preview": preview, "was_overtaken": "agreed" in request.POST}
