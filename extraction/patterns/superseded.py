"""Leaves out the answers that an amendment, or a later change of habit, has replaced."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import groupby
from typing import NamedTuple

from extraction.fields import Field, FieldType
from extraction.patterns.answers import Answer
from extraction.patterns.document import Document
from extraction.schema.merging import MergeRule
from extraction.text.cues import mentions
from extraction.text.triggers import Modifier, word_list
from extraction.values import Stage
from extraction.values.stages import StagePart


class _Report(NamedTuple):
    document: Document
    answers: list[Answer]
    # Those of its answers that an amendment gives.
    amending: list[Answer]


def still_standing(field: Field, rule: MergeRule, answers: Sequence[Answer]) -> list[Answer]:
    """`answers` are in the order of the reports and of their text."""
    documents = set(map(_document, answers))
    if not any(one.amendments or one.context.has(Modifier.RESUMED) for one in documents):
        return list(answers)
    reports = []
    for document, found in groupby(answers, _document):
        own = _without_ended_resumptions(document, list(found))
        amending = _amending(field, rule, document, own) if document.amendments else []
        reports.append(_Report(document, own, amending))
    standing: list[Answer] = []
    # A notice may be filed before the report that it amends.
    for document, own, amending in sorted(reports, key=_turn):
        if 0 < len(amending) < len(own):
            own = _amended(field, rule, own, _apart_from(own, amending), amending)
        elif amending and (earlier := _of_amended_report(document, standing)):
            standing = _amended(field, rule, standing, earlier, amending)
            own = [replace(answer, amends=_document(earlier[0])) for answer in own]
        standing += own
    return sorted(standing, key=lambda answer: _document(answer).number)


def _turn(report: _Report) -> tuple[bool, date]:
    is_notice = len(report.amending) == len(report.answers)
    return is_notice, (is_notice and report.document.report.date) or date.min


def _document(answer: Answer) -> Document:
    return answer.finding.document


def _without_ended_resumptions(document: Document, answers: list[Answer]) -> list[Answer]:
    """In "resumed smoking in 2005, quit smoking in 2015", the second mention ends the first."""
    if not document.context.has(Modifier.RESUMED):
        return answers
    changes = {
        scope
        for answer in answers
        for change in (Modifier.STOPPED, Modifier.RESUMED)
        for scope in document.context.covering(change, *answer.finding.words)
    }
    latest = document.context.latest(changes)
    if latest and Modifier.RESUMED in latest.trigger.modifiers:
        return answers
    return [answer for answer in answers if answer.finding.reading.when is not Modifier.RESUMED]


def _amending(
    field: Field, rule: MergeRule, document: Document, answers: list[Answer]
) -> list[Answer]:
    """The answers of the last amendment that plainly gives any. A list is only added to."""
    if field.is_free_text or field.type is FieldType.MULTIPLE_CHOICE:
        return []
    least_weight = 2 if rule is MergeRule.VOTE and field.type is not FieldType.TNM else 1
    plain = [
        (document.span(*answer.finding.words), answer)
        for answer in answers
        if answer.finding.reading.rank >= 0 and answer.finding.reading.weight >= least_weight
    ]
    for amendment in reversed(document.amendments):
        within = [answer for span, answer in plain if amendment.start <= span.start < amendment.end]
        if within:
            return within
    return []


def _of_amended_report(notice: Document, answers: list[Answer]) -> list[Answer]:
    """An amendment may come as a report of its own. Which it amends is never guessed."""
    amendable = {other for other in map(_document, answers) if _may_amend(notice, other)}
    if len(amendable) > 1:
        amendable = {other for other in amendable if other.kind == notice.kind}
    if len(amendable) != 1:
        return []
    return [answer for answer in answers if _document(answer) in amendable]


def _may_amend(notice: Document, other: Document) -> bool:
    if notice.report.date and other.report.date and other.report.date > notice.report.date:
        return False
    if other.report.kind == notice.report.kind:
        return True
    # One that is filed as an "addendum" does not say to what kind of report.
    return mentions(notice.report.kind, (*word_list("amendment"), *word_list("addendum")))


def _amended(
    field: Field,
    rule: MergeRule,
    answers: list[Answer],
    earlier: list[Answer],
    amending: list[Answer],
) -> list[Answer]:
    """`answers`, less whatever `amending` states again of those among them that are `earlier`."""
    if field.type is FieldType.TNM:
        restated = {part.letter for answer in amending for part in _parts(answer)}
        remains = {id(answer): _without_parts(answer, restated) for answer in earlier}
        return [kept for answer in answers if (kept := remains.get(id(answer), answer))]
    if rule is MergeRule.SUM:
        # One specimen's count may be amended, and the others left as they were.
        totals = {answer.out_of for answer in amending} - {None}
        earlier = [answer for answer in earlier if answer.out_of in totals] or earlier
    return _apart_from(answers, earlier)


def _apart_from(answers: list[Answer], others: list[Answer]) -> list[Answer]:
    left_out = set(map(id, others))
    return [answer for answer in answers if id(answer) not in left_out]


def _parts(stage: Answer) -> tuple[StagePart, ...]:
    return stage.value.content_as(Stage).parts


def _without_parts(stage: Answer, letters: set[str]) -> Answer | None:
    kept = tuple(part for part in _parts(stage) if part.letter not in letters)
    return replace(stage, value=replace(stage.value, content=Stage(kept))) if kept else None
