"""Patterns for a field that has cue words and no patterns of its own.

They know nothing of the field's subject, so where the wording is in doubt they read nothing.
"""

import re
from functools import lru_cache

from extraction.fields import Field, FieldType
from extraction.parsing.choices import usual_hints
from extraction.parsing.names import is_about_others
from extraction.parsing.synonyms import shared_words
from extraction.parsing.times import RELATIVE
from extraction.patterns.links import DENIED, DOUBTED, LINK
from extraction.patterns.numbers import number_patterns
from extraction.schema.patterns import FieldPatterns, Interpretation, Mention
from extraction.text.cues import cue_regex
from extraction.text.triggers import Modifier, word_list

# Not in a name, such as "carcinoma of no special type".
_DENIAL = rf"(?!{cue_regex(word_list('denial_in_name'))}){{denial}}"
_ASIDE = r"(?: ?\([^()\n]{1,30}\))"
_CATEGORIES = r"[yrcp]{0,3}[tnm](?:[0-4]|(?:x|is|a)(?=\b|[cp]?[nm][0-4x]))\w*"
_DAY, _MONTH = r"\d\d?(?:st|nd|rd|th)?", r"[a-z]{3,9}\.?"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.](?:\d\d?|[a-z]{3})[-/.]\d{4}"
    rf"|(?:{_DAY} (?:of )?{_MONTH}|{_MONTH}(?: {_DAY})?),? \d{{4}}"
)


@lru_cache(maxsize=256)
def default_patterns(field: Field) -> FieldPatterns | None:
    """An option, a number, a stage or a date after a cue, or the sentence round it."""
    if not (field.cues or (field.lasting and field.options)):
        return None
    cue = cue_regex(field.cues, stems=True)
    match field.type:
        case FieldType.TEXT:
            return FieldPatterns(mentions=(_passage(field, cue),))
        case FieldType.NUMBER:
            return number_patterns(field, cue)
        case FieldType.CHOICE:
            return FieldPatterns(mentions=(_choice(field, cue),), flag_conflicts=True)
        case FieldType.MULTIPLE_CHOICE:
            return FieldPatterns(mentions=_choices(field, cue))
        case FieldType.TNM:
            return FieldPatterns(mentions=(_stage(field),))
        case FieldType.DATE:
            return FieldPatterns(mentions=(_date(cue), _date_before(cue)), flag_conflicts=True)
        case FieldType.RECORDS:
            return FieldPatterns(mentions=(bare_cues(field),))
    return None


def bare_cues(field: Field) -> Mention:
    """The words for an event, or for what lasts. Code reads the rest of their sentence."""
    names = cue_regex(name for name, _ in _names(field, []) if field.lasting)
    cues, asides = (cue_regex(words, stems=True) for words in (field.cues, field.asides))
    return Mention(find=f"(?!{asides})(?:{names}|{cues})")


def _passage(field: Field, cue: str) -> Mention:
    others = "" if is_about_others(field) else "|{relative}"
    unwanted = (
        Interpretation(item=rf"[\s\S]*?\b(?:{_DENIAL}{others})", skip=True),
        # A heading with nothing under it.
        Interpretation(item=rf"{cue}(?: [a-z]+)?\Z", skip=True),
    )
    return Mention(
        find=rf"{cue}(?:(?: [a-z]+)?:\s|(?<![^\n]{{24}})\n)?",
        widen="sentence",
        until=rf"(?:but |and )?(?:s?he )?(?:has |with )?(?<!: )(?<!is )(?<!was ){_DENIAL}",
        readings=(*unwanted, Interpretation()),
    )


def _stage(field: Field) -> Mention:
    """Takes in "T3-4" and "T3 or T4" whole, for the parser to refuse."""
    edition, group = r"(?: [5-9]\b)?", r"(?::? (?:0|[iv]{1,3})[a-c]?\d?\b,?)?"
    either = "[-/]| or | to "
    more = rf"{_ASIDE}?(?:[,;]? |{either}){_CATEGORIES}|(?:{either})[1-4a-d]{{1,2}}\b"
    # A cue such as "pT" is itself the beginning of the stage. Apart from one, it is "patient".
    prefixes = {cue for cue in field.cues if re.fullmatch("[yr]*[cp][tnm]", cue, re.IGNORECASE)}
    cue = cue_regex(set(field.cues) - prefixes, stems=True)
    prefix = "|".join(sorted(prefixes)) or "(?!)"
    lead = rf"(?:{cue}{edition}{_ASIDE}?{group}{LINK}\b|(?=[yr]{{0,2}}(?:{prefix})))"
    find = rf"{lead}(?P<value>{_CATEGORIES}(?:{more}){{0,4}})"
    return Mention(find=find, readings=(DOUBTED, Interpretation()))


def _date(cue: str) -> Mention:
    find = rf"{cue}{LINK}(?:(?:on|in) )?(?:the )?\b(?P<value>{_DATE}|{RELATIVE})(?!\d)"
    return Mention(find=find, readings=(DOUBTED, Interpretation()))


def _date_before(cue: str) -> Mention:
    """As in "CT today shows metastases"."""
    told = Interpretation(before=rf"(?P<value>{RELATIVE})\b[^.,;:\d]{{1,40}}", rank=-1)
    return Mention(find=cue, readings=(DOUBTED, DENIED, told))


def _choice(field: Field, cue: str) -> Mention:
    names = _names(
        field, [(hint, option) for hint, option in usual_hints(field) if hint[0].isalpha()]
    )
    any_name = cue_regex(name for name, _ in names)
    # Not a part of "1.5", "2-3" or "positive/negative", nor the "positive control" of a stain.
    whole = rf"(?!\w|[.,]\d|(?: ?[-/] ?| or | to )(?:{any_name})(?!\w)| controls?\b)"
    link = rf"(?: \([^()\n]{{1,20}}\)(?=:))?{LINK}"
    readings = [
        # Not the "no" of "no result".
        Interpretation(after=rf"{link}\b{cue_regex([name])}{whole}(?!(?<=\bno)[ ]\w)", value=option)
        for name, option in names
    ]
    # A cue such as "dMMR" is its own answer, unless it is a label or more is said of it.
    cues = {word.casefold() for word in field.cues}
    readings += [
        Interpretation(item=rf"{cue_regex([name])}\Z", after=r"[.,;)\n]|\Z", value=option)
        for name, option in names
        if name.casefold() in cues and not field.positive
    ]
    before, signs = _flag_readings(field)
    return Mention(find=cue, readings=(DOUBTED, *before, DENIED, *readings, *signs))


def _flag_readings(field: Field) -> tuple[list[Interpretation], list[Interpretation]]:
    """Of a flag: the answers that come before its cue, and the signs of "ER+/PR-"."""
    if not (field.positive and field.negative):
        return [], []
    ends = r"(?: (?:is|are|was|were))?(?: (?:present|seen|identified))?(?:[.,;\n]|\Z| and | or )"
    denial = r"{denial}(?: evidence of| definite)? (?:\w+ or )?"
    before = [
        Interpretation(when=Modifier.NEGATED, before=denial, after=ends, value=field.negative),
        Interpretation(before="(?<!not )positive for ", after=ends, value=field.positive),
    ]
    signs = [
        Interpretation(after=r"\+(?!/-)", value=field.positive),
        Interpretation(after=r"-(?:ve\b|[/,;.)]|\Z)", value=field.negative),
    ]
    return before, signs


def _choices(field: Field, cue: str) -> tuple[Mention, ...]:
    listed = rf"{cue}(?::\n)?(?:(?!\b{{plain_denial}})[^.\n])*"
    readings = (
        Interpretation(when=Modifier.NEGATED, skip=True),
        Interpretation(when=Modifier.UNCERTAIN, skip=True),
        Interpretation(
            after=r":?(?: \w+){0,2} (?:negative|normal|clear|unremarkable)\b", skip=True
        ),
        Interpretation(before=listed),
    )
    return tuple(
        Mention(find=rf"{cue_regex([name])}(?!\w)", value=option, readings=readings)
        for name, option in _names(field, [])
    )


def _names(field: Field, others: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Words with their options. Longest first, so that "grade II-III" comes before "grade II"."""
    shared = shared_words(field)
    names = [
        (name, option.value)
        for option in field.options
        for name in (option.value, *option.synonyms)
        if name == option.value or name not in shared
    ]
    return sorted([*names, *others], key=lambda named: -len(named[0]))
