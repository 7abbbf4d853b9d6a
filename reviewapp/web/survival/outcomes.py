from collections.abc import Iterator

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.cohorts.models import OutcomeTable, Remark
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request, page_of, shows, study_page

QUOTED = 20  # characters of a cell that even a shortened quotation has


@study_page(Permission.READ)
def outcomes(request: Request, study: Study) -> HttpResponse:
    table = study.outcome_tables.first()
    if table is None:
        return redirect("survival", study.pk)
    counts = dict(table.remarks.order_by().values_list("kind").annotate(Count("pk")))
    show = request.GET.get("show", "")
    page = page_of(
        request, table.remarks.filter(kind=show) if show in counts else table.remarks.all()
    )
    shows(request, study, _cases_quoted(table, list(page)))
    context = {
        "table": table,
        "kinds": [(kind, counts[kind]) for kind in Remark.Kind if kind in counts],
        "show": show,
        "page": page,
    }
    return TemplateResponse(request, "survival/outcomes.html", context)


def _cases_quoted(table: OutcomeTable, remarks: list[Remark]) -> Iterator[int]:
    named = table.study.cases.filter(identifier__in={remark.identifier for remark in remarks})
    yield from named.values_list("pk", flat=True)
    # A remark on a whole column has no id, and may quote any row's cell as an example.
    unnamed = " ".join(remark.text for remark in remarks if not remark.identifier)
    if said := " ".join(unnamed.split()):
        for case, cells in table.rows.values_list("case", "covariates").iterator():
            if any(isinstance(cell, str) and cell[:QUOTED] in said for cell in cells.values()):
                yield case
