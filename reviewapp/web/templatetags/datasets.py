from typing import Any

from django import template
from django.urls import reverse

from extraction.schema import Schema
from extraction.schema.lineage import counterparts, label_in
from reviewapp.datasets.adopting import Adoption, Source
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.models import Edit
from reviewapp.runs.models import Run

register = template.Library()


@register.filter
def kind_of(source: Source | Edit | None) -> str:
    """As its addresses are named: run or reference."""
    return str(source._meta.model_name) if source else ""


@register.filter
def address_of(source: Source) -> str:
    return reverse(kind_of(source), args=[source.study_id, source.pk])


@register.filter
def adopting_address(source: Source) -> str:
    return reverse(f"adopt_{kind_of(source)}", args=[source.study_id, source.pk])


@register.filter
def undoing_address(adoption: Adoption) -> str:
    source = adoption.source
    return reverse(f"undo_{kind_of(source)}_adoption", args=[source.study_id, adoption.pk])


@register.filter
def key_in(edit: Edit, schema: Schema) -> str:
    renamed = counterparts(edit.schema_version.schema, schema)
    return renamed[edit.key].field.key if edit.key in renamed else ""


@register.filter
def field_label_in(edit: Edit, schema: Schema) -> str:
    return label_in(schema, edit.key, of=edit.schema_version.schema)


@register.inclusion_tag("datasets/standing.html", takes_context=True)
def standing_of(context: template.Context, source: Source) -> dict[str, Any]:
    """On a run's or a reference's page: whether the dataset has it, and the way to adopt it."""
    shares = Dataset.current(source.study).shares
    return {
        "source": source,
        "adopted": sum(len(share.field_keys) for share in shares if share.source == source),
        "is_usable": not (source.is_tryout if isinstance(source, Run) else source.withdrawn_at),
        "can": context["can"],
    }
