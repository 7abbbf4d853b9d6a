"""The dataset's page of values. It reads the values of one page of cases, and no others."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from extraction.values import State
from reviewapp.access.roles import Permission
from reviewapp.datasets.adopting import (
    adoptions_of,
    apply_current_rules,
    newer_runs,
    rule_sets_of,
    unadopted_references,
)
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.held import Origin
from reviewapp.datasets.models import Edit
from reviewapp.datasets.values import read_dataset
from reviewapp.runs.holdings import count_cases_of
from reviewapp.studies.models import Case, Study
from reviewapp.studies.permissions import permissions_of
from reviewapp.web.datasets.rule_costs import ask_before_rules
from reviewapp.web.datasets.sources import behind_the_rules, lineups_of
from reviewapp.web.pages import (
    Request,
    page_of,
    refusals_as_messages,
    shows,
    sought_cases,
    study_page,
)
from reviewapp.web.waiting import may_take_long

RECENT_EDITS = 5


class Listed(NamedTuple):
    case: Case
    found: int
    given_by_people: list[tuple[Origin, int]]


@study_page(Permission.BROWSE)
def dataset(request: Request, study: Study) -> HttpResponse:
    current = Dataset.current(study)
    context = _cases(request, current)
    if request.htmx:
        return TemplateResponse(request, "datasets/cases.html", context)
    context["edits"] = recent = list(_newest_edits(study)[:RECENT_EDITS])
    shows(request, study, (edit.case_id for edit in recent))
    # A reviewer may yet sit on a panel for one of these runs, so is not told their names.
    if Permission.READ in permissions_of(request.user, study):
        context |= {
            "lineups": lineups_of(current),
            "newer_runs": newer_runs(current),
            "references": unadopted_references(current),
            "adoptions": adoptions_of(study),
            "behind": behind_the_rules(current),
        }
    return TemplateResponse(request, "datasets/dataset.html", context)


@study_page(Permission.BROWSE)
def edits(request: Request, study: Study) -> HttpResponse:
    page = page_of(request, _newest_edits(study))
    shows(request, study, (edit.case_id for edit in page))
    context = {"page": page, "schema": study.schema_version.schema}
    return TemplateResponse(request, "datasets/edits.html", context)


@study_page(Permission.MANAGE)
@may_take_long("Applying the rules")
def apply_rules(request: Request, study: Study) -> HttpResponse:
    current = Dataset.current(study)
    if question := ask_before_rules(request, current, rule_sets_of(current)):
        return question
    with refusals_as_messages(request):
        apply_current_rules(actor=request.user, study=study)
        messages.success(request, "The dataset now follows the current rules.")
    return redirect("dataset", study.pk)


def _cases(request: Request, dataset: Dataset) -> dict[str, Any]:
    cases, count = dataset.cases, None
    if (show := request.GET.get("show")) == "edited":
        cases = Case.objects.filter(pk__in=dataset.edits.values("case"))
    elif (count := dataset.count_cases()) == count_cases_of(dataset.study):
        cases = dataset.study.cases.all()  # which saves looking for each one's sources
    found = sought_cases(request, cases, count)
    return found | {
        "dataset": dataset,
        "listed": list(_listed(dataset, list(found["page"]))),
        "show": show,
    }


def _listed(dataset: Dataset, cases: Sequence[Case]) -> Iterable[Listed]:
    values = read_dataset(dataset, cases=[case.pk for case in cases])
    for case in cases:
        own = [by_case[case.pk] for by_case in values.values() if case.pk in by_case]
        given = (one for held in own for one in {held.origin, *dict(held.parts).values()})
        origins = Counter(origin for origin in given if origin.is_settled)
        found = sum(held.content.state is State.FOUND for held in own)
        yield Listed(case, found, [(one, origins[one]) for one in Origin if one in origins])


def _newest_edits(study: Study) -> QuerySet[Edit]:
    edits = study.edits.order_by("-pk").select_related("case", "author", "undoing")
    return edits.prefetch_related("schema_version")
