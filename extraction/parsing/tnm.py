"""TNM stages."""

import re

from extraction.fields import Field
from extraction.parsing.layout import Parsed, clauses, one_of, remainder
from extraction.text.rewriting import rewrite
from extraction.text.staging import descriptor_edits, nerve_code_edits
from extraction.text.triggers import word_regex
from extraction.text.words import fold
from extraction.values import Stage, StagePart

# "m" (multiple tumours) and "sn" (sentinel node) are dropped, as they are in brackets.
_PREFIX = "(?:m(?=[ycp]))?(?:yr|ry|y|r)?(?:sn)?[cp]?(?:sn)?"
_CATEGORIES = {
    "T": "is|x|o|0|(?-i:a)|[1-4](?:mi|[a-d][1-3]?)?",
    "N": "x|o|0|[1-3](?:mi|[a-c])?",
    "M": "x|o|0|1[a-d]?",
}
# A category is matched greedily, so the c of "N2cM0" belongs to N2.
_STAGE = re.compile(
    "".join(
        f"(?:(?P<{part}_prefix>{_PREFIX}){part}(?P<{part}>{categories}))?"
        for part, categories in _CATEGORIES.items()
    )
    + r"(?:(?:[rglv]|pn)[0-4x])*",
    re.IGNORECASE | re.ASCII,
)
_EACH_PART_CLINICAL = re.compile(r"\b(y?cT\w{1,3}?)(cN\w{1,3}?)(cM\w{1,2})?\b")
_SPACED = re.compile(r"\b([yrcp]{0,3}[TNM]) ?[:=]? ?(?=[0-4]|[xX]\b)")
_LOOKS_LIKE_STAGE = re.compile(rf"{_PREFIX}[TNM]\d|(?-i:[a-z]{{1,4}}[TNM]\d)", re.IGNORECASE)
_UNDECIDED = re.compile(
    r"[TNM]\d[a-d]?(?: ?[-–/] ?| or | to )(?:\d[a-d]?|[a-d]\b)(?:\b(?![.,]\d| ?[cm]m)|(?=[NM]))"
    rf"|\?|(?:\bnot|{word_regex('guess')}) [yrcp]{{0,3}}[TNM]\d",
    re.IGNORECASE,
)
_EDITION = re.compile(
    r"\b(?:ajcc|uicc|tnm)[\s,]*(?:v\.? ?)?([5-9])(?:th)?\b|\b([5-9])(?:th|e) ed", re.IGNORECASE
)


def read_tnm(field: Field, text: str) -> Parsed | None:
    spelt_out = rewrite(text, nerve_code_edits(text))
    spelt_out = rewrite(spelt_out, descriptor_edits(spelt_out))
    parts = clauses(spelt_out)
    outside = " ; ".join(part.text for part in parts if not part.bracketed)
    stated = _stated(outside)
    if stated == []:  # "Stage IVA (T4aN2bM0)"
        stated = _stated(spelt_out)
    if not stated:
        return None
    stage_parts = []
    for letter in _CATEGORIES:
        if given := [part for part in stated if part.letter == letter]:
            if not one_of(part.category for part in given):
                return None
            stage_parts.append(max(given, key=lambda part: len(str(part))))
    stage = Stage.of(field, stage_parts).stored
    end = 0
    for word in re.finditer(r"[^\s,;/-]+", text):
        if not _STAGE.fullmatch(word[0]):
            break
        end = word.end()
    return Parsed(stage, remainder(text, text[:end]) if end else text)


def staging_edition(text: str) -> int | None:
    """The edition of the staging manual that a text names."""
    named = _EDITION.search(fold(text))
    return int(named[1] or named[2]) if named else None


def _stated(text: str) -> list[StagePart] | None:
    """Each part in the text; None if one is undecided or impossible."""
    if _UNDECIDED.search(text):
        return None
    text = _EACH_PART_CLINICAL.sub(r"\1 \2 \3", _SPACED.sub(r"\1", text))
    said = re.findall(r"\w+|;", text)
    stated: list[StagePart] = []
    for word, following in zip(said, [*said[1:], ";"], strict=False):
        if not (match := _STAGE.fullmatch(word)):
            if _LOOKS_LIKE_STAGE.match(word):
                return None
            continue
        # The letter O is typed for zero, but "no" is also a word.
        if word.lower() in ("to", "no", "mo") and not (
            stated and word[0].isupper() and (following == ";" or _STAGE.fullmatch(following))
        ):
            continue
        for letter in filter(match.group, _CATEGORIES):
            prefix = match[f"{letter}_prefix"].lower()
            stated.append(_part(letter, match[letter], prefix, stated[-1] if stated else None))
    return stated


def _part(letter: str, category: str, prefix: str, before: StagePart | None) -> StagePart:
    """The c of "cT2 N0" holds for both. The p of "pT2 N0 M0" stops before the M."""
    method = "".join(sign for sign in "cp" if sign in prefix)
    timing = "".join(sign for sign in "yr" if sign in prefix)
    if before and not prefix:
        method, timing = before.method, before.timing
        method = "" if (method, letter) == ("p", "M") else method
    return StagePart(letter, _category(category), method, timing)


def _category(written: str) -> str:
    return {"o": "0", "x": "X"}.get(written.lower(), written.lower())
