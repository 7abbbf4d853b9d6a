from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from extraction.schema.rules import rule_label
from reviewapp.access.roles import Permission
from reviewapp.datasets.dataset import Dataset
from reviewapp.runs import rule_effects
from reviewapp.runs.keeping import kept_of_run
from reviewapp.runs.models import Run
from reviewapp.runs.rules import reapply_rules
from reviewapp.runs.values import current_flags
from reviewapp.studies.models import Study
from reviewapp.studies.schemas import file_terms
from reviewapp.web.datasets.rule_costs import ask_before_rules
from reviewapp.web.pages import (
    Request,
    page_by_keys,
    page_of,
    posted,
    refusals_as_messages,
    shows,
    study_page,
)
from reviewapp.web.rules.forms import UnknownTermForms
from reviewapp.web.schemas.dictionary import announce
from reviewapp.web.waiting import may_take_long

TERMS_SHOWN = 25
LABELS = {"merge": "Conflicting answers"}


@study_page(Permission.READ)
@may_take_long()
def corrections(request: Request, study: Study, run_id: int) -> HttpResponse:
    run = get_object_or_404(study.runs, pk=run_id)
    context = _listing(request, run, rule_effects.current_corrections(run), "rule")
    return _page(request, run, "rules/corrections.html", context)


@study_page(Permission.READ)
@may_take_long()
def flags(request: Request, study: Study, run_id: int) -> HttpResponse:
    run = get_object_or_404(study.runs, pk=run_id)
    context = _listing(request, run, current_flags(run), "source")
    return _page(request, run, "rules/flags.html", context)


@study_page(Permission.READ)
@may_take_long("Filing the terms")
def terms(request: Request, study: Study, run_id: int) -> HttpResponse:
    run = get_object_or_404(study.runs, pk=run_id)
    version = study.schema_version
    schema = version.schema
    unknown = kept_of_run(
        run, ("terms", version.pk), partial(rule_effects.unknown_terms, run, schema)
    )
    forms = UnknownTermForms(
        posted(request),
        initial=[{"term": term.text, "found": term} for term in unknown[:TERMS_SHOWN]],
        form_kwargs={"rule": schema.rules.charlson},
    )
    if forms.is_valid():
        filings = {row["term"]: row["place"] for row in forms.cleaned_data if row.get("place")}
        with refusals_as_messages(request):
            announce(request, file_terms(actor=request.user, study=study, filings=filings))
            return redirect("run_terms", study.pk, run.pk)
    shows(request, study, (case for term in unknown[:TERMS_SHOWN] for case in term.case_ids))
    context = {"forms": forms, "unknown": len(unknown), "rule": schema.rules.charlson}
    return _page(request, run, "rules/terms.html", context)


@study_page(Permission.READ)
@may_take_long()
def changes(request: Request, study: Study, run_id: int) -> HttpResponse:
    run = get_object_or_404(study.runs, pk=run_id)
    earlier = rule_effects.earlier_rules(run)
    if not (earlier and run.rules):
        return redirect("run_rules", study.pk, run.pk)
    values = rule_effects.changed_values(earlier, run.rules).select_related("run_case__case")
    page = page_of(request, values.order_by("run_case__case__identifier", "pk"))
    fields = run.schema_version.schema.by_key
    context = {
        "changes": rule_effects.differences(earlier, run.rules),
        "page": page,
        "rows": [(value, fields[value.field]) for value in page],
        "flags_before": earlier.flags.filter(value__run_case__is_current=True).count(),
        "flags_now": run.rules.flags.filter(value__run_case__is_current=True).count(),
    }
    shows(request, study, (value.run_case.case_id for value in page))
    return _page(request, run, "rules/changes.html", context)


@study_page(Permission.MANAGE)
@may_take_long("Applying the rules")
def apply(request: Request, study: Study, run_id: int) -> HttpResponse:
    run = get_object_or_404(study.runs.without_tryouts(), pk=run_id)
    as_published = bool(run.rules and run.rules.as_published)
    if request.method == "POST":
        as_published = "as_published" in request.POST
    if question := ask_before_rules(
        request, Dataset.current(study), {run: as_published}, run=run, as_published=as_published
    ):
        return question
    with refusals_as_messages(request):
        reapply_rules(actor=request.user, run=run, as_published=as_published)
        messages.success(request, "The current rules were applied. No model was asked.")
        return redirect("run_rule_changes", study.pk, run.pk)
    return redirect("run_rules", study.pk, run.pk)


def _page(request: Request, run: Run, template: str, context: dict[str, Any]) -> HttpResponse:
    frame = {
        "run": run,
        "is_current": rule_effects.rules_are_current(run),
        "published": run.study.schema_version,
        "earlier": rule_effects.earlier_rules(run),
    }
    return TemplateResponse(request, template, frame | context)


def _listing(request: Request, run: Run, rows: QuerySet[Any], cause: str) -> dict[str, Any]:
    """Counts by cause and field, and a page of the rows behind the chosen count."""
    fields = run.schema_version.schema.by_key
    rows = rows.order_by("value__run_case__case__identifier", "pk")
    every, groups = kept_of_run(run, ("by", cause), partial(rule_effects.grouped_by, rows, cause))
    chosen = (request.GET.get("by", ""), request.GET.get("field", ""))
    keys = groups.get(chosen, every)
    page = page_by_keys(request, rows.select_related("value__run_case__case"), keys)
    shows(request, run.study, (flag.value.run_case.case_id for flag in page))
    return {
        "counts": [
            {
                "by": by,
                "name": LABELS.get(by) or rule_label(by),
                "field": fields[key],
                "count": len(keys),
                "is_chosen": (by, key) == chosen,
            }
            for (by, key), keys in groups.items()
        ],
        "is_filtered": chosen in groups,
        "page": page,
        "rows": [(row, fields[row.value.field]) for row in page],
    }
