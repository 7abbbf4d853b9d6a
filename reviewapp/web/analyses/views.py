import io
import zipfile

from csp.constants import UNSAFE_INLINE
from csp.decorators import csp_update
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django_htmx.http import HttpResponseClientRefresh

from reviewapp.access.roles import Permission
from reviewapp.analyses import operations
from reviewapp.analyses.downloads import export_model, export_word
from reviewapp.analyses.models import StoredFigure, StoredTable
from reviewapp.analyses.outdated import why_outdated
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request, download, download_file, post_only, study_page
from reviewapp.web.waiting import may_take_long


@study_page(Permission.READ)
def progress(request: Request, study: Study, analysis_id: int) -> HttpResponse:
    analysis = get_object_or_404(study.analyses, pk=analysis_id)
    if analysis.stage != request.GET.get("stage"):  # so the page has more to show
        return HttpResponseClientRefresh()
    return TemplateResponse(request, "analyses/status.html", {"analysis": analysis})


@post_only
@study_page(Permission.READ)
def retry(request: Request, study: Study, analysis_id: int) -> HttpResponse:
    analysis = get_object_or_404(study.analyses, pk=analysis_id)
    operations.retry_analysis(actor=request.user, analysis=analysis)
    return HttpResponseClientRefresh()


@study_page(Permission.READ)
@may_take_long(file=True)
def table(
    request: Request, study: Study, analysis_id: int, name: str, extension: str
) -> HttpResponseBase:
    stored = get_object_or_404(StoredTable, analysis__study=study, analysis=analysis_id, name=name)
    if extension == "docx":
        document = export_word(actor=request.user, table=stored)
        return download_file(document, study, *_file_name(stored), extension=extension)
    content = operations.export_table(actor=request.user, table=stored)
    return download(content, study, *_file_name(stored), extension=extension)


@study_page(Permission.READ)
@may_take_long(file=True)
def model(request: Request, study: Study, analysis_id: int) -> HttpResponseBase:
    rows = get_object_or_404(
        StoredTable.objects.defer("rows"), analysis__study=study, analysis=analysis_id, name="rows"
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in export_model(actor=request.user, analysis=rows.analysis).items():
            archive.writestr(name, text)
    return download_file(content.getvalue(), study, *_file_name(rows), extension="zip")


@study_page(Permission.READ)
@may_take_long(file=True)
def figure(
    request: Request, study: Study, analysis_id: int, name: str, extension: str
) -> HttpResponseBase:
    stored = _figure(study, analysis_id, name)
    content = operations.export_figure(actor=request.user, figure=stored, extension=extension)
    return download_file(content, study, *_file_name(stored), extension=extension)


@csp_update({"style-src": [UNSAFE_INLINE]})  # or matplotlib's SVG is drawn all black
@study_page(Permission.READ)
def picture(request: Request, study: Study, analysis_id: int, name: str) -> HttpResponse:
    content = _figure(study, analysis_id, name).content("svg")
    return HttpResponse(content, content_type="image/svg+xml")


def _file_name(output: StoredTable | StoredFigure) -> list[object]:
    marks = ["out of date"] if why_outdated(output.analysis) else []
    return [output.analysis, output.name, *marks]


def _figure(study: Study, analysis_id: int, name: str) -> StoredFigure:
    figures = StoredFigure.objects.defer(*StoredFigure.FORMATS)
    return get_object_or_404(figures, analysis__study=study, analysis=analysis_id, name=name)
