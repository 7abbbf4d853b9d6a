"""A finding turned into a value of its field."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from extraction.fields import Field, FieldType
from extraction.parsing import parse_value
from extraction.parsing.times import RELATIVE, Calendar
from extraction.patterns.document import Document
from extraction.patterns.findings import Finding
from extraction.patterns.passages import quotation
from extraction.patterns.plans import Plan
from extraction.schema.patterns import FieldPatterns, PatternSpec
from extraction.values import NO_ANSWER, Source, Value, load

# Reports say the same few things many times over.
parsed = lru_cache(maxsize=4096)(parse_value)


@dataclass(frozen=True, slots=True)
class Answer:
    """What one finding says. `out_of` is the 12 of "3 of 12"."""

    finding: Finding
    value: Value
    out_of: float | None = None
    # The report that it amends, if that is not its own.
    amends: Document | None = None
    # Those of its field's aspects that it names. If it names none, it speaks of them all.
    aspects: tuple[str, ...] = ()

    @property
    def source(self) -> Source:
        """An amendment ranks with the report that it amends."""
        own = self.finding.document.source
        if not self.amends:
            return own
        return replace(own, known_as=self.amends.source.known_as, place=self.amends.source.place)

    @property
    def text(self) -> str:
        return self.value.text

    @property
    def detail(self) -> str:
        return self.finding.detail or self.value.detail

    @property
    def number(self) -> float:
        return float(self.value.text)


def answers(spec: PatternSpec, plan: Plan, findings: Iterable[Finding]) -> Iterator[Answer]:
    """Findings whose words are no value of the field, such as a size out of range, are dropped."""
    field, patterns = plan.field, plan.patterns
    is_date, is_free_text = field.type is FieldType.DATE, field.is_free_text
    read = _whole if plan.takes_whole else _parsed
    for finding in findings:
        if finding.mention.quote:
            yield Answer(finding, Value(NO_ANSWER, written=finding.wording))
        elif is_date and (relative := _relative_date(finding)):
            yield Answer(finding, relative)
        elif is_free_text:
            if text := finding.fixed_value or _own_words(field, finding.wording):
                yield Answer(finding, Value(load(field, text), written=text))
        elif answer := read(finding, plan.parse):
            yield _with_aspects(spec, patterns, answer) if patterns.aspects else answer


def _with_aspects(spec: PatternSpec, patterns: FieldPatterns, answer: Answer) -> Answer:
    words = answer.finding.text(answer.finding.words)
    named = (
        name
        for name, source in patterns.aspects.items()
        if spec.regexes.plain(source).search(words)
    )
    return replace(answer, aspects=tuple(named))


def _parsed(finding: Finding, parse: Callable[[str], Value]) -> Answer | None:
    value = parse(finding.fixed_value or finding.text(finding.value_range))
    if not value.found:
        return None
    where = finding.group("of")
    total = parse(finding.text(where)) if where else None
    out_of = float(total.text) if total and total.found else None
    # More involved than examined: the two columns of a form were swapped or misread.
    return Answer(finding, value, out_of) if out_of is None or float(value.text) <= out_of else None


def _whole(finding: Finding, parse: Callable[[str], Value]) -> Answer | None:
    """The 12 of "3 of 12", or a count that stands alone."""
    value = parse(finding.fixed_value or finding.text(finding.group("of") or finding.value_range))
    return Answer(finding, value, float(value.text)) if value.found else None


def _relative_date(finding: Finding) -> Value | None:
    """Such as "last March", as the date of its report settles it."""
    words = finding.wording
    is_relative = re.fullmatch(RELATIVE, words, re.IGNORECASE)
    date = Calendar(finding.document.report.date).read(words) if is_relative else None
    return Value(date, detail=words, written=words) if date else None


def _own_words(field: Field, wording: str) -> str:
    # The separator of a list cannot stand inside one of its items.
    return quotation(wording) if field.type is FieldType.TEXT else wording.replace(";", ",")
