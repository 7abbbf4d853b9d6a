"""Settles on one value from all that the reports say about a field."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from extraction.fields import Field, FieldType
from extraction.parsing.tnm import tnm_parts
from extraction.patterns.answers import Answer, parsed
from extraction.patterns.counting import addends
from extraction.patterns.spec import FieldPatterns
from extraction.values import LIST_SEPARATOR, Flag, Span, Value

_MOST_AGREEING_SPANS = 3
_MOST_QUOTES = 4
_LONGEST_REPEAT = 6
_MOST_LEADING = 2
_WORD = re.compile(r"\w+")


def choose(field: Field, patterns: FieldPatterns, answers: Sequence[Answer]) -> Value:
    if field.type is FieldType.TNM:
        return _stage(field, patterns, answers)
    best = _strongest(patterns, answers)
    if best[0].finding.mention.quote:
        quotes = best[:_MOST_QUOTES]
        wording = ". ".join(dict.fromkeys(quote.value.written for quote in quotes))
        return replace(best[0].value, detail=wording, written=wording, evidence=_spans(quotes))
    if field.type is FieldType.TEXT:
        return _quoted(best, patterns.passages)
    if field.type is FieldType.LIST:
        items = _distinct(best)
        text = LIST_SEPARATOR.join(item.text for item in items)
        return _supported(replace(items[0].value, text=text, written=text), items)
    if field.type is FieldType.MULTIPLE_CHOICE:
        chosen = list({answer.text: answer for answer in best}.values())
        text = LIST_SEPARATOR.join(answer.text for answer in chosen)
        return _supported(parsed(field, text), chosen)
    if patterns.pick == "sum":
        counts = addends(best, patterns.restated_in)
        counts = [count for count in counts if count.number] or counts
        total = parsed(field, f"{sum(count.number for count in counts):g}")
        parts = " + ".join(count.text for count in counts) if total.text != counts[0].text else ""
        return _supported(replace(total, detail=parts), counts)
    agreeing = _agreeing(patterns, best)
    value = replace(agreeing[0].value, detail=_detail(agreeing))
    rivals = dict.fromkeys(answer.text for answer in best if answer.text != value.text)
    if rivals and patterns.flag_conflicts:
        value = replace(value, flags=(Flag("patterns", f"Also stated: {', '.join(rivals)}."),))
    return _supported(value, agreeing[:_MOST_AGREEING_SPANS])


def _strongest(patterns: FieldPatterns, answers: Sequence[Answer]) -> list[Answer]:
    """The best kind of report, then the best rank; but a rank below 0 comes after all others."""

    def strength(answer: Answer) -> tuple[bool, int, int]:
        rank = answer.finding.reading.rank
        return rank >= 0, answer.finding.document.standing if patterns.by_kind else 0, rank

    top = max(map(strength, answers))
    return [answer for answer in answers if strength(answer) == top]


def _agreeing(patterns: FieldPatterns, answers: Sequence[Answer]) -> list[Answer]:
    """The answers that give the picked value, weightiest first."""
    texts = [answer.text for answer in answers]
    if preferred := [text for text in patterns.prefer if text in texts]:
        picked = preferred[0]
    elif patterns.pick == "vote":
        votes: Counter[str] = Counter()
        for answer in answers:
            votes[answer.text] += answer.finding.reading.weight
        picked = votes.most_common(1)[0][0]
    elif patterns.pick in ("highest", "lowest"):
        picked = (max if patterns.pick == "highest" else min)(texts, key=float)
    else:
        picked = texts[-1 if patterns.pick == "last" else 0]
    agreeing = [answer for answer in answers if answer.text == picked]
    return sorted(agreeing, key=lambda answer: -answer.finding.reading.weight)


def _stage(field: Field, patterns: FieldPatterns, answers: Sequence[Answer]) -> Value:
    """T, N and M are often lines apart, so each is settled by itself."""
    used, rivals = [], []
    for letter in "TNM":
        stating = [
            replace(answer, value=replace(answer.value, text=letter + category))
            for answer in answers
            if (category := tnm_parts(answer.text).get(letter))
        ]
        if stating:
            best = _strongest(patterns, stating)
            known = [each for each in best if each.text != f"{letter}X"] or best
            picked = _agreeing(patterns, known)[0].text
            # T4a refines T4.
            used.append(max((each for each in known if each.text.startswith(picked)), key=_length))
            rivals += sorted({each.text for each in known if each.text[:2] != picked[:2]})
    source = next(answer for answer in answers if answer.finding is used[0].finding)
    stage = tnm_parts(source.text).get("prefix", "") + "".join(each.text for each in used)
    detail = _detail(used)
    message = f"Also stated: {', '.join(rivals)}. There may be a second primary or an amendment."
    flags = (Flag("patterns", message),) if rivals else ()
    return _supported(replace(parsed(field, stage), detail=detail, flags=flags), used)


def _quoted(answers: Sequence[Answer], most: int) -> Value:
    """The weightiest passages that do not repeat one another, in the order of the text."""
    kept: list[Answer] = []
    for answer in sorted(answers, key=lambda each: -each.finding.reading.weight):
        if len(kept) < most and not any(_repeats(answer, other) for other in kept):
            kept.append(answer)
    kept.sort(key=lambda each: each.finding.position)
    text = LIST_SEPARATOR.join(each.text for each in kept)
    detail = "" if kept[0].finding.fixed_value else "quoted"
    return _supported(replace(kept[0].value, text=text, written=text, detail=detail), kept)


def _repeats(one: Answer, other: Answer) -> bool:
    shorter, longer = sorted((one.text.casefold(), other.text.casefold()), key=len)
    (start, end), (other_start, other_end) = one.finding.words, other.finding.words
    same_report = one.finding.document is other.finding.document
    return shorter in longer or (same_report and start < other_end and other_start < end)


def _detail(answers: Sequence[Answer]) -> str:
    return next(filter(None, (answer.detail for answer in answers)), "")


def _length(answer: Answer) -> int:
    return len(answer.text)


def _distinct(items: Sequence[Answer]) -> list[Answer]:
    """Leave out "diabetes" beside "type 2 diabetes since 2004"."""
    covered: set[tuple[str, ...]] = set()
    kept = []
    for item in sorted(items, key=_length, reverse=True):
        words = tuple(_WORD.findall(item.text.casefold()))
        if words not in covered:
            kept.append(item)
            covered.add(words)
            for length in range(1, _LONGEST_REPEAT + 1):
                covered.update(words[start : start + length] for start in range(_MOST_LEADING + 1))
    return sorted(kept, key=lambda item: item.finding.position)


def _supported(value: Value, answers: Sequence[Answer]) -> Value:
    return replace(value, basis=answers[0].finding.reading.basis, evidence=_spans(answers))


def _spans(answers: Sequence[Answer]) -> tuple[Span, ...]:
    """In the order of the text, with overlapping ones joined."""
    spans: list[Span] = []
    for span in sorted(span for answer in answers for span in answer.finding.evidence):
        if spans and spans[-1].report == span.report and spans[-1].end >= span.start:
            spans[-1] = replace(spans[-1], end=max(spans[-1].end, span.end))
        else:
            spans.append(span)
    return tuple(spans)
