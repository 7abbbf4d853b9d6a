"""Two ways in which reports write a stage that would mislead a reader of its categories."""

import re
from collections.abc import Iterator

from extraction.text.rewriting import Edit

_DESCRIPTORS = re.compile(
    r"""(?:descriptor|prefix|modifier|modified\ classification)(?:e?s|\(s\))?
        (?:\ ?\([^()]{0,40}\)){0,2}(?:\ ?[:=]|(?=\n))
        (?P<listed>(?:[\s,;/"'-]|and\b|\([^()]{0,40}\)|[ymr]p?\b|post[\s-]?(?:treatment|therapy)
                     |recurren(?:t|ce)|multiple(?:\ primary)?(?:\ tumou?rs)?){1,20})
      | (?:(?<![^\n,;])|(?<=[,;]\ ))
        (?P<alone>y\ \(post[\s-]?(?:treatment|therapy)\)|r\ \(recurren(?:t|ce)\))""",
    re.VERBOSE | re.IGNORECASE,
)
_SIGNS_OF_DESCRIPTORS = (
    "descriptor",
    "prefix",
    "modifier",
    "modified class",
    "y (post",
    "r (recurr",
)
_MEANS = {"y": r"\byp?\b|post", "r": r"\brp?\b|recurren", "m": r"\bm\b|multiple"}
_CATEGORY = re.compile(r"(?<![a-z\d])(?:p(?=[tn] ?(?:[0-4x]|is))|(?=t[0-4x]))", re.IGNORECASE)

_NERVE_CODE = re.compile(r"[Pp][Nn] ?(?P<grade>[01xX])(?![a-z\d])")
_AFTER_CODES = re.compile(r"n ?[0-3x][^\n]{0,30}[lv][01x][,; ]{1,2}\Z", re.IGNORECASE)
_OF_NODES = re.compile(r"Pt ?[0-4x][^\n]{0,12}\Z|(?i:nodes?|n\)|n category|n stage) ?: ?\Z")
_GRADES = {"0": "absent", "1": "present", "x": "not assessed"}


def descriptor_edits(text: str) -> Iterator[Edit]:
    """Puts a y or r that stands on its own line, as "TNM descriptors: y", before each category."""
    lowered = text.lower()
    places = [place for sign in _SIGNS_OF_DESCRIPTORS if (place := lowered.find(sign)) >= 0]
    if not places:
        return
    given = _DESCRIPTORS.finditer(text, min(places))
    said = " ".join(found["listed"] or found["alone"] for found in given)
    letters = [letter for letter, words in _MEANS.items() if re.search(words, said, re.IGNORECASE)]
    # All three are the choices of a form that was not filled in.
    if len(letters) < len(_MEANS) and (prefix := "".join(letters).removesuffix("m")):
        for category in _CATEGORY.finditer(text):
            yield category.start(), category.end(), prefix + category[0]


def nerve_code_edits(text: str) -> Iterator[Edit]:
    """Spells out UICC's Pn1, which is perineural invasion. Only its capital tells it from pN1."""
    for code in _NERVE_CODE.finditer(text):
        before = text[max(0, code.start() - 50) : code.start()]
        is_code = code[0].startswith("Pn") and not _OF_NODES.search(before)
        if (is_code and not before[-1:].isalpha()) or _AFTER_CODES.search(before):
            yield *code.span(), f" (perineural invasion: {_GRADES[code['grade'].lower()]})"
