"""Short passages of a report, quoted as the value of a text field."""

import re

from extraction.text.sentences import sentence_end, sentence_start

LONGEST_PASSAGE = 240

_LEAD_IN = re.compile(r"(?:[\s\S]*:(?!\d))?(?:[\s*•,)-]|\(?\w{1,2}[.)]\s)*")
_IDENTIFIER = re.compile(
    r"""
    \b(?:Mr|Mrs|Ms|Miss|Dr|MR|MRS|DR)\b\.?\ ?[A-Z] | \bM\.D\b | ,\ ?MD\b
    | \d{6} | \d{3}-\d{2,3}-\d{4}
    | (?i:\b(?: mrn | dob | d\.o\.b | ssn | born | birth\ ?date | date\ of\ birth | accession
             | (?:record|chart|hospital|account)\ (?:number|no) | (?:signed|dictated)\ by )\b
       | \b(?:name|patient)\ ?: )
    """,
    re.VERBOSE,
)


def sentence_round(text: str, cue: tuple[int, int], within: tuple[int, int]) -> tuple[int, int]:
    """The sentence that holds the cue, less any label or bullet before it."""
    earliest = max(within[0] - 1, cue[0] - LONGEST_PASSAGE)
    start = sentence_start(text, cue[0], earliest)
    lead_in = _LEAD_IN.match(text, start, cue[0])
    start = lead_in.end() if lead_in else start
    if cue[0] - start > LONGEST_PASSAGE * 2 // 3:
        start = cue[0]
    return rest_of_sentence(text, (start, cue[1]), within)


def rest_of_sentence(text: str, cue: tuple[int, int], within: tuple[int, int]) -> tuple[int, int]:
    latest = min(within[1], cue[1] + LONGEST_PASSAGE + 1)
    return cue[0], sentence_end(text, cue[1], latest)


def quotation(wording: str) -> str:
    """The wording, cut to length at a word. Empty if it may identify someone."""
    if _IDENTIFIER.search(wording):
        return ""
    if len(wording) > LONGEST_PASSAGE:
        return wording[:LONGEST_PASSAGE].rsplit(" ", 1)[0] + "…"
    return wording
