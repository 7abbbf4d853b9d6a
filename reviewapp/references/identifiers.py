"""Free text that may say who a patient is. It leaves in an export only by someone's decision."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from extraction.text.words import passages
from reviewapp.references.digest import TEXT_COLUMNS
from reviewapp.references.models import Answer, Reference
from reviewapp.studies.models import Report

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_SIGNS = {
    "a date": re.compile(
        r"\b\d{4}[-/.]\d\d?\b|\b\d\d?[-/.]\d\d?[-/.]\d\d|\b\d\d?[-/.](?:19|20)\d\d\b"
        rf"|\b{_DAY}(?: of |[ -]?){_MONTH}|\b{_MONTH},? ?(?:of )?(?:{_DAY}|\d{{4}})\b"
        r"|\bon \d\d?/\d",
        re.IGNORECASE,
    ),
    # For "MS" and "MR" capitals count, since "MS flare" and "MR imaging" are no names.
    "a name": re.compile(
        r"\b(?i:dre?|drs|mrs|miss|mme|prof|professor)\b\.?\s*\w|\b(?:Mr|Ms|Doctor)\b\.?\s*\w"
        r"|\bM[RS]\.?\s+[A-Z]|\bm[rs]\.\s*\w|\w,?\s+(?:M\.?D|R\.?N|PhD|FRC[A-Z]+)\b"
    ),
    "a long number": re.compile(r"\d(?:[ -]?\d){5}|\bMRN"),
    "an address": re.compile(
        r"\w@\w|https?://"
        r"|\b\d+,? (?:\w+ ){1,3}(?:street|st|road|rd|avenue|ave|boulevard|lane|drive)\b",
        re.IGNORECASE,
    ),
}


@dataclass(frozen=True)
class Doubt:
    """One text of one answer, which its value and its reviewed value may share."""

    answer: Answer
    column: str
    reasons: list[str]

    @property
    def key(self) -> str:
        return f"{self.answer.pk}-{self.column}"

    @property
    def text(self) -> str:
        return str(getattr(self.answer, self.column))


def doubts_of(reference: Reference) -> Iterator[Doubt]:
    free = reference.answers.exclude(salts={}).select_related("case")
    for case, answers in groupby(free.iterator(), key=lambda answer: answer.case):
        texts = Report.objects.filter(case=case).values_list("text", flat=True)
        quotable = {each for text in texts for each in passages(text)}
        own_id = re.compile(rf"(?<![^\W_]){re.escape(case.identifier)}(?![^\W_])", re.IGNORECASE)
        for answer in answers:
            columns = {getattr(answer, each): each for each in TEXT_COLUMNS if each in answer.salts}
            for text, column in columns.items():
                reasons = [name for name, sign in _SIGNS.items() if sign.search(text)]
                reasons += ["the case's id"] * bool(own_id.search(text))
                reasons += ["a quote from a report"] * (not quotable.isdisjoint(passages(text)))
                if reasons:
                    yield Doubt(answer, column, reasons)
