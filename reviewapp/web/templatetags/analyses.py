"""An analysis's tables and figures, on any page."""

import re
from typing import Any

from django import template
from django.utils.html import format_html

from reviewapp.analyses.layout import p_value
from reviewapp.analyses.models import Analysis, StoredFigure
from reviewapp.analyses.outdated import as_result
from reviewapp.jobs.heartbeats import a_worker_is_running

register = template.Library()
register.simple_tag(a_worker_is_running)
register.simple_tag(as_result, name="result_of")
register.filter(p_value)


@register.filter
def with_whole_range(text: str) -> str:
    """So that a narrow column breaks "64 (57 to 72)" before the bracket."""
    if match := re.fullmatch(r"([\d.,]+) (\([\d.,]+ to [\d.,]+\))", str(text)):
        return format_html('{} <span class="whole">{}</span>', *match.groups())
    return text


@register.inclusion_tag("analyses/table_downloads.html")
def table_downloads(analysis: Analysis, name: str, label: str = "Table") -> dict[str, Any]:
    """Nothing, if the analysis has no such table."""
    stored = analysis.tables.filter(name=name).values("name", "layout").first()
    return {"analysis": analysis, "table": stored, "label": label}


@register.simple_tag
def records(analysis: Analysis, name: str) -> list[dict[str, Any]]:
    return analysis.table(name).records


@register.inclusion_tag("analyses/table.html")
def table(analysis: Analysis, name: str, about: str = "") -> dict[str, Any]:
    """A card, or nothing if the analysis has no such table."""
    return {
        "analysis": analysis,
        "table": analysis.tables.filter(name=name).first(),
        "about": about,
    }


@register.simple_tag
def grid(analysis: Analysis, name: str, column: str) -> list[list[dict[str, Any]]]:
    """The records, gathered by their value in `column`."""
    rows: dict[object, list[dict[str, Any]]] = {}
    for record in records(analysis, name):
        rows.setdefault(record[column], []).append(record)
    return list(rows.values())


@register.simple_tag
def figure_names(analysis: Analysis, prefix: str = "") -> list[str]:
    return list(analysis.figures.filter(name__startswith=prefix).values_list("name", flat=True))


@register.inclusion_tag("analyses/figure.html")
def figure(analysis: Analysis, name: str) -> dict[str, Any]:
    """Nothing, if the finished analysis has no such figure."""
    stored = analysis.figures.defer(*StoredFigure.FORMATS).filter(name=name).first()
    return {"analysis": analysis, "figure": stored, "formats": StoredFigure.FORMATS}
