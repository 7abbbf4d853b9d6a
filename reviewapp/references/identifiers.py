"""Signs that a free text says who a patient is. They guide its reader, and decide nothing."""

import re
from collections import defaultdict
from collections.abc import Sequence

from extraction.text.words import passages
from reviewapp.references.releases import FreeText
from reviewapp.studies.models import Report, Study

# A shorter id, such as 12, is also a dose or a size.
SHORTEST_ID = 3
CASES_AT_ONCE = 200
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
        r"|(?<=[a-z,:] )[A-Z][a-z]+ [A-Z][a-z]+"
    ),
    "a long number": re.compile(r"\d(?:[ -]?\d){5}|\bMRN"),
    "a specimen number": re.compile(r"\b[A-Z]{1,4}[- ]?\d\d(?:\d\d)?[-:/]\d{3,}"),
    "an address": re.compile(
        r"\w@\w|https?://"
        r"|\b\d+,? (?:\w+ ){1,3}(?:street|st|road|rd|avenue|ave|boulevard|lane|drive)\b",
        re.IGNORECASE,
    ),
}


def signs_in(texts: Sequence[FreeText], study: Study) -> list[list[str]]:
    """What each of them may hold."""
    ids = {_tokens(identifier) for identifier in study.cases.values_list("identifier", flat=True)}
    ids = {tokens for tokens in ids if _is_telling("".join(tokens))}
    lengths, quoting = set(map(len, ids)), _quoting(texts)
    signs = []
    for text in texts:
        found = [name for name, sign in _SIGNS.items() if sign.search(text.text)]
        said = _tokens(text.text)
        if any(said[at : at + length] in ids for length in lengths for at in range(len(said))):
            found.append("a case's id")
        if text.key in quoting:
            found.append("a quote from a report")
        signs.append(found)
    return signs


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))


def _is_telling(identifier: str) -> bool:
    is_mixed = identifier and not (identifier.isdigit() or identifier.isalpha())
    return len(identifier) >= SHORTEST_ID or bool(is_mixed)


def _quoting(texts: Sequence[FreeText]) -> set[str]:
    """The keys of those that repeat a passage of their own case's reports."""
    by_case = defaultdict(list)
    for text in texts:
        if its_passages := set(passages(text.text)):
            for case in text.case_ids:
                by_case[case].append((text.key, its_passages))
    keys: set[str] = set()
    cases = list(by_case)
    for start in range(0, len(cases), CASES_AT_ONCE):
        reports = Report.objects.filter(case__in=cases[start : start + CASES_AT_ONCE])
        for case, report in reports.order_by().values_list("case", "text"):
            if undecided := [(key, own) for key, own in by_case[case] if key not in keys]:
                written = set(passages(report))
                keys.update(key for key, own in undecided if not written.isdisjoint(own))
    return keys
