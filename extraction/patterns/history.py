"""A dated field, read from the words that each note adds to those before it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from extraction.fields import Field, FieldType
from extraction.patterns.answers import answers
from extraction.patterns.courses import courses_in
from extraction.patterns.dated import changed_number, statements_of
from extraction.patterns.defaults import bare_cues
from extraction.patterns.events import events_in
from extraction.patterns.findings import Finding
from extraction.patterns.plans import Plan
from extraction.patterns.sentences import by_sentence
from extraction.patterns.superseded import still_standing
from extraction.resolve.dated import Statement, dated_answers, resolve_dated
from extraction.resolve.notes import Notes
from extraction.resolve.records import Telling, resolve_records
from extraction.schema import Schema
from extraction.schema.merging import MergeRule
from extraction.schema.patterns import FieldPatterns, Mention
from extraction.values import Basis, Choice, Value


def read_history(
    schema: Schema,
    plan: Plan,
    notes: Notes,
    search: Callable[[Sequence[Mention]], list[Finding]],
) -> Value:
    field, patterns, policy = plan.field, plan.patterns, plan.policy

    def news(mentions: Sequence[Mention]) -> list[Finding]:
        findings = search(mentions)
        return [one for one in findings if not notes.is_copied(one.document.span(*one.extent))]

    findings = news(_mentions(schema, field, patterns))
    if field.type is FieldType.RECORDS:
        return resolve_records(field, notes, _tellings(field, findings, notes))
    has_own_patterns = field.key in schema.patterns.fields
    if field.type is FieldType.DATE and not has_own_patterns:  # its cues alone give more
        findings = []
    given = list(answers(schema.patterns, plan, findings))
    # Each note by itself, since a later one never takes back what was true on an earlier day.
    standing = [
        answer
        for document in dict.fromkeys(answer.finding.document for answer in given)
        for answer in still_standing(
            field,
            plan.within.rule,
            [answer for answer in given if answer.finding.document is document],
        )
    ]
    statements = list(statements_of(field, patterns, standing, notes))
    if not has_own_patterns and (field.positive or field.type is FieldType.DATE):
        answered = {notes.wording(span) for one in statements for span in one.value.evidence}
        statements += [
            statement
            for statement in _of_events(field, policy.rule, news([bare_cues(field)]), notes)
            if answered.isdisjoint(map(notes.wording, statement.value.evidence))
        ]
    return resolve_dated(policy.rule, dated_answers(notes, statements), notes.index_date)


def _mentions(schema: Schema, field: Field, patterns: FieldPatterns) -> list[Mention]:
    if field.lasting and field.key in schema.patterns.fields:  # whose options are its mentions
        return [*patterns.mentions, bare_cues(field)]
    if field.type is FieldType.NUMBER and field.cues:
        return [*patterns.mentions, changed_number(field)]
    return list(patterns.mentions)


def _tellings(field: Field, findings: Sequence[Finding], notes: Notes) -> Iterator[Telling]:
    for sentence, own in by_sentence(findings, notes):
        yield from (courses_in if field.lasting else events_in)(field, sentence, own)


def _of_events(
    field: Field, rule: MergeRule, cues: Sequence[Finding], notes: Notes
) -> Iterator[Statement]:
    """Where a cue is itself the news: "CT today shows metastases" is a yes, and gives a date."""
    for telling in _tellings(field, cues, notes):
        value, date, note = telling.value, telling.record.start, telling.note
        if field.positive:
            if option := field.negative if telling.is_denial else field.positive:
                is_past = not (telling.is_denial or telling.begins or date)
                yield Statement(replace(value, content=Choice(option)), note, date, is_past)
        elif date:
            yield Statement(replace(value, content=date), note)
        elif telling.begins and rule is MergeRule.EARLIEST and (now := notes.calendar(note).now):
            detail = "the date of the first note to tell of it"
            yield Statement(replace(value, content=now, basis=Basis.INFERRED, detail=detail), note)
