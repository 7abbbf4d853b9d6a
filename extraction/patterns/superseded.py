"""Leaves out the answers that an amendment, or a later change of habit, has replaced."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from extraction.fields import Field, FieldType
from extraction.patterns.answers import Answer
from extraction.patterns.document import Document
from extraction.schema.merging import MergeRule
from extraction.text.triggers import Modifier
from extraction.values import Stage

# Above the rank of any reading.
_AMENDED_RANK = 1000


def still_standing(field: Field, rule: MergeRule, answers: Sequence[Answer]) -> list[Answer]:
    """`answers` are in the order of the reports and of their text."""
    standing: list[Answer] = []
    for document, found in groupby(answers, _document):
        own = _without_ended_resumptions(document, list(found))
        amending = _amending(field, rule, document, own) if document.amendments else []
        if amending:
            earlier = [answer for answer in own if not any(answer is new for new in amending)]
            if not earlier:
                earlier = _of_amended_report(document, standing)
            replaced = set(map(id, _replaced(field, rule, earlier, amending)))
            standing = [answer for answer in standing if id(answer) not in replaced]
            own = [answer for answer in own if id(answer) not in replaced]
            if field.type is FieldType.TNM and earlier:
                # An earlier stage stays for its other parts, and must lose on these.
                own = [_outranking(answer) if answer in amending else answer for answer in own]
        standing += own
    return standing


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
    alike = [answer for answer in answers if _document(answer).report.kind == notice.report.kind]
    return alike if len(set(map(_document, alike))) == 1 else []


def _replaced(
    field: Field, rule: MergeRule, earlier: list[Answer], amending: list[Answer]
) -> list[Answer]:
    if field.type is FieldType.TNM:
        restated = {letter for answer in amending for letter in _parts(answer)}
        return [answer for answer in earlier if _parts(answer) <= restated]
    if rule is MergeRule.SUM:
        # One specimen's count may be amended, and the others left as they were.
        totals = {answer.out_of for answer in amending} - {None}
        if same_specimens := [answer for answer in earlier if answer.out_of in totals]:
            return same_specimens
    return earlier


def _parts(stage: Answer) -> set[str]:
    return {part.letter for part in stage.value.content_as(Stage).parts}


def _outranking(answer: Answer) -> Answer:
    reading = answer.finding.reading.model_copy(update={"rank": _AMENDED_RANK})
    return replace(answer, finding=replace(answer.finding, reading=reading))
