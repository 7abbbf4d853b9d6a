"""What each note says of a field that keeps an answer for each, and of when."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from extraction.fields import Field, FieldType
from extraction.patterns.answers import Answer, parsed
from extraction.patterns.candidates import report_value
from extraction.patterns.sentences import Sentence
from extraction.resolve.dated import Statement
from extraction.resolve.notes import Notes
from extraction.schema.merging import MergeRule, Policy
from extraction.schema.patterns import FieldPatterns, Mention
from extraction.text.cues import cue_regex
from extraction.text.triggers import word_list
from extraction.values import PartialDate, Value

# After the first figure of "ECOG was 1 in March, now 2".
_NOW = re.compile(
    r"\b(?:now|today|currently)(?: it)?(?: is)?:? (?P<value>\d+(?:\.\d+)?)(?= ?(?:[.,;)\n]|\Z))"
)
# Within a sentence. Between sentences, the newest wording wins.
_WITHIN = Policy(MergeRule.LAST, stated_first=False)


def changed_number(field: Field) -> Mention:
    """As follow-up notes put it: "ECOG has improved from 2 to 1", or "ECOG is still 1"."""
    number, linking = r"\d+(?:\.\d+)?", word_list("course_of_a_number")
    link = rf"(?:[ :,]{{1,2}}(?:{cue_regex(linking)}|from {number})){{1,6}}"
    unit = rf"(?: ?{cue_regex([field.unit])})?" if field.unit else ""
    follows = "and|but|with|due|because|today|now|at|on|in|after|since|from"
    ends = rf"(?=[.,;)\n](?!\d)|\Z| \(| (?:{follows})\b)"
    return Mention(find=rf"{cue_regex(field.cues)}{link}:? (?P<value>{number}{unit}){ends}")


def statements_of(
    field: Field, patterns: FieldPatterns, answers: Sequence[Answer], notes: Notes
) -> Iterator[Statement]:
    """One for each sentence and time. The parts of a stage may be sentences apart."""
    together: dict[tuple[int, int, PartialDate | None, bool], list[Answer]] = defaultdict(list)
    later = []
    for answer in _most_definite(answers):
        document, where = answer.finding.document, answer.finding.extent
        sentence = Sentence(document, where, notes.calendar(document.number))
        time = sentence.time_beside(where)
        is_past = not time and sentence.is_of_earlier_day(where)
        if field.type is FieldType.NUMBER and (now := _now(field, sentence, where[1])):
            later.append(Statement(now, document.number))
            is_past = not time
        start = 0 if field.type is FieldType.TNM else sentence.start
        together[document.number, start, time and time.date, is_past].append(answer)
    for (note, _, about, is_past), said in together.items():
        yield Statement(report_value(field, patterns, _WITHIN, said), note, about, is_past)
    yield from later


def _most_definite(answers: Sequence[Answer]) -> list[Answer]:
    """What is only hinted at counts in a note that says nothing else."""
    found = [answer for answer in answers if answer.value.found]
    sure = {one.finding.document for one in found if one.finding.reading.rank >= 0}
    return [
        one for one in found if one.finding.reading.rank >= 0 or one.finding.document not in sure
    ]


def _now(field: Field, sentence: Sentence, after: int) -> Value | None:
    match = _NOW.search(sentence.text, after, sentence.end + 1)
    # Not that of something else, as in "ECOG 1, pain now 4".
    if not match or sentence.text[sentence.clause(match.span())[0] : match.start()].strip() not in (
        "",
        "is",
    ):
        return None
    value = parsed(field, match["value"])
    evidence = sentence.document.span(sentence.start, sentence.end)
    return replace(value, evidence=(evidence,)) if value.found else None
