"""Reading a case whose dated fields go on past the landmark, and what is recorded of that."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from django.db.models import F, Q, QuerySet

from extraction import values as extracted
from extraction.resolve.notes import Notes
from extraction.schema.merging import MergeRule
from reviewapp.runs.models import FollowUp, Run, RunCase
from reviewapp.runs.selection import Selection
from reviewapp.studies.landmark import is_late, origin_of
from reviewapp.studies.models import Case, Report, Study


def timing_of(run: Run, case: int) -> FollowUp | None:
    """As things stand now, and unsaved. None unless the run reads cases over time."""
    selection = Selection.model_validate(run.selection)
    if not (selection.follows_up or run.dated_keys):
        return None
    days = _landmark_days(run) if selection.to_landmark else None
    own = Case.objects.filter(pk=case).first()  # it may have been erased a moment ago
    return FollowUp(origin=own.origin if own else None, landmark_days=days)


def as_read(reports: Iterable[Report], timing: FollowUp | None) -> list[extracted.Report]:
    if timing is None:
        return [extracted.Report(report.kind, report.text, report.date) for report in reports]
    return [
        extracted.Report(one.kind, one.text, one.date, timing.origin, timing.held_back(one.date))
        for one in reports
    ]


def follow_ups_of(
    run: Run, cases: Mapping[int, int], stored: Mapping[int, Sequence[Report]]
) -> dict[int, FollowUp]:
    """By run case, given each one's case and reports. They are unsaved."""
    follow_ups = {}
    for pk, case in cases.items():
        if not (follow_up := timing_of(run, case)):
            break
        follow_up.run_case_id, follow_up.copies = pk, _copies_in(run, stored[pk])
        follow_ups[pk] = follow_up
    return follow_ups


def _copies_in(run: Run, stored: Sequence[Report]) -> list[list[int]]:
    """What its dated fields skip, as `FollowUp.copies` keeps it."""
    notes = Notes(as_read(stored, None), run.schema_version.schema.dated_fields)
    copies = notes.copies if run.dated_keys else []
    return [[stored[one.note].pk, one.start, one.end, stored[one.source].pk] for one in copies]


def retimed(run: Run, run_cases: QuerySet[RunCase]) -> set[int]:
    """The cases that would be read otherwise, now that the landmark or their origin has moved."""
    selection, schema = Selection.model_validate(run.selection), run.schema_version.schema
    if not (selection.follows_up or run.dated_keys):
        return set()
    days = _landmark_days(run) if selection.to_landmark else None
    readings = FollowUp.objects.filter(run_case__in=run_cases).annotate(
        case=F("run_case__case"), now=origin_of("run_case__case")
    )
    same_origin = Q(origin=F("now")) | Q(origin=None, now=None)
    moved = {
        one.pk: one
        for one in readings.defer("copies").exclude(
            pk__in=readings.filter(same_origin, landmark_days=days).values("pk")
        )
    }
    dates: dict[int, list[datetime.date | None]] = defaultdict(list)
    if moved and len(run.dated_keys) < len(run.field_keys):
        for run_case, date in run_cases.values_list("pk", "reports__date"):
            dates[run_case].append(date)
    rules = {schema.merging.rule(schema.by_key[key]) for key in run.dated_keys}
    return {
        one.case
        for pk, one in moved.items()
        if (MergeRule.NEAREST in rules and one.origin != one.now)
        or any(
            one.held_back(date) != (days is not None and is_late(date, one.now, days))
            for date in dates[pk]
        )
    }


def _landmark_days(run: Run) -> int:
    return Study.objects.values_list("landmark_days", flat=True).get(pk=run.study_id)
