"""Trying the draft on a reference. These pages show answers, so they are shut to a panel."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.benchmarking import trials
from reviewapp.benchmarking.models import DraftTrial
from reviewapp.benchmarking.trials import Compared, Turn
from reviewapp.runs.models import PATTERNS
from reviewapp.runs.progress import failures_by_cause, progress_of
from reviewapp.runs.servers import offered_models
from reviewapp.runs.values import results_of
from reviewapp.studies import schemas
from reviewapp.studies.models import SchemaDraft, Study
from reviewapp.web.evidence import cue_spans, excerpts
from reviewapp.web.pages import Request, page_of, posted, refusals_on, shows, study_page
from reviewapp.web.schemas.drafts import with_draft
from reviewapp.web.schemas.forms import TrialForm

_MOST_EXCERPTS = 4


@study_page(Permission.MANAGE)
@with_draft
def start(request: Request, study: Study, draft: SchemaDraft | None) -> HttpResponse:
    if draft is None:
        return redirect("start_draft", study.pk)
    models, problem = offered_models()
    last = study.draft_trials.first()
    initial = {"model": last.after.model if last and last.after.model in models else PATTERNS}
    form = TrialForm(posted(request), study=study, models=models, initial=initial, last=last)
    if form.is_valid():
        with refusals_on(form):
            made = trials.start_trial(actor=request.user, source=draft.source, **form.cleaned_data)
            return redirect("trial", study.pk, made.pk)
    context = {"form": form, "problem": problem, "last": last}
    return TemplateResponse(request, "schemas/new_trial.html", context)


@study_page(Permission.MANAGE)
def trial(request: Request, study: Study, trial_id: int) -> HttpResponse:
    trial = get_object_or_404(study.draft_trials, pk=trial_id)
    progresses = [progress_of(run) for run in trial.runs]
    context: dict[str, Any] = {"trial": trial, "progresses": progresses}
    if any(progress.is_moving for progress in progresses):
        return TemplateResponse(request, "schemas/trial.html", context | {"is_moving": True})
    compared, draft = trials.compare(trial), schemas.draft_of(study)
    key = request.GET.get("field")
    listed = [row for row in compared if row.turn is not Turn.STILL_RIGHT]
    page = page_of(request, [row for row in listed if key in (None, row.field.key)])
    shows(request, study, [row.case for row in page])
    context |= {
        "tallies": trials.tallies(trial, compared),
        "outdated": trials.why_outdated(trial, draft.source if draft else None),
        "failures": [failure for run in trial.runs for failure in failures_by_cause(run)],
        "key": key,
        "page": page,
        "rows": _with_evidence(trial, list(page)),
    }
    return TemplateResponse(request, "schemas/trial.html", context)


def _with_evidence(trial: DraftTrial, rows: Sequence[Compared]) -> list[dict[str, Any]]:
    """The draft's evidence. Where it found nothing, the places of the field's cue words."""
    cases = trial.after.current_cases.filter(case__in={row.case for row in rows})
    read = {
        (run_case.case_id, result.field.key): (run_case, result.final.evidence)
        for run_case, results in results_of(trial.after, cases.prefetch_related("reports"))
        for result in results
    }
    shown = []
    for row in rows:
        run_case, evidence = read[row.case, row.field.key]
        reports = run_case.reports.all()
        spans = (evidence or cue_spans(row.field, reports))[:_MOST_EXCERPTS]
        around = {"run_case": run_case, "has_evidence": bool(evidence)}
        shown.append(row._asdict() | around | {"excerpts": excerpts(reports, spans)})
    return shown
