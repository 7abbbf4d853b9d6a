"""The draft as a whole: starting, reading, publishing and discarding it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_GET

from extraction.editing.changes import changes
from extraction.patterns.reader import readable_fields
from reviewapp.access.roles import Permission
from reviewapp.studies import schemas
from reviewapp.studies.models import SchemaDraft, Study
from reviewapp.web.pages import Request, View, post_only, posted, refusals_as_messages, study_page
from reviewapp.web.schemas.forms import AboutForm, ImportForm, StartForm, mistakes_on
from reviewapp.web.schemas.published import prompts_page, toml_file

# A schema names no model and holds no value, so a coordinator on a panel may edit it.
editor_page = study_page(Permission.MANAGE, open_to_panel=True)


def with_draft(view: Callable[..., HttpResponseBase]) -> View:
    """Give the view the draft and its page the stamp. With no draft, offer to start one.

    A post goes on even without a draft, so that what was typed comes back with the refusal.
    """

    @wraps(view)
    def wrapped(request: Request, study: Study, **ids: Any) -> HttpResponseBase:
        draft = schemas.draft_of(study)
        if draft is None and request.method != "POST":
            return redirect("start_draft", study.pk)
        response = view(request, study, draft, **ids)
        if isinstance(response, TemplateResponse):
            context = response.context_data or {}
            form = context.get("form")
            # A stale form gets the new stamp only once it has been told that it is stale.
            is_untold = form is not None and form.is_bound and not form.non_field_errors()
            stamp = request.POST.get("stamp", "") if is_untold else schemas.stamp_of(draft)
            response.context_data = context | {"stamp": stamp}
        return response

    return wrapped


def as_seen(request: Request, study: Study) -> dict[str, Any]:
    """The arguments that every change to the draft takes."""
    return {"actor": request.user, "study": study, "stamp": request.POST.get("stamp", "")}


@editor_page
def start(request: Request, study: Study) -> HttpResponse:
    is_import = "import" in request.POST
    form = StartForm(None if is_import else posted(request), study=study)
    upload = ImportForm(request.POST, request.FILES) if is_import else ImportForm()
    seen = as_seen(request, study)
    if upload.is_valid():
        with mistakes_on(upload):
            for note in schemas.start_from_file(**seen, file=upload.read()):
                messages.warning(request, note)
            return redirect("draft", study.pk)
    if form.is_valid():
        with mistakes_on(form):
            match form.cleaned_data["origin"].split(":"):
                case ["built_in", name]:
                    schemas.start_from_built_in(**seen, name=name)
                case ["current"]:
                    schemas.start_from_version(**seen, version=study.schema_version)
                case _:
                    schemas.start_from_nothing(**seen)
            return redirect("draft", study.pk)
    draft = schemas.draft_of(study)
    context = {"form": form, "upload": upload, "draft": draft, "stamp": schemas.stamp_of(draft)}
    return TemplateResponse(request, "schemas/start.html", context)


@post_only
@editor_page
def restore(request: Request, study: Study, number: int) -> HttpResponse:
    version = get_object_or_404(study.schema_versions, number=number)
    with refusals_as_messages(request):
        schemas.start_from_version(**as_seen(request, study), version=version)
    return redirect("draft", study.pk)


@require_GET
@editor_page
@with_draft
def overview(request: Request, study: Study, draft: SchemaDraft) -> HttpResponse:
    schema = schemas.read(draft)
    readable = readable_fields(schema)
    context = {
        "draft": draft,
        "schema": schema,
        "unread": [field.label for field in schema.fields if field.key not in readable],
        "variants": schema.variants.items(),
    }
    return TemplateResponse(request, "schemas/draft.html", context)


@editor_page
@with_draft
def about(request: Request, study: Study, draft: SchemaDraft | None) -> HttpResponse:
    saved = schemas.read(draft).model_dump(include={*AboutForm.base_fields}) if draft else {}
    form = AboutForm(posted(request), initial=saved)
    if form.is_valid():
        with mistakes_on(form):
            schemas.describe(**as_seen(request, study), **form.cleaned_data)
            return redirect("draft", study.pk)
    return TemplateResponse(request, "schemas/about.html", {"form": form})


@require_GET
@editor_page
@with_draft
def prompts(request: Request, study: Study, draft: SchemaDraft) -> HttpResponse:
    return prompts_page(request, schemas.read(draft), None)


@require_GET
@editor_page
@with_draft
def export(request: Request, study: Study, draft: SchemaDraft) -> HttpResponse:
    return toml_file(draft.source, f"{study} schema draft")


@editor_page
@with_draft
def publish(request: Request, study: Study, draft: SchemaDraft | None) -> HttpResponse:
    if request.method == "POST":
        with refusals_as_messages(request):
            version = schemas.publish_draft(**as_seen(request, study))
            messages.success(request, f"Published version {version.number}. New runs will use it.")
            return redirect("schema", study.pk)
    if draft is None:
        return redirect("schema", study.pk)
    schema, current = schemas.read(draft), study.schema_version
    context = {
        "schema": schema,
        "current": current,
        "changes": changes(current.schema, schema),
        "is_same": draft.source == current.source,
    }
    return TemplateResponse(request, "schemas/publish.html", context)


@post_only
@editor_page
def discard(request: Request, study: Study) -> HttpResponse:
    with refusals_as_messages(request):
        schemas.discard_draft(**as_seen(request, study))
        messages.success(request, "The draft was discarded.")
    return redirect("schema", study.pk)
