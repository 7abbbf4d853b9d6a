"""From a pattern, a cause or a field to the cases and comments behind it."""

from collections import Counter
from typing import Any

from django.http import HttpResponse
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.analyses.rounds.wording import PATTERNS, cause_in_words
from reviewapp.references.standings import items_of, standings_among
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request, page_of, shows, study_page
from reviewapp.web.results.report import report_of
from reviewapp.web.waiting import may_take_long


@study_page(Permission.READ)
@may_take_long()
def disagreements(request: Request, study: Study, round_id: int) -> HttpResponse:
    context = report_of(request, study, round_id)
    if context["analysis"].has_tables:
        context |= _behind(request, context)
    return TemplateResponse(request, "results/disagreements.html", context)


def _behind(request: Request, report: dict[str, Any]) -> dict[str, Any]:
    round_, rows = report["round"], report["analysis"].table("doubted").records
    names = {
        "pattern": PATTERNS.get,
        "cause": cause_in_words,
        "field": {field.key: field.label for field in round_.run.fields}.get,
    }
    chosen = {facet: request.GET[facet] for facet in names if request.GET.get(facet)}

    def matching(but: str = "") -> list[dict[str, Any]]:
        wanted = [(facet, value) for facet, value in chosen.items() if facet != but]
        return [row for row in rows if all(row[facet] == value for facet, value in wanted)]

    facets = [
        (
            facet,
            chosen.get(facet),
            [
                (value, name(value), count)  # type: ignore[operator]
                for value, count in Counter(row[facet] for row in matching(facet)).most_common()
            ],
        )
        for facet, name in names.items()
    ]
    wanted = {(row["case"], row["field"]) for row in matching()}
    items = items_of(actor=request.user, round_=round_)
    # As published, a blank verdict is a Disagree.
    doubted = items.exclude(disagree=0, missing=0).values_list(
        "pk", "case__run_case__case", "value__field"
    )
    page = page_of(request, [pk for pk, case, key in doubted if (case, key) in wanted])
    page.object_list = standings_among(page)
    shows(request, round_.study, (standing.case.pk for standing in page))
    return {"facets": facets, "page": page}
