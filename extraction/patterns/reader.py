"""The built-in model: reads a case's values with the patterns of its schema."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from extraction.cancelling import Cancellation
from extraction.fields import Field
from extraction.patterns.answers import Answer, answers
from extraction.patterns.candidates import candidates_of
from extraction.patterns.deadline import TooSlow, seconds_for, within
from extraction.patterns.document import Document
from extraction.patterns.findings import MOST_MENTIONS, Finding, find
from extraction.patterns.history import read_history
from extraction.patterns.languages import explained, why_unread
from extraction.patterns.plans import Plan, plans_of
from extraction.patterns.processes import read_in_child
from extraction.patterns.superseded import still_standing
from extraction.resolve.notes import Notes
from extraction.resolve.resolving import resolve
from extraction.schema import Schema
from extraction.schema.languages import known_languages
from extraction.schema.merging import MergeRule
from extraction.schema.patterns import OPENING, Mention, PatternSpec, Subject
from extraction.text.context import NO_FINDING
from extraction.values import FAILED, NO_ANSWER, Flag, Report, Source, Value
from extraction.values.signs import Sign

_GATHERING = (MergeRule.SUM, MergeRule.UNION)
_NOT_FOUND = Value(NO_ANSWER)
_CUT_SHORT = Flag("patterns", f"Only the first {MOST_MENTIONS:,} mentions in a report were read.")


def readable_fields(schema: Schema) -> tuple[str, ...]:
    """The keys that `read_case` answers, in the schema's order."""
    return tuple(plans_of(schema))


def read_case(
    schema: Schema, reports: Sequence[Report], cancellation: Cancellation | None = None
) -> dict[str, Value]:
    """A value for each readable field, with evidence in the reports exactly as they were given.

    A field whose patterns outlast their deadline is failed, with the cause.
    """
    if threading.current_thread() is not threading.main_thread():
        return read_in_child(read_case, schema, reports, cancellation or Cancellation())
    plans = plans_of(schema)
    try:
        documents = _documents(schema, reports)
    except TooSlow as cause:
        return dict.fromkeys(plans, Value(FAILED, detail=str(cause)))
    values, notes = {}, Notes(reports, schema.dated_fields)
    in_time = [document for document in documents if not document.report.is_late]
    unread_of_all, unread_in_time = why_unread(documents), why_unread(in_time)
    seconds = seconds_for(reports)
    for key, plan in plans.items():
        if plan.is_dated:
            read, unread = partial(_read_dated_field, schema, plan, documents, notes), unread_of_all
        else:
            read, unread = partial(_read_field, schema.patterns, plan, in_time), unread_in_time
        try:
            value = within(seconds, read, blaming=f"A pattern of “{plan.field.label}”")
            values[key] = explained(value, unread) if unread else value
        except TooSlow as cause:
            values[key] = Value(FAILED, detail=str(cause))
    return values


def recognise(
    schema: Schema, reports: Sequence[Report], cancellation: Cancellation | None = None
) -> list[Source]:
    """Each report with the schema's kind that it is of, so that a model's answers rank alike."""
    unranked = [Source(number, report.kind, report.date) for number, report in enumerate(reports)]
    if len(reports) == 1 or not schema.patterns.kinds:
        return unranked
    if threading.current_thread() is not threading.main_thread():
        return read_in_child(recognise, schema, reports, cancellation or Cancellation())
    try:
        return [document.source for document in _documents(schema, reports)]
    except TooSlow:  # which the second opinion reports
        return unranked


def _documents(schema: Schema, reports: Sequence[Report]) -> list[Document]:
    spec, known = schema.patterns, known_languages(schema)
    return within(
        seconds_for(reports),
        lambda: [Document(spec, number, report, known) for number, report in enumerate(reports)],
        blaming="A pattern under 'ignore', 'kinds' or 'sections'",
    )


def _read_field(spec: PatternSpec, plan: Plan, documents: Sequence[Document]) -> Value:
    field, patterns, policy = plan.field, plan.patterns, plan.policy
    value, is_partial = _NOT_FOUND, False
    for sections in plan.searches:
        findings, cut_short = find(
            spec, patterns.mentions, documents, sections, plan.disregard, patterns.needs
        )
        is_partial |= cut_short
        if not findings:
            continue
        if patterns.leave_out:
            findings = _apart_from(spec, patterns.leave_out, findings, documents)
        given = list(answers(spec, plan, findings))
        standing = still_standing(field, plan.within.rule, given)
        if len(standing) < len(given):  # What was replaced overrules nothing.
            replaced = {id(a.finding) for a in given} - {id(a.finding) for a in standing}
            findings = [finding for finding in findings if id(finding) not in replaced]
        overruled = {value for finding in findings for value in finding.reading.overrules}
        said = [answer for answer in standing if answer.text not in overruled]
        if said:
            value = resolve(field, policy, candidates_of(plan, said))
            value = _with_source(value, documents) if policy.by_kind else value
            if policy.rule not in _GATHERING and _has_rival(field, value, said):
                value = replace(value, signs=Sign.RIVALLED)
        if said or overruled:
            break
    return value.flagged(_CUT_SHORT) if is_partial else value


def _has_rival(field: Field, value: Value, said: Sequence[Answer]) -> bool:
    """Even a weaker one in the same report, which is too common to be worth a flag."""
    if field.is_free_text or len(said) == 1:
        return False
    others = {one.value.content for one in said if one.value.found}
    return any(other.contradicts(value.content) for other in others)


def _read_dated_field(
    schema: Schema, plan: Plan, documents: Sequence[Document], notes: Notes
) -> Value:
    spec, field, patterns, cut_short = schema.patterns, plan.field, plan.patterns, []
    sections = frozenset({OPENING, *spec.sections} - set(patterns.skip_sections))
    if field.lasting:
        documents = [document.unamended() for document in documents]

    def search(mentions: Sequence[Mention]) -> list[Finding]:
        found = find(spec, mentions, documents, sections, plan.disregard, patterns.needs)
        cut_short.append(found.cut_short)
        return found.findings

    value = read_history(schema, plan, notes, search)
    return value.flagged(_CUT_SHORT) if any(cut_short) else value


def _apart_from(
    spec: PatternSpec, subject: Subject, findings: list[Finding], documents: Sequence[Document]
) -> list[Finding]:
    namings = find(
        spec, subject.mentions, documents, frozenset({OPENING, *spec.sections}), NO_FINDING
    ).findings
    if not namings:
        return findings
    naming = max(namings, key=lambda finding: finding.reading.rank)
    name = naming.text(naming.extent)
    topics = [topic for topic in map(spec.regexes.plain, subject.topics) if topic.search(name)]

    def is_subject(item: str) -> bool:
        alike = spec.regexes.plain(subject.like).search(item)
        return bool(alike) and any(topic.search(item) for topic in topics)

    return [found for found in findings if not is_subject(found.text(found.value_range))]


def _with_source(value: Value, documents: Sequence[Document]) -> Value:
    """Where reports of several kinds could have given the value, say which did."""
    kinds = {document.number: document.report.kind for document in documents}
    if not value.found or len(set(kinds.values())) == 1:
        return value
    source = f"from {kinds[value.evidence[0].report]}"
    return replace(value, detail=", ".join(filter(None, (value.detail, source))))
