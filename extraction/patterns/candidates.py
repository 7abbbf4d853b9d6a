"""What one report says of a field, from all its mentions: a candidate for `resolve`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from extraction.fields import Field, FieldType
from extraction.patterns.answers import Answer, parsed
from extraction.patterns.counting import addends
from extraction.patterns.plans import Plan
from extraction.resolve.resolving import resolve
from extraction.schema.merging import MergeRule, Policy
from extraction.schema.patterns import FieldPatterns
from extraction.values import (
    LIST_SEPARATOR,
    Candidate,
    Choices,
    Content,
    Items,
    Source,
    Span,
    Stage,
    Text,
    Value,
)
from extraction.values.quantities import number_text
from extraction.values.stages import LETTERS

_MOST_AGREEING_SPANS = 3
_MOST_QUOTES = 4
_LONGEST_REPEAT = 6
_MOST_LEADING = 2
_WORD = re.compile(r"\w+")


def candidates_of(plan: Plan, answers: Sequence[Answer]) -> list[Candidate]:
    """One for each report that has an answer, from its most definite wording."""
    by_report = defaultdict(list)
    for answer in answers:
        by_report[answer.source].append(answer)
    if plan.within.rule is MergeRule.SUM:
        by_report = _counted_once(plan.patterns, plan.policy, by_report)
    return [
        Candidate(
            report_value(plan.field, plan.patterns, plan.within, said),
            source,
            is_weak=_strongest(said)[0].finding.reading.rank < 0,
        )
        for source, said in by_report.items()
    ]


def _counted_once(
    patterns: FieldPatterns, policy: Policy, by_report: dict[Source, list[Answer]]
) -> defaultdict[Source, list[Answer]]:
    """A report may restate the counts of another, so those that rank alike are read together."""
    alike: defaultdict[object, list[Answer]] = defaultdict(list)
    for source, said in by_report.items():
        best = _strongest(said)
        alike[policy.rank(source), best[0].finding.reading.rank < 0] += best
    counted: defaultdict[Source, list[Answer]] = defaultdict(list)
    for counts in alike.values():
        for count in addends(counts, patterns.restated_in):
            counted[count.source].append(count)
    return counted


def report_value(
    field: Field, patterns: FieldPatterns, within: Policy, answers: Sequence[Answer]
) -> Value:
    best = _strongest_of_each_aspect(patterns, answers)
    if best[0].finding.mention.quote:
        quotes = best[:_MOST_QUOTES]
        wording = ". ".join(dict.fromkeys(quote.value.written for quote in quotes))
        return replace(best[0].value, detail=wording, written=wording, evidence=_spans(quotes))
    if field.type is FieldType.TEXT:
        return _quoted(best, patterns.passages)
    if field.type is FieldType.LIST:
        items = _distinct(best)
        return _gathered(Items(tuple(item.text for item in items)), items)
    if field.type is FieldType.MULTIPLE_CHOICE:
        chosen = list({answer.text: answer for answer in best}.values())
        options = [option for one in chosen for option in one.value.content_as(Choices).options]
        return _gathered(Choices.of(field, options), chosen)
    if within.rule is MergeRule.SUM:
        return _total(field, best)
    if field.type is FieldType.TNM:
        mentions = _distinct_answers(_stage_parts(answers), within, spans=1)
    else:
        mentions = _distinct_answers(best, within, spans=_MOST_AGREEING_SPANS)
    if len(mentions) == 1 and field.type is not FieldType.TNM:
        return mentions[0].value
    value = resolve(field, within, mentions)
    # A report gives many sizes and margins as a matter of course, but only one stage.
    is_conflict = patterns.flag_conflicts or field.type is FieldType.TNM
    return replace(value, flags=value.flags if is_conflict else (), candidates=())


def _strongest(answers: Sequence[Answer]) -> list[Answer]:
    top = max(answer.finding.reading.rank for answer in answers)
    return [answer for answer in answers if answer.finding.reading.rank == top]


def _strongest_of_each_aspect(patterns: FieldPatterns, answers: Sequence[Answer]) -> list[Answer]:
    """However definite a report is of the lymphatics, that says nothing of the veins."""
    if not patterns.aspects:
        return _strongest(answers)
    kept: set[int] = set()
    for aspect in patterns.aspects:
        if about := [one for one in answers if aspect in one.aspects or not one.aspects]:
            kept.update(map(id, _strongest(about)))
    return [answer for answer in answers if id(answer) in kept]


def _distinct_answers(answers: Sequence[Answer], within: Policy, *, spans: int) -> list[Candidate]:
    """Each with the weight of all its mentions, and the evidence of the weightiest."""
    agreeing: dict[Content, list[Answer]] = {}
    for answer in answers:
        content = answer.value.content
        earlier = agreeing.pop(content, []) if within.rule is MergeRule.LAST else []
        agreeing.setdefault(content, earlier).append(answer)
    candidates = []
    for alike in agreeing.values():
        alike.sort(key=lambda answer: -answer.finding.reading.weight)
        detail = next(filter(None, (answer.detail for answer in alike)), "")
        value = _supported(alike[0].value, alike[:spans], detail)
        weight = sum(answer.finding.reading.weight for answer in alike)
        candidates.append(Candidate(value, alike[0].source, weight=weight))
    return candidates


def _stage_parts(answers: Sequence[Answer]) -> list[Answer]:
    """The most definite wording of a T may not be that of the N."""
    parts = []
    for letter in LETTERS:
        stating = [answer for answer in answers if answer.value.content_as(Stage).part(letter)]
        for answer in _strongest(stating) if stating else ():
            stage = answer.value.content_as(Stage)
            alone = Stage(tuple(part for part in stage.parts if part.letter == letter)[:1])
            is_alone = len(stage.parts) == 1
            parts.append(
                answer if is_alone else replace(answer, value=replace(answer.value, content=alone))
            )
    return parts


def _total(field: Field, counts: Sequence[Answer]) -> Value:
    counts = [count for count in counts if count.number] or counts[:_MOST_AGREEING_SPANS]
    if len(counts) == 1 or not counts[0].number:
        return _supported(counts[0].value, counts)
    total = parsed(field, number_text(sum(Decimal(count.text) for count in counts)))
    return _supported(total, counts, " + ".join(count.text for count in counts))


def _quoted(answers: Sequence[Answer], most: int) -> Value:
    """The weightiest passages that do not repeat one another, in the order of the text."""
    kept: list[Answer] = []
    for answer in sorted(answers, key=lambda answer: -answer.finding.reading.weight):
        if len(kept) < most and not any(_repeats(answer, other) for other in kept):
            kept.append(answer)
    kept.sort(key=lambda answer: answer.finding.position)
    value = _gathered(Text(LIST_SEPARATOR.join(answer.text for answer in kept)), kept)
    return value if kept[0].finding.fixed_value else replace(value, detail="quoted")


def _repeats(one: Answer, other: Answer) -> bool:
    shorter, longer = sorted((one.text.casefold(), other.text.casefold()), key=len)
    (start, end), (other_start, other_end) = one.finding.words, other.finding.words
    return shorter in longer or (start < other_end and other_start < end)


def _distinct(items: Sequence[Answer]) -> list[Answer]:
    """Leave out "diabetes" beside "type 2 diabetes since 2004"."""
    covered: set[tuple[str, ...]] = set()
    kept = []
    for item in sorted(items, key=lambda item: len(item.text), reverse=True):
        words = tuple(_WORD.findall(item.text.casefold()))
        if words not in covered:
            kept.append(item)
            covered.add(words)
            for length in range(1, _LONGEST_REPEAT + 1):
                covered.update(words[start : start + length] for start in range(_MOST_LEADING + 1))
    return sorted(kept, key=lambda item: item.finding.position)


def _gathered(content: Content, answers: Sequence[Answer]) -> Value:
    return _supported(Value(content, written=content.stored), answers)


def _supported(value: Value, answers: Sequence[Answer], detail: str = "") -> Value:
    basis = answers[0].finding.reading.basis
    return Value(value.content, detail, basis, _spans(answers), value.flags, value.written)


def _spans(answers: Sequence[Answer]) -> tuple[Span, ...]:
    """In the order of the text, with overlapping ones joined."""
    spans: list[Span] = []
    for span in sorted([span for answer in answers for span in answer.finding.evidence]):
        if spans and spans[-1].report == span.report and spans[-1].end >= span.start:
            spans[-1] = Span(span.report, spans[-1].start, max(spans[-1].end, span.end))
        else:
            spans.append(span)
    return tuple(spans)
