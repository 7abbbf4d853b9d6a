"""Drawing splits, and their manifests."""

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.experiments.splits import export_manifest, make_splits
from reviewapp.studies.models import Study
from reviewapp.web.experiments.forms import SplitsForm
from reviewapp.web.pages import Request, download_file, posted, refusals_on, study_page
from reviewapp.web.waiting import may_take_long


@study_page(Permission.MANAGE)
@may_take_long("Drawing the splits")
def new_splits(request: Request, study: Study) -> HttpResponse:
    form = SplitsForm(posted(request), study)
    if form.is_valid():
        with refusals_on(form):
            make_splits(actor=request.user, study=study, **form.arguments())
            return redirect("experiments", study.pk)
    return TemplateResponse(request, "experiments/splits.html", {"form": form})


@study_page(Permission.READ)
@may_take_long(file=True)
def manifest(request: Request, study: Study, split_id: int) -> HttpResponseBase:
    split = get_object_or_404(study.splits, pk=split_id)
    return download_file(
        export_manifest(actor=request.user, split=split), study, split, extension="json"
    )
