"""The steps from reports to an exported dataset and its analyses.

They ask only whether rows exist, so a larger study costs no more. `standing.py` does the counting,
and the steps are given again once that is in.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from django.db.models import QuerySet
from django.utils.formats import date_format
from django.utils.timezone import localtime

from reviewapp.audit.models import Event
from reviewapp.datasets.adopting import newer_runs
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.models import Version
from reviewapp.runs.models import Run, RunCase
from reviewapp.web.formatting import counted
from reviewapp.web.studies.review_stage import ReviewStage
from reviewapp.web.studies.stages import Stage
from reviewapp.web.studies.steps import Guide, Step

SURVIVAL_KINDS = ("cox", "curves", "survival", "univariate")


class Course(Guide):
    @cached_property
    def steps(self) -> list[Step]:
        return [
            self._upload(),
            self._extract(),
            *self._catch_up(Stage.EXTRACT),
            *self._reviews.steps,
            *self._catch_up(Stage.DATASET),
            self._check(),
            self._freeze(),
            self._export(),
            self._analyse(),
            self._report(),
        ]

    def _upload(self) -> Step:
        step = Step(Stage.PREPARE, "Upload reports", "A table, or PDF, Word or text files.")
        if self.study.cases.exists():
            return step.finished("See the cases", self._url("cases"), "More can be added later.")
        return step.offering("Upload reports", self._managing("upload_reports"))

    def _extract(self) -> Step:
        step = Step(
            Stage.EXTRACT, "Extract the fields", "Each case is read by a local model, or by rules."
        )
        newer = list(newer_runs(self.dataset))
        runs = [share.source for share in reversed(self.dataset.runs)]
        if all(run.state == Run.State.CANCELLED for run in runs):
            if newer:
                summary = "Adopt a run, to give the dataset its values."
                return step.offering("Choose one", self._url("dataset"), summary)
            url = self._managing("new_run") if self.study.cases.exists() else ""
            return step.offering("Start a run", url)
        if len(newer) == 1:
            step = replace(step, caution=f"The newer run “{newer[0]}” is not adopted.")
        elif newer:
            others = counted(len(newer) - 1, "other newer run")
            step = replace(step, caution=f"“{newer[0]}” and {others} are not adopted.")
        for run in runs:
            if (
                run.state != Run.State.CANCELLED
                and run.cases.filter(status__in=RunCase.OWED).exists()
            ):
                url = self._url("run", run.pk)
                if run.state == Run.State.PAUSED:
                    return step.offering("See the run", url, f"“{run}” is paused.")
                return step.offering("Watch the run", url, f"“{run}” is reading the cases.")
        summary = f"The dataset has the values of “{runs[0]}”"
        summary += f" and {counted(len(runs) - 1, 'earlier run')}." if runs[1:] else "."
        if newer:
            return step.finished("See the dataset", self._url("dataset"), summary)
        return step.finished("See the run", self._url("run", runs[0].pk), summary)

    def _catch_up(self, stage: Stage) -> Iterator[Step]:
        """A round judges a run's values, so those that people gave need not hold it up."""
        if not (self.standing and (changed := self.standing.of_values)):
            return
        if stage is (Stage.EXTRACT if self.standing.needs_extraction else Stage.DATASET):
            step = Step(stage, "Bring the values up to date", changed.words)
            yield step.offering(changed.action, changed.url)

    def _check(self) -> Step:
        summary = "People confirm or edit the values that are likeliest to be wrong."
        step = Step(Stage.DATASET, "Correct the values", summary, is_optional=True)
        url = self._url("checking") if self.dataset.shares else ""
        if self.study.allotments.filter(submitted_at=None).exists():
            return step.offering("Follow the checks", url, "Some values wait to be checked.")
        if self.study.allotments.exists():
            return step.finished("Check more", url, "All that was shared has been checked.")
        return step.offering("Check the riskiest", url)

    def _freeze(self) -> Step:
        summary = "A version keeps its values and has a hash, whatever changes later."
        step = Step(Stage.DATASET, "Freeze the dataset", summary)
        version = self._version
        if version and self._has_moved_on_from(version):
            step = replace(step, summary=f"There has been more work since {str(version).lower()}.")
        elif version:
            summary = (
                f"{version} was frozen on {date_format(localtime(version.frozen_at), 'j F Y')}."
            )
            return step.finished("See the versions", self._url("versions"), summary)
        url = self._managing("versions") if self.dataset.shares else ""
        return step.offering("Freeze a version", url)

    def _export(self) -> Step:
        summary = "For a spreadsheet, R, REDCap or FHIR, with the source of each value."
        step = Step(Stage.DATASET, "Export the dataset", summary)
        if (version := self._version) is None:
            return step
        url = self._url("version", version.number)
        if self._events("dataset.export").filter(detail__version=version.number).exists():
            return step.finished("Export it again", url, f"{version} has been downloaded.")
        return step.offering(f"Export version {version.number}", url)

    def _analyse(self) -> Step:
        summary = "With the patients' outcomes, see what the fields add to a model."
        step = Step(Stage.ANALYSE, "Analyse survival", summary, is_optional=True)
        if self.study.analyses.filter(kind__in=SURVIVAL_KINDS).exists():
            return step.finished("See the analyses", self._url("survival"))
        return step.offering(
            "Analyse survival", self._url("survival") if self.dataset.shares else ""
        )

    def _report(self) -> Step:
        step = Step(Stage.ANALYSE, "Write it up", "One file of the methods, tables and figures.")
        has_results = self._reviews.closed_rounds or self.study.analyses.exists()
        url = self._url("study_report") if has_results else ""
        downloads, latest = self._events("report.export"), self._latest_version
        if not downloads.exists():
            return step.offering("Make the report", url)
        if latest and latest.withdrawn_at:
            summary = f"{latest} was withdrawn, so the report needs a new version to cite."
        elif latest and not downloads.filter(at__gte=latest.frozen_at).exists():
            summary = f"The report was last downloaded before {str(latest).lower()} was frozen."
        else:
            return step.finished("Make it again", url, "The study report has been downloaded.")
        return replace(step, was_done=True).offering("Make it again", url, summary)

    def _has_moved_on_from(self, version: Version) -> bool:
        """Whether cases have been read again is known only from the standing."""
        if self.standing:
            return self.standing.of_version is not None
        then, now = Dataset.from_pinned(self.study, version.last_pinned), self.dataset
        if (then.shares, then.schema_version) != (now.shares, now.schema_version):
            return True
        return now.last_edit != then.last_edit

    def _events(self, action: str) -> QuerySet[Event]:
        return Event.objects.filter(study_id=self.study.pk, action=action)

    @cached_property
    def _reviews(self) -> ReviewStage:
        return ReviewStage(self.dataset, self.manages, self.standing)

    @cached_property
    def _latest_version(self) -> Version | None:
        return self.study.dataset_versions.first()

    @property
    def _version(self) -> Version | None:
        latest = self._latest_version
        return None if latest is None or latest.withdrawn_at else latest
