"""Patterns for a number that has only cue words: measures, counts, sums and percentages."""

from extraction.fields import Field
from extraction.parsing.names import takes_whole
from extraction.parsing.quantities import SPELT_NUMBER, UNIT, rival_units
from extraction.patterns.links import DOUBTED, LINK
from extraction.schema.patterns import FieldPatterns, Interpretation, Mention
from extraction.text.cues import cue_regex
from extraction.text.triggers import word_list

_NUMBER = r"(?:\d+(?:[.,]\d+)*|(?<=\s)\.\d+)"
_BOUND = r"(?:(?:[<>]=?|[≤≥]) ?|(?:(?:more|greater|less) than|at least|at most|up to) )"
_COUNT = rf"(?:\d{{1,3}}(?![.,]?\d)|{SPELT_NUMBER})"
_IN_FIGURES = r"(?: ?\(\d{1,3}\))?"
# Not two thirds of a date, nor a measure.
_OUT_OF = (
    rf"(?<![/.])(?P<value>{_COUNT}|none){_IN_FIGURES}(?: ?/ ?| (?:out )?of (?:the )?)"
    rf"(?P<of>{_COUNT})(?![/-]\d| ?{UNIT}s?\b){_IN_FIGURES}"
)
_DESCRIBED = r" (?:(?!(?:and|or|of|in|on|at|to|with|for|from)\b)[a-z-]+ ){0,3}?"
_SAID_AGAIN = r"(?:[^.;\n\d]{0,60}\(\d+ ?/ ?\d+\))?"
_ADDITION = r"\d{1,3}(?: ?\+ ?\d{1,3}){1,5}(?: ?= ?\d{1,4}(?:/\d\d)?)?"
_PERCENTAGE = rf"{_BOUND}?{_NUMBER}(?: ?%?(?: ?- ?| to ){_NUMBER})? ?(?:%|per ?cent)"


def number_patterns(field: Field, cue: str) -> FieldPatterns:
    if field.unit == "%":
        mentions = (_percentage(cue), _measure(field, cue))
        return FieldPatterns(mentions=mentions, flag_conflicts=True, respell={" ?per ?cent": "%"})
    # The "0/1" of a grade is a range, for the parser to settle.
    if not field.integer or field.of_range:
        return FieldPatterns(mentions=(_measure(field, cue),), flag_conflicts=True)
    return FieldPatterns(
        mentions=(_count(field, cue),),
        pick="sum" if field.of_several == "sum" else None,
        flag_conflicts=True,
        respell={"^none$": "0"},
    )


def _measure(field: Field, cue: str) -> Mention:
    return Mention(find=f"{cue}{_answer(field)}", readings=(DOUBTED, Interpretation()))


def _answer(field: Field) -> str:
    """Takes in a whole range, size or sum with its unit, for the parser to convert or refuse."""
    own = f"{cue_regex([field.unit])}(?![a-z])|" if field.unit else ""
    measure = rf"{_NUMBER}(?:[\s-]?(?:{own}{UNIT}s?(?:/[a-z]+)?|%|\({UNIT}s?\)))?"
    out_of = r"(?:/\d{1,2})?" if field.integer else ""
    amount = rf"{_BOUND}?(?:(?<=\s)-)?{measure}(?: ?(?:[x*-]|by|to) ?{measure}){{0,3}}{out_of}"
    if field.integer:
        amount = f"{_ADDITION}|{amount}"
    # A bare whole number that opens a line is more likely that of a block or a specimen.
    same_line = r"(?<![^:]\n)" if field.integer and not field.unit else ""
    # Not the 3 of "3 and 2 cm", where the field is in mm.
    other_unit = rf"(?<=\d)(?:[^.;\n]|\.\d){{0,40}}?{rival_units(field.unit)}"
    # Not the first figure of a date, a time or a label such as "6D".
    return rf"{LINK}{same_line}(?P<value>(?>{amount}))(?![/:]?\d|[a-z]\b|{other_unit})"


def _count(field: Field, cue: str) -> Mention:
    """One mention for every way of counting, so that no count is found twice."""
    is_whole = takes_whole(field)
    part, whole = (cue_regex(word_list(side)) for side in ("part", "whole"))
    own, other = (whole, part) if is_whole else (part, whole)
    thing = rf"{cue}[a-z]*"
    counted = rf"(?<![/.,-])(?P<value>{_COUNT}){_IN_FIGURES}"
    ways = (
        rf"{_OUT_OF}{_DESCRIBED}{thing}{_SAID_AGAIN}",  # 2 of 28 lymph nodes
        rf"{thing}(?: {own})?{LINK}{_OUT_OF}",  # lymph nodes: 2/28
        rf"{thing}(?: is| was)?(?: present| seen| found)? in {_OUT_OF}",  # tumour in 2 of 12 cores
        rf"{thing}(?:[^.;\n\d]{{0,60}}\(|[^.;:\n\d]{{0,40}}:\s){_OUT_OF}(?!{_DESCRIBED}{cue})",
        rf"{cue}(?:[a-z]* {own})?{_answer(field)}",  # lymph nodes examined: 28
        rf"{counted}{_DESCRIBED}{thing}{_SAID_AGAIN}"  # 28 lymph nodes
        if is_whole
        else rf"{counted} {part} (?:[a-z-]+ )?{thing}{_SAID_AGAIN}",  # 2 positive lymph nodes
    )
    has_total = r"[\s\S]*\d ?/ ?\d|[\s\S]*\w\)? of (?:the )?" + _COUNT
    readings = (
        DOUBTED,
        Interpretation(item=has_total),
        # The other side's line of a form, which the same cue finds.
        Interpretation(before=f"{other} (?:[a-z]+ )?", item=cue, skip=True),
        Interpretation(item=rf"{_COUNT}[\s\S]*\b{other}", skip=True),
        # A form's own line is the total of the specimens.
        Interpretation(item=rf"{cue}[^\d]*[:=]", rank=int(field.of_several == "sum")),
        Interpretation(),
    )
    return Mention(find="|".join(ways), readings=readings)


def _percentage(cue: str) -> Mention:
    """One that stands some words away: "ER: positive (90%)", "90% of cells stain for ER"."""
    word = cue_regex((*word_list("share"), *word_list("label")))
    between = rf"(?:[ :,(~-]{{1,3}}{word}){{1,8}}"
    after = rf"{cue}(?!{LINK}{_PERCENTAGE})(?: \([a-z\d -]{{1,20}}\))?{between}[ :,(~]{{1,3}}"
    # Not the 90% of "ER 90% PR negative".
    before = rf"(?: of{between} {cue}| {cue}(?=[.,;)]|\Z))"
    return Mention(
        find=rf"{after}(?P<value>{_PERCENTAGE})|(?<![\d.-])(?P<value>{_PERCENTAGE}){before}",
        readings=(DOUBTED, Interpretation()),
    )
