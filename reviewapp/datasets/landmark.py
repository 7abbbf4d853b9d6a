"""A dataset as it stood at the landmark, and mending the runs that have read past it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.datasets.changes import cases_to_read_again
from reviewapp.datasets.dataset import Dataset, Share
from reviewapp.datasets.following import rule_keys
from reviewapp.datasets.models import Edit
from reviewapp.datasets.values import read_dataset
from reviewapp.references.models import Reference
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.models import FollowUp, Run
from reviewapp.runs.operations import read_changed_cases, refuse_if_unsteerable, stop_at_landmark
from reviewapp.runs.selection import Selection
from reviewapp.studies.landmark import found_to_be_late, late_reports
from reviewapp.studies.models import Report, Study


class Lateness:
    """Which of a dataset's sources knew of a report after a landmark of so many days."""

    def __init__(self, dataset: Dataset, days: int | None) -> None:
        """With no days, no report is late."""
        self._dataset, self._days = dataset, days

    @cached_property
    def reports(self) -> dict[int, int]:
        """Each with its case. Replaced ones too, since a run or a person may have read those."""
        if self._days is None:
            return {}
        study = self._dataset.study
        dated_late = late_reports(Report.objects.filter(case__study=study), self._days)
        return dated_late | found_to_be_late(study, self._days)

    @cached_property
    def references(self) -> list[Reference]:
        """One late report rules out all of a panel's answers.

        Keeping the others would correct only cases without late reports, and who has those
        depends on the outcome.
        """
        adopted = [share.source for share in self._dataset.references]
        return [reference for reference in adopted if self.was_seen_by(reference)]

    @cached_property
    def edits(self) -> list[Edit]:
        return [edit for edit in self._dataset.edits if not self._was_known(edit)]

    @property
    def in_time(self) -> Dataset:
        """Without those references and edits. Its runs are for `runs` to check."""
        kept = [share for share in self._dataset.references if share.source not in self.references]
        left_out = frozenset(edit.pk for edit in self.edits)
        has_dated = any(share.source.dated_keys for share in self._dataset.runs)
        return replace(
            self._dataset,
            references=tuple(kept),
            edits_left_out=left_out,
            reports_left_out=frozenset(self.reports if has_dated else ()),
        )

    def runs(self, fields: Collection[str] | None = None) -> dict[Run, set[int]]:
        """Each with the cases for which it read a late report and gives one of these fields."""
        read = {share.source: self._read_late(share.source) for share in self._dataset.runs}
        if not any(read.values()):
            return {}
        if fields is not None and (ruled := rule_keys(self._dataset)) & set(fields):
            fields = {*fields, *ruled}
        found = defaultdict(set)
        schema = self._dataset.schema
        dated = {run: Share(run, tuple(run.dated_keys)).keys_in(schema) for run in read}
        for key, values in read_dataset(self._dataset, fields=fields).items():
            for case, held in values.items():
                # A dated field is taken back to the landmark without being read again.
                if held.run and case in read[held.run] and key not in dated[held.run]:
                    found[held.run].add(case)
        return dict(found)

    def was_seen_by(self, reference: Reference) -> bool:
        """Whether its panel was shown a late report. A registry was not made from the reports."""
        if not self.reports or reference.is_partial:
            return False
        if reference.round is None:  # a copy, whose panel may have seen any report
            cases = set(reference.cases.values_list("pk", flat=True))
            return not cases.isdisjoint(self.reports.values())
        shown = reference.round.cases.values_list("run_case__reports", flat=True)
        return not self.reports.keys().isdisjoint(shown)

    def _read_late(self, run: Run) -> set[int]:
        """Nobody knows what another tool read, so imported values are taken as given."""
        if not self.reports or run.source == Run.Source.IMPORT:
            return set()
        timings = FollowUp.objects.filter(run_case__in=run.current_cases).defer("copies").in_bulk()
        read = run.current_cases.values_list("pk", "case", "reports", "reports__date")
        return {
            case
            for reading, case, report, date in read
            if report in self.reports
            and not (reading in timings and timings[reading].held_back(date))
        }

    def _was_known(self, edit: Edit) -> bool:
        """Its author's word holds for that landmark and any later one."""
        if edit.known_by_landmark is False:
            return False
        if edit.known_by_landmark and edit.landmark_days <= (self._days or 0):
            return True
        return self.reports.keys().isdisjoint([edit.report_id] if edit.report_id else edit.reports)


def read_short(dataset: Dataset) -> dict[Run, set[int]]:
    """Runs that stop at the landmark, with the cases whose reports up to it are others now."""
    return {
        run: cases
        for run, cases in cases_to_read_again(dataset).items()
        if Selection.model_validate(run.selection).to_landmark and run.state != Run.State.CANCELLED
    }


def read_to_landmark(*, actor: Actor, study: Study, run: Run | None = None) -> dict[Run, set[int]]:
    """The adopted runs, or that one, read again the cases that they read too far or too little."""
    require_off_panel(actor, Permission.MANAGE, study)
    study.refresh_from_db(fields=["landmark_days"])
    dataset = Dataset.current(study, run)
    owed, short = Lateness(dataset, study.landmark_days).runs(), read_short(dataset)
    for too_far in owed:  # before any is changed
        refuse_if_unsteerable(too_far)
    for too_far in owed:
        stop_at_landmark(actor=actor, run=too_far)
    for behind, cases in short.items():
        if behind not in owed:  # stopping it has it read all its changed cases
            read_changed_cases(actor=actor, run=behind, cases=cases)
        owed[behind] = owed.get(behind, set()) | cases
    return owed
