from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django_htmx.http import HttpResponseClientRefresh

from reviewapp.access.roles import Permission
from reviewapp.errors import Refused
from reviewapp.imports import operations
from reviewapp.imports.kinds import KINDS, Options
from reviewapp.imports.models import Import
from reviewapp.names import suggest_name
from reviewapp.studies.models import Study
from reviewapp.web.imports.forms import ChoicesForm, UploadForm
from reviewapp.web.imports.outcomes_form import OutcomesForm
from reviewapp.web.imports.reports_form import ReportsForm
from reviewapp.web.pages import Request, posted, refusals_on, shows, study_page
from reviewapp.web.waiting import may_take_long

TABS = {
    "reports": "cases",
    "values": "runs",
    "verdicts": "rounds",
    "reference": "references",
    "edits": "dataset_edits",
    "codes": "experiments",
    "outcomes": "survival",
}
# `require_importer` keeps a panel's members from every kind but reports.
import_page = study_page(Permission.MANAGE, open_to_panel=True)


@import_page
def upload(request: Request, study: Study, kind: str) -> HttpResponse:
    operations.require_importer(request.user, study, kind)
    among = {"values": study.runs.all(), "verdicts": study.rounds.all()}
    initial = {"name": suggest_name(among=among[kind])} if kind in among else {}
    form = UploadForm(posted(request), request.FILES or None, kind=kind, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            begun = operations.begin_import(
                actor=request.user,
                study=study,
                kind=kind,
                file=form.cleaned_data["file"],
                options=Options(
                    name=form.name,
                    random_sample=form.cleaned_data.get("random_sample", False),
                ),
            )
            return redirect("import", study.pk, begun.pk)
    unfinished = Import.objects.filter(upload__study=study, kind=kind).exclude(stage="done")
    context = {"form": form, "unfinished": unfinished.select_related("upload"), "tab": TABS[kind]}
    return TemplateResponse(request, f"imports/{kind}.html", context)


@import_page
@may_take_long("Reading the file")
def preview(request: Request, study: Study, import_id: int) -> HttpResponse:
    begun = Import.objects.filter(upload__study=study, pk=import_id).first()
    if begun is None:
        raise Refused(
            "That file is no longer kept: it was discarded, a day has passed, or a case has been "
            "erased since. Whatever was imported from it stays, apart from erased cases. If it "
            "was not imported, upload it again."
        )
    operations.require_importer(request.user, study, begun.kind)
    if request.htmx:
        if not begun.is_owed:
            return HttpResponseClientRefresh()
        return TemplateResponse(request, "imports/progress.html", {"begun": begun})
    if "discard" in request.POST:
        operations.discard_import(actor=request.user, begun=begun)
        messages.success(request, "The file was discarded.")
        page = "upload_reports" if begun.kind == "reports" else f"import_{begun.kind}"
        return redirect(page, study.pk)

    form: ChoicesForm | OutcomesForm
    if begun.kind == "outcomes":
        form = OutcomesForm(posted(request), begun)
    else:
        columns = KINDS[begun.kind](request.user, study, Options()).columns
        form_class = ReportsForm if begun.kind == "reports" else ChoicesForm
        form = form_class(posted(request), begun, columns)
    if form.is_valid():
        with refusals_on(form):
            _go_on(request, begun, form)
            return redirect("import", study.pk, begun.pk)
    shows(request, study, begun.summary["details"].get("cases_shown", []) if begun.summary else [])
    context = {"begun": begun, "summary": begun.summary, "form": form, "tab": TABS[begun.kind]}
    return TemplateResponse(request, f"imports/{begun.kind}.html", context)


def _go_on(request: Request, begun: Import, form: ChoicesForm | OutcomesForm) -> None:
    """Nothing is imported under choices whose preview has not been seen."""
    is_reports = isinstance(form, ReportsForm)
    is_seen = form.is_as_previewed() if isinstance(form, ReportsForm) else not form.has_changed()
    if "import" in request.POST and is_seen:
        answers = form.options().answers if is_reports else None
        operations.confirm_import(actor=request.user, begun=begun, answers=answers)
    else:
        operations.revise_import(actor=request.user, begun=begun, options=form.options())
