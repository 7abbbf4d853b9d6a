"""The fields of the draft."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from extraction.editing.dependents import rules_reading
from extraction.editing.fields import FieldEdit
from extraction.editing.library import twin_in
from extraction.schema import library
from reviewapp.studies import schemas
from reviewapp.studies.models import SchemaDraft, Study
from reviewapp.web.pages import Request, post_only, posted, refusals_as_messages
from reviewapp.web.schemas.drafts import as_seen, editor_page, with_draft
from reviewapp.web.schemas.forms import FieldForm, mistakes_on


@editor_page
@with_draft
def edit(request: Request, study: Study, draft: SchemaDraft | None, key: str = "") -> HttpResponse:
    schema = schemas.read(draft) if draft else study.schema_version.schema
    # If another tab removed the field, what is posted for it becomes a new one.
    field = schema.by_key.get(key)
    if key and not field and request.method != "POST":
        messages.error(request, f"The draft has no field “{key}”.")
        return redirect("draft", study.pk)
    initial = vars(FieldEdit.of(field)) | {"when": schema.merging.when(field)} if field else {}
    form = FieldForm(posted(request), initial=initial)
    if form.is_valid():
        with mistakes_on(form):
            edit = form.edit()
            notes = schemas.save_field(
                **as_seen(request, study), key=key if field else None, edit=edit
            )
            _tell(request, f"Saved “{edit.label}”.", notes)
            return redirect("draft", study.pk)
    context = {
        "form": form,
        "field": field,
        "groups": dict.fromkeys(field.group for field in schema.fields),
        "has_patterns": key in schema.patterns.fields,
        "has_merging": key in schema.merging.root,
        "rules": rules_reading(schema, key),
    }
    return TemplateResponse(request, "schemas/field.html", context)


@editor_page
@with_draft
def from_library(request: Request, study: Study, draft: SchemaDraft | None) -> HttpResponse:
    if request.method == "POST" or draft is None:
        with refusals_as_messages(request):
            key = request.POST.get("key", "")
            notes = schemas.add_from_library(**as_seen(request, study), key=key)
            _tell(request, f"Added “{library.entries()[key].label}” to the draft.", notes)
        return redirect(request.get_full_path())
    schema, query = schemas.read(draft), request.GET.get("q", "")
    found = [(entry, twin_in(schema, entry)) for entry in library.search(query)]
    return TemplateResponse(request, "schemas/library.html", {"query": query, "found": found})


@post_only
@editor_page
def remove(request: Request, study: Study, key: str) -> HttpResponse:
    with refusals_as_messages(request):
        notes = schemas.remove_field(**as_seen(request, study), key=key)
        _tell(request, "The field was removed.", notes)
    return redirect("draft", study.pk)


@post_only
@editor_page
def move(request: Request, study: Study, key: str) -> HttpResponse:
    with refusals_as_messages(request):
        schemas.move_field(
            **as_seen(request, study),
            key=key,
            up=request.POST.get("way") == "up",
            with_group="group" in request.GET,
        )
        return redirect(reverse("draft", args=[study.pk], fragment=f"field-{key}"))
    return redirect("draft", study.pk)


def _tell(request: Request, outcome: str, notes: schemas.Notes) -> None:
    messages.success(request, outcome)
    if notes:
        messages.warning(request, " ".join(notes))
