"""What has changed of a run: its cases' reports since it read them, or its pinned values."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from extraction.schema.lineage import label_in
from reviewapp.runs.follow_up import retimed
from reviewapp.runs.keeping import kept_of_run
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.reruling import keys_that_changed
from reviewapp.runs.selection import Selection, selected_reports
from reviewapp.studies.landmark import origin_of
from reviewapp.studies.models import Report

Pin = Mapping[str, Any]  # a state of a run, as `pin_values` gives it


def changed_cases(run: Run) -> dict[int, list[int]]:
    """Each with the reports that the run would read now. Not those that it is reading again."""
    return kept_of_run(run, "changed", lambda: changed_among(run, run.settled_cases))


def outdated_cases(run: Run) -> Collection[int]:
    """As `changed_cases`, with those that it is reading again, whose old values still stand."""
    again = run.current_cases.filter(case__in=run.next_tries.values("case"))
    being_read = changed_among(run, again) if run.next_tries.exists() else {}
    return changed_cases(run) | being_read


def changed_among(run: Run, run_cases: QuerySet[RunCase]) -> dict[int, list[int]]:
    """Imported values never count, since nobody knows what their tool read."""
    if run.source == Run.Source.IMPORT:
        return {}
    selection = Selection.model_validate(run.selection)
    read = defaultdict(set)
    for case, report in _suspects(run_cases, selection):
        read[case].add(report)
    moved = retimed(run, run_cases)
    now = selected_reports(run.study, selection, {*read, *moved})
    return {
        case: now.get(case, [])
        for case in [*read, *moved]
        if case in moved or read[case] - {None} != set(now.get(case, []))
    }


def changes_in_reading(run: Run, then: Pin, now: Pin) -> Iterator[str]:
    if now["cases"] < then["cases"]:
        yield f"The run “{run}” has lost a case to an erasure."
    elif (now["cases"], now["last"]) != (then["cases"], then["last"]):
        yield f"The run “{run}” has read more cases, or some of them again."


def ruled_otherwise(run: Run, then: Pin) -> set[str]:
    """The fields in which its rules now give other values than those that it had then."""
    return keys_that_changed(run, then["rules"], run.rules_id, last=then["last"] or 0)


def changes_by_rules(run: Run, keys: Collection[str]) -> Iterator[str]:
    if keys:
        own, now = run.schema_version.schema, run.study.schema_version.schema
        labels = [label_in(now, key, of=own) for key in own.by_key if key in keys]
        yield (
            f"Other rules have been applied to the run “{run}”, and have changed values of "
            f"{', '.join(labels)}."
        )


def _suspects(run_cases: QuerySet[RunCase], selection: Selection) -> Iterator[tuple[int, int]]:
    """With the reports that they read. Under a window, a new index date can change any case."""
    if not selection.has_window:
        pins = RunCase.reports.through.objects
        unread = Report.objects.filter(case=OuterRef("case"), is_current=True).exclude(
            Exists(pins.filter(report=OuterRef("pk"), runcase=OuterRef(OuterRef("pk"))))
        )
        unread = unread.filter(kind__in=selection.kinds) if selection.kinds else unread
        may_be_gone = Q(report__is_current=False)
        if selection.ends_at_landmark:
            may_be_gone |= Q(report__date__gt=origin_of("report__case"))
        gone = pins.filter(may_be_gone, runcase=OuterRef("pk"))
        run_cases = run_cases.filter(Exists(unread) | Exists(gone))
    return run_cases.values_list("case", "reports").iterator()
