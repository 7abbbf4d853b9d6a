"""The prompt variants of the draft."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from reviewapp.studies import schemas
from reviewapp.studies.models import SchemaDraft, Study
from reviewapp.web.pages import Request, post_only, posted, refusals_as_messages
from reviewapp.web.schemas.drafts import as_seen, editor_page, with_draft
from reviewapp.web.schemas.forms import VariantForm, mistakes_on


@editor_page
@with_draft
def edit(request: Request, study: Study, draft: SchemaDraft | None, key: str = "") -> HttpResponse:
    schema = schemas.read(draft) if draft else study.schema_version.schema
    # If another tab removed the variant, what is posted for it becomes a new one.
    variant = schema.variants.get(key)
    if key and not variant and request.method != "POST":
        messages.error(request, f"The draft has no variant “{key}”.")
        return redirect("draft", study.pk)
    form = VariantForm(posted(request), schema=schema, variant=variant)
    if form.is_valid():
        with mistakes_on(form):
            typed = form.variant()
            schemas.save_variant(
                **as_seen(request, study), key=key if variant else None, variant=typed
            )
            messages.success(request, f"Saved the variant “{typed.label}”.")
            return redirect("draft", study.pk)
    context = {"form": form, "key": key, "variant": variant}
    return TemplateResponse(request, "schemas/variant.html", context)


@post_only
@editor_page
def remove(request: Request, study: Study, key: str) -> HttpResponse:
    with refusals_as_messages(request):
        schemas.remove_variant(**as_seen(request, study), key=key)
        messages.success(request, "The variant was removed.")
    return redirect("draft", study.pk)
