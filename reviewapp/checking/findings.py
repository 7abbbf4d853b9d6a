"""What people have found of a dataset's values, as long as it still holds.

A finding lapses when the case's reports or the field's definition are no longer those it was of.
"""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from django.db.models import QuerySet

from extraction.values import Content, load_answer
from reviewapp.checking.models import Check
from reviewapp.datasets.changes import unchanged_fields
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import current_reports
from reviewapp.references.adjudication import decisions_on
from reviewapp.reviews.judgements import counted_items, judgements_of
from reviewapp.runs.changed import changed_among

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
    unchanged = cache(lambda version: unchanged_fields(version, dataset))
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
        unchanged = unchanged_fields(round_.run.schema_version, dataset)
        changed = changed_among(round_.run, round_.run_cases)
        decided = dict(decisions_on(round_).order_by("revision").values_list("item", "made_at"))
        # A carried value says only what the round that judged it does.
        for judged in judgements_of(counted_items(round_).filter(carried_from=None)):
            counterpart, field = unchanged.get(judged.field.key), judged.field
            if counterpart is None or judged.case_id in changed:
                continue
            place = judged.case_id, counterpart.field.key
            when = decided.get(judged.item_id, round_.closed_at)
            if judged.answer:
                answer = load_answer(field, judged.answer) if judged.is_disputed else judged.shown
                right = counterpart.carry(answer)
                yield when, place, Finding(right, is_only_answer=not field.is_free_text)
            elif judged.disagree > judged.agree and judged.is_unsettled:
                yield when, place, Finding(counterpart.carry(judged.shown), is_right=False)
