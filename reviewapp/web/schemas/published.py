"""The published versions, which every member may read."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from extraction.editing.changes import changes
from extraction.llm.modes import Mode
from extraction.llm.prompts import preview
from extraction.schema import Schema
from extraction.schema.variants import STANDARD
from reviewapp.access.roles import Permission
from reviewapp.studies.models import SchemaVersion, Study
from reviewapp.studies.schemas import draft_of, stamp_of
from reviewapp.web.pages import Request, study_page
from reviewapp.web.runs.forms import variant_choices


@study_page(Permission.ENTER, open_to_panel=True)
def schema(request: Request, study: Study, number: int | None = None) -> HttpResponse:
    version = study.schema_version if number is None else _version(study, number)
    published = study.schema_versions.exclude(number=None).order_by("-number")
    earlier = published.filter(number__lt=version.number).first()
    draft = draft_of(study)
    context = {
        "version": version,
        "schema": version.schema,
        "variants": version.schema.variants.items(),
        "versions": published.defer("source"),
        "earlier": earlier,
        "changes": earlier and changes(earlier.schema, version.schema),
        "is_latest": version == study.schema_version,
        "draft": draft,
        "stamp": stamp_of(draft),
    }
    return TemplateResponse(request, "schemas/schema.html", context)


@study_page(Permission.ENTER, open_to_panel=True)
def prompts(request: Request, study: Study, number: int) -> HttpResponse:
    version = _version(study, number)
    return prompts_page(request, version.schema, version)


@study_page(Permission.ENTER, open_to_panel=True)
def export(request: Request, study: Study, number: int) -> HttpResponse:
    return toml_file(_version(study, number).source, f"{study} schema {number}")


def prompts_page(request: Request, schema: Schema, version: SchemaVersion | None) -> HttpResponse:
    asked, variant = request.GET.get("mode"), request.GET.get("variant", "")
    mode = next((mode for mode in Mode if str(mode.value) == asked), Mode.COMBINED_TWO_PROMPTS)
    context = {
        "schema": schema,
        "version": version,
        "mode": mode,
        "modes": list(Mode),
        "variant": variant if variant in schema.variants else STANDARD,
        "variants": variant_choices(schema),
        "sent": preview(schema, mode, schema.variants.get(variant)),
    }
    return TemplateResponse(request, "schemas/prompts.html", context)


def toml_file(source: str, name: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{slugify(name)}.toml")
    return HttpResponse(
        source, "application/toml; charset=utf-8", headers={"Content-Disposition": disposition}
    )


def _version(study: Study, number: int) -> SchemaVersion:
    return get_object_or_404(study.schema_versions, number=number)
