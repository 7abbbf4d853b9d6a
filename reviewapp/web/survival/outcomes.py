from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.cohorts.models import Remark
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request, page_of, study_page


@study_page(Permission.READ)
def outcomes(request: Request, study: Study) -> HttpResponse:
    table = study.outcome_tables.first()
    if table is None:
        return redirect("survival", study.pk)
    counts = dict(table.remarks.order_by().values_list("kind").annotate(Count("pk")))
    show = request.GET.get("show", "")
    context = {
        "table": table,
        "kinds": [(each, counts[each]) for each in Remark.Kind if each in counts],
        "show": show,
        "page": page_of(
            request, table.remarks.filter(kind=show) if show in counts else table.remarks.all()
        ),
    }
    return TemplateResponse(request, "survival/outcomes.html", context)
