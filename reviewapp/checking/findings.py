"""What people have found of a dataset's values, as long as it still holds.

A finding lapses when the case's reports or the field's definition are no longer those it was of.
"""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from django.db.models import QuerySet

from extraction.schema.lineage import Counterpart, counterparts
from extraction.values import Content, load_answer
from reviewapp.access.actors import SYSTEM
from reviewapp.checking.models import Check
from reviewapp.datasets.changes import redefined_since
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import current_reports
from reviewapp.runs.changed import changed_among
from reviewapp.studies.models import SchemaVersion

Place = tuple[int, str]  # a case's primary key, and a field's present key


class Finding(NamedTuple):
    content: Content
    is_right: bool = True
    # If so, a value that differs from it is wrong.
    is_only_answer: bool = True

    def calls_wrong(self, content: Content) -> bool | None:
        """None if it does not say."""
        if self.content.matches(content):
            return not self.is_right
        return True if self.is_right and self.is_only_answer else None


def findings_of(dataset: Dataset) -> dict[Place, Finding]:
    """The last word on each value."""
    said = sorted([*_of_panels(dataset), *_of_checks(dataset)], key=itemgetter(0))
    return {place: finding for _, place, finding in said}


def still_as_shown(
    dataset: Dataset, checks: QuerySet[Check]
) -> Iterator[tuple[Check, Place, Content]]:
    """Those whose reports and definition stand, each with its value in the present words."""
    listed = list(checks.select_related("allotment").prefetch_related("schema_version"))
    reports = current_reports(dataset.study, {check.allotment.case_id for check in listed})
    unchanged = cache(lambda version: _unchanged_fields(version, dataset))
    for check in listed:
        case, counterpart = check.allotment.case_id, unchanged(check.schema_version).get(check.key)
        if counterpart and set(check.reports) == set(reports.get(case, ())):
            yield check, (case, counterpart.field.key), counterpart.carry(check.content)


def _of_checks(dataset: Dataset) -> Iterator[tuple[datetime, Place, Finding]]:
    """The confirmations. What was changed is in the dataset, as an edit."""
    agreed = Check.objects.filter(allotment__study=dataset.study, agrees=True, edit=None)
    for check, place, content in still_as_shown(dataset, agreed):
        if when := check.allotment.submitted_at:
            yield when, place, Finding(content, is_only_answer=False)


def _of_panels(dataset: Dataset) -> Iterator[tuple[datetime, Place, Finding]]:
    """Of closed rounds only, since an open round's verdicts are sealed."""
    for round_ in dataset.study.rounds.filter(is_practice=False):
        if round_.closed_at is None:
            continue
        from reviewapp.references.standings import standings_of  # pandas loads slowly

        run = round_.run
        unchanged = _unchanged_fields(run.schema_version, dataset)
        changed = changed_among(run, run.cases.filter(pk__in=round_.cases.values("run_case")))
        for standing in standings_of(actor=SYSTEM, round_=round_):
            counterpart, field = unchanged.get(standing.field.key), standing.field
            if counterpart is None or standing.case.pk in changed:
                continue
            place = standing.case.pk, counterpart.field.key
            when = standing.history[0].made_at if standing.history else round_.closed_at
            if standing.answer:
                right = counterpart.carry(load_answer(field, standing.answer))
                yield when, place, Finding(right, is_only_answer=not field.is_free_text)
            elif standing.disagree > standing.agree and not standing.history:
                shown = counterpart.carry(standing.item.shown.content(field))
                yield when, place, Finding(shown, is_right=False)


def _unchanged_fields(version: SchemaVersion, dataset: Dataset) -> dict[str, Counterpart]:
    redefined = redefined_since(version, dataset)
    renamed = counterparts(version.schema, dataset.schema)
    return {key: now for key, now in renamed.items() if now.field not in redefined}
