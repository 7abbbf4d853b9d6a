"""Where a study stands, as the steps from reports to a reference."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.access.roles import Permission
from reviewapp.datasets.adopting import newer_runs
from reviewapp.datasets.changes import cases_to_read_again
from reviewapp.datasets.dataset import Dataset
from reviewapp.references.models import Answer
from reviewapp.references.operations import draft_reference
from reviewapp.reviews.models import Item, Round, Verdict
from reviewapp.reviews.progress import panel_progress
from reviewapp.reviews.rounds import USUAL_PANEL
from reviewapp.runs.models import Run
from reviewapp.runs.progress import progress_of
from reviewapp.studies.models import Report, Study
from reviewapp.studies.permissions import reviewers_of
from reviewapp.web.formatting import counted
from reviewapp.web.rounds.forms import reviewable_runs


@dataclass(frozen=True)
class Step:
    title: str
    done: bool
    summary: str
    action: str = ""
    url: str = ""
    caution: str = ""


def steps_of(study: Study, granted: set[Permission]) -> list[Step]:
    """Only for someone who may read results and is not blinded.

    Someone who cannot take a step is told where it stands, with no link.
    """
    manages = Permission.MANAGE in granted
    steps = (_reports, _extraction, _dataset, _panel, _review, _results, _reference)
    return [step(study, manages) for step in steps]


def _reports(study: Study, manages: bool) -> Step:
    title = "Upload reports"
    reports = Report.objects.filter(case__study=study, is_current=True)
    if cases := study.cases.count():
        # A registry or a table of outcomes can name patients who have no report here.
        reported = reports.order_by().values("case").distinct().count()
        summary = f"{counted(reports.count(), 'report')} in {counted(reported or cases, 'case')}."
        return Step(title, True, summary, "See the cases", reverse("cases", args=[study.pk]))
    url = reverse("upload_reports", args=[study.pk]) if manages else ""
    return Step(title, False, "A table, or PDF, Word or text files.", title, url)


def _extraction(study: Study, manages: bool) -> Step:
    title = "Extract the fields"
    runs = study.runs.without_tryouts().filter(has_fixed_cases=False)
    runs = runs.exclude(state=Run.State.CANCELLED)
    run = runs.exclude(source=Run.Source.IMPORT).first() or runs.first()
    if run is None:
        url = reverse("new_run", args=[study.pk]) if manages and study.cases.exists() else ""
        return Step(title, False, "A local model reads each case.", "Start a run", url)
    progress = progress_of(run)
    summary = f"“{run}” has read {progress.finished:,} of {counted(progress.total, 'case')}."
    action = "Watch the run" if progress.is_running else "See the run"
    return Step(title, not progress.left, summary, action, reverse("run", args=[study.pk, run.pk]))


def _dataset(study: Study, manages: bool) -> Step:
    title, dataset = "Keep the dataset", Dataset.current(study)
    url, newer = reverse("dataset", args=[study.pk]), list(newer_runs(dataset))
    if not dataset.fields:
        if newer:
            return Step(title, False, "No run is adopted, so it has no values.", "Choose one", url)
        return Step(title, False, "The current value of each field, which you can correct.")
    summary = f"The current values of {counted(len(dataset.fields), 'field')}"
    edits = dataset.edits.count()
    summary += f", with {counted(edits, 'edit')}." if edits else ", which can be corrected."
    caution = ""
    if len(newer) == 1:
        caution = f"The newer run “{newer[0]}” is not adopted."
    elif newer:
        caution = f"“{newer[0]}” and {counted(len(newer) - 1, 'other newer run')} are not adopted."
    if changed := set[int]().union(*cases_to_read_again(dataset).values()):
        caution += (
            f" The reports of {counted(len(changed), 'case')} have changed since they were read."
        )
    return Step(title, True, summary, "See the dataset", url, caution.strip())


def _panel(study: Study, manages: bool) -> Step:
    reviewers = reviewers_of(study).count()
    done = reviewers >= USUAL_PANEL or study.rounds.exists()
    summary = f"{counted(reviewers, 'reviewer')}{'' if done else '; the usual panel is three'}."
    url = reverse("people", args=[study.pk]) if manages else ""
    return Step("Add reviewers", done, summary, "See the people" if done else "Add people", url)


def _review(study: Study, manages: bool) -> Step:
    title = "Review a sample"
    if round_ := study.rounds.filter(closed_at=None).first():
        progress = panel_progress(actor=SYSTEM, round_=round_)
        summary = (
            f"“{round_}” is open, with {progress.submitted:,} of "
            f"{counted(progress.total, 'review')} submitted."
        )
        action = "Close the round" if manages and not progress.left else "Follow the round"
        return Step(title, False, summary, action, reverse("round", args=[study.pk, round_.pk]))
    if round_ := _last_closed(study):
        url = reverse("round", args=[study.pk, round_.pk])
        return Step(title, True, f"“{round_}” is closed.", "See the round", url)
    summary = "Each reviewer judges the same cases."
    if study.rounds.exists():
        summary = "The rounds so far were for practice, or had no verdicts."
    can_draw = manages and reviewable_runs(study).exists() and reviewers_of(study).exists()
    url = reverse("new_round", args=[study.pk]) if can_draw else ""
    return Step(title, False, summary, "Draw a sample", url)


def _results(study: Study, manages: bool) -> Step:
    title = "Read the results"
    round_ = _last_closed(study)
    if round_ is None:
        return Step(title, False, "Accuracy and agreement, once a round is closed.")
    summary = f"How the panel judged “{round_}”, field by field."
    url = reverse("results", args=[study.pk, round_.pk])
    seen = study.analyses.filter(kind="rounds", settings__round=round_.pk).exists()
    return Step(title, seen, summary, "See the results", url)


def _reference(study: Study, manages: bool) -> Step:
    title = "Finish the reference"
    round_ = _last_closed(study)
    if round_ is None:
        return Step(title, False, "Settle the disputed values, and download the right answers.")
    draft = draft_reference(actor=SYSTEM, round_=round_)
    if unsettled := draft.counts[Answer.Status.UNSETTLED]:
        summary = f"“{round_}” has {counted(unsettled, 'disputed value')} to settle."
        url = reverse("adjudication", args=[study.pk, round_.pk]) if manages else ""
        return Step(title, False, summary, "Settle disputes", url)
    summary = f"Every value of “{round_}” is settled."
    if draft.is_frozen:
        url = reverse("reference", args=[study.pk, draft.versions[0].pk])
        return Step(title, True, summary, "Get the reference", url)
    url = reverse("results", args=[study.pk, round_.pk]) if manages else ""
    return Step(title, False, summary, "Freeze the reference", url)


def _last_closed(study: Study) -> Round | None:
    """The latest that counts for something."""
    given = Verdict.objects.filter(assignment__seat__round=OuterRef("pk")).exclude(agrees=None)
    carried = Item.objects.filter(case__round=OuterRef("pk")).exclude(carried_from=None)
    counted = study.rounds.filter(Exists(given) | Exists(carried), is_practice=False).exclude(
        closed_at=None
    )
    return counted.order_by("closed_at").last()
