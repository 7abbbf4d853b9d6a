"""Whether a solid tumour in a history is a comorbidity."""

import re
from dataclasses import dataclass

from extraction.parsing import parse_value
from extraction.parsing.quantities import NUMBER, in_digits
from extraction.rules.case import Case
from extraction.rules.charlson.history import Entry
from extraction.schema.charlson import CharlsonRule
from extraction.text.cues import mentions
from extraction.text.triggers import word_regex

_UNDER_STUDY = re.compile(
    r"\b(?:current|present|presenting|index|newly|new|this|under (?:study|\w+tion)"
    r"|being (?:treated|evaluated)|(?<!second )primary (?:diagnosis|tumou?r|cancer)|actuel\w*)\b"
)
_EARLIER = re.compile(
    rf"{word_regex('earlier')}|\b(?:history|hx|second|another|other|treated|resected|remission"
    r"|years? ago|(?:19|20)\d\d)\b"
)
_YEARS_SINCE = re.compile(
    rf"(?P<over>(?:over|more than|>) ?)?(?P<years>{NUMBER})(?P<plus>\+)?"
    r"[ -]?(?:years?|yrs?|y|ans)\b(?![ -]old| of age)"
)
_LOOKS_BACK = re.compile(
    r"\b(?:ago|earlier|prior|before|previously|remission|free|ned|il y a|no recurrence)\b"
)
_LONG_AGO = re.compile(r"\b(?:remote(?:ly)?|decades?|childhood|as a child|distant past)\b")
_STILL_THERE = re.compile(
    r"\b(?:recur\w+|relaps\w+|active|ongoing|untreated|undergoing|recent\w*|(?:last|this) year"
    r"|(?:month|week) ago|within)\b"
)
_UNSURE_DATE = re.compile(r"\b(?:(?:19|20)\d\ds?|age|(?:many|several|some) years)\b")


@dataclass(frozen=True, slots=True)
class Standing:
    """Each text completes a sentence that starts with the tumour's name."""

    excluded: str = ""
    doubt: str = ""


def judge_tumour(rule: CharlsonRule, case: Case, entry: Entry, *, spread: bool) -> Standing:
    text = in_digits(entry.text)
    # In "metastatic to the lung" and "with lung metastases", the lung is not the tumour's site.
    origin = re.split(r"\b(?:metasta\w+|mets?|spread) (?:to|in)\b|\bwith\b", text)[0]
    elsewhere = mentions(origin, rule.other_sites)
    same_site = _is_at_study_site(rule, case, origin)
    may_be_studied = same_site or not elsewhere
    earlier = _EARLIER.search(text)
    long_ago = _treated_long_ago(text) and not _STILL_THERE.search(entry.affirmed)
    if (
        may_be_studied
        and not long_ago
        and (_UNDER_STUDY.search(text) or (same_site and not earlier))
    ):
        return Standing(excluded="is the cancer under study")
    suggests_study = not elsewhere and mentions(text, rule.study_cancer)
    if suggests_study and same_site is None and not (earlier or long_ago):
        return Standing(
            excluded="is taken to be the cancer under study",
            doubt="was taken to be the cancer under study. If it is another cancer, it scores",
        )
    if long_ago:
        if spread:
            return Standing(
                doubt="was scored as metastatic, although it dates back over five years"
            )
        return Standing(excluded="was treated over five years earlier")
    if _UNSURE_DATE.search(text) and not spread:
        return Standing(doubt="was scored, but does not count if treated over five years earlier")
    if may_be_studied and not re.search(r"\byears? ago\b", text):
        return Standing(doubt="was scored, but does not count if it is the cancer under study")
    return Standing()


def _is_at_study_site(rule: CharlsonRule, case: Case, text: str) -> bool | None:
    if not rule.site or not case.text(rule.site):
        return None
    site = parse_value(case.fields[rule.site], text)
    return site.text == case.text(rule.site) if site.found else None


def _treated_long_ago(text: str) -> bool:
    """The rules know no date of the report, so only wording such as "ten years ago" tells."""
    times = list(_YEARS_SINCE.finditer(text)) if _LOOKS_BACK.search(text) else []
    if not times:
        return bool(_LONG_AGO.search(text))
    return all(
        float(time["years"]) > 5 or (float(time["years"]) == 5 and (time["over"] or time["plus"]))
        for time in times
    )
