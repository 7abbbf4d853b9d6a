"""Forms, put as prose would put them: only what is ticked, and each unit after its number.

Each function takes folded text and gives edits to it, in order, for `edited` or `rewrite`.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from extraction.text.cues import cue_regex
from extraction.text.rewriting import Edit
from extraction.text.triggers import word_list

_BOX = re.compile(
    r"""(?:
        (?P<empty> [☐□◻❑❏] | \[[ _]?\] | \(\ \) | (?<=\s)___(?!_) | (?P<ring>[○◯]) )
      | (?P<tick> [☒☑✓✔✗✘] | \[\ ?[x*✓✔✗✘]\ ?\] | \(\ ?[x✓✔]\ ?\) | _{1,2}x_{1,2} )
      | (?P<blot> [■◼●◉] )
    )\ ?""",
    re.VERBOSE,
)
_MAY_BE_BOX = re.compile(r"[\[(_☐□◻❑❏○◯☒☑■◼●◉✓✔✗✘](?![a-wyz\d](?<=[\[(_].))")
# One question's options stand on one line, with no label or full stop between them.
_NEXT_QUESTION = re.compile(r"[\n:?]|\.\s")
_ANSWERS = cue_regex(
    word for word in (*word_list("yes"), *word_list("no"), "indeterminate") if word[0].isalpha()
)
_LAST_ANSWER = re.compile(rf"(?:{_ANSWERS}|\S+) ?\Z")
_OPENS_WITH_ANSWER = re.compile(rf"(?:\| ?)?{_ANSWERS}\b")
_NOTHING_MORE = re.compile(r"[.,;|]?(?:\n|\Z)|[.;(]|[a-z][a-z0-9 ()/-]{1,40}:")
_OPTION = re.compile(r"(?:(?! [a-z][a-z -]{8,30}:).){0,160}")
_LONGEST_OPTION = 160


def box_edits(text: str) -> Iterator[Edit]:
    """Drops each option that is not ticked, and the tick of each that is."""
    done = 0
    for boxes in _questions(text):
        for start, end in _unwanted(text, boxes):
            if end > done:
                yield max(start, done), end, ""
                done = end


def _questions(text: str) -> Iterator[list[re.Match[str]]]:
    boxes: list[re.Match[str]] = []
    for box in filter(
        None, (_BOX.match(text, sign.start()) for sign in _MAY_BE_BOX.finditer(text))
    ):
        if boxes and box.start() < boxes[-1].end():
            continue
        if boxes and _NEXT_QUESTION.search(text, boxes[-1].end(), box.start()):
            yield boxes
            boxes = []
        boxes.append(box)
    if boxes:
        yield boxes


def _unwanted(text: str, boxes: list[re.Match[str]]) -> Iterator[tuple[int, int]]:
    first, last = boxes[0], boxes[-1]
    earliest = max(0, first.start() - _LONGEST_OPTION)
    breaks = [found.end() for found in _NEXT_QUESTION.finditer(text, earliest, first.start())]
    opening = breaks[-1] if breaks else earliest
    opening += text[opening : opening + 1] == " "
    has_lead = any(map(str.isalnum, text[opening : first.start()]))
    if len(boxes) == 1 and not _is_box_alone(text, first, has_lead):
        return
    if has_lead and _NOTHING_MORE.match(text, last.end()) and _ends_options(text, last):
        # With no colon, the question runs into its first option: "Invasion Present ☐ Absent ☒".
        is_labelled = text[max(0, opening - 2) : opening].rstrip(" ").endswith((":", "?"))
        if len(boxes) > 1 and not is_labelled:
            answer = _LAST_ANSWER.search(text, opening, first.start())
            is_flag = answer and _OPENS_WITH_ANSWER.match(text, first.end())
            opening = answer.start() if answer and is_flag else opening
        starts = [opening, *(box.end() for box in boxes)]
        for box, start in zip(boxes, starts, strict=False):
            yield start if box["empty"] else box.start(), box.end()
        return
    ends = [*(box.start() for box in boxes[1:]), len(text)]
    for box, end in zip(boxes, ends, strict=True):
        option = _OPTION.match(text, box.end(), end)
        yield box.start(), option.end() if box["empty"] and option else box.end()


def _is_box_alone(text: str, box: re.Match[str], has_lead: bool) -> bool:
    """A lone ring or blot is a bullet, and "( )" or "(x)" in a sentence is only a bracket."""
    if box["ring"] or box["blot"]:
        return False
    if not box[0].startswith(("(", "_")):
        return True
    if not has_lead:
        return text[box.end() : box.end() + 1].isalpha()
    before = text[max(0, box.start() - 20) : box.start()]
    return bool(_OPENS_WITH_ANSWER.match(text, box.end()) or re.search(rf"{_ANSWERS} ?\Z", before))


def _ends_options(text: str, last: re.Match[str]) -> bool:
    """In "Invasion ☐ Present ☒ Absent Margins: free", the last box still has its option to come."""
    return not _OPENS_WITH_ANSWER.match(text, last.end())


_YES_OR_NO = "yes|no|present|absent|positive|negative|not identified"
_NUMBERED = rf"\d ?[.=)] ?(?:{_YES_OR_NO}|n/a|indeterminate)\b"
_KEY = rf"{_NUMBERED}(?:[\s,;]{{1,2}}{_NUMBERED}){{1,3}}"
_CODED = re.compile(rf"[:?]\s?(?P<code>\d)\s(?P<key>{_KEY})")
_CODED_AFTER_KEY = re.compile(rf"\((?P<key>{_KEY})\) ?[:?] ?(?P<code>\d)\b(?![./]\d)")
_MAY_BE_KEY = re.compile(rf"1 ?[.=)] ?(?:{_YES_OR_NO})")
_MEANING = re.compile(r"(\d) ?[.=)] ?([a-z/ ]*[a-z])")


def code_edits(text: str) -> Iterator[Edit]:
    """Puts a numbered answer in words: "invasion: 2", then "1. Yes 2. No", is "invasion: no"."""
    if not _MAY_BE_KEY.search(text):
        return
    found = sorted([*_CODED.finditer(text), *_CODED_AFTER_KEY.finditer(text)], key=re.Match.start)
    done = 0
    for coded in found:
        meaning = dict(_MEANING.findall(coded["key"])).get(coded["code"])
        if meaning and coded.start() >= done:
            yield *coded.span(), f": {meaning}"
            done = coded.end()


_FIGURE = r"(?:\d{1,9}(?:[.,/]\d{1,4})?|\.\d{1,4})"
_FIGURES = rf"(?:[<>≤≥~]=? ?)?{_FIGURE}(?: ?(?:x|by|to|-) ?{_FIGURE}){{0,3}}"
# Not the number of a list's next item.
_ANSWER_IN_FIGURES = re.compile(rf"[:=)\]]\s?(?>{_FIGURES})(?!\w|(?<=\n\d)[.)] )")
_FILLED_BLANK = re.compile(r":[ _]{0,30}+(\d{1,4}(?:\.\d+)?|o(?=_))_*")
_LONGEST_UNIT = 30
_OWN_ANSWER = re.compile(rf" ?[:=]|(?: -)? {_FIGURES}(?:\n|\Z)")


def blank_edits(text: str) -> Iterator[Edit]:
    """Takes away the line that a number was typed on: "examined: _12_"."""
    for blank in _FILLED_BLANK.finditer(text) if "_" in text else ():
        if "_" in blank[0]:
            yield blank.start() + 1, blank.end(), f" {blank[1]}"


def unit_edits(text: str, unit: str) -> Iterator[Edit]:
    """Repeats a label's unit after its number: "margin (mm): 2" gains " mm". `unit` is a regex."""
    in_label, after_number = _unit_patterns(unit)
    answered = -2
    for answer in _ANSWER_IN_FIGURES.finditer(text):
        label = in_label.search(text, max(0, answer.start() - _LONGEST_UNIT), answer.start() + 1)
        # The "cm" of "3 cm: 2" is no label, unless the 3 answers the label before.
        if (
            label
            and (label.start() <= answered + 1 or not _follows_number(text, label.start()))
            and not after_number.match(text, answer.end())
        ):
            yield answer.end(), answer.end(), f" {label['bracketed'] or label['bare']}"
        answered = answer.end()


@lru_cache(maxsize=16)
def _unit_patterns(unit: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    bracketed = rf"[(\[](?:in )?(?P<bracketed>{unit})s?[)\]](?: ?[:=])?"
    bare = rf"(?<![^ \n])(?P<bare>{unit})s? ?[:=]"
    own_unit = rf" ?%|[ -]?{unit}s?\b(?![a-z /]{{0,20}}:)"
    return re.compile(rf"(?:{bracketed}|{bare})\Z"), re.compile(own_unit)


def _follows_number(text: str, position: int) -> bool:
    return text[max(0, position - 2) : position].rstrip(" ")[-1:].isdigit()


def has_own_answer(text: str, end: int) -> bool:
    """Whether the words that end here are a label, so that no number before them is theirs."""
    return bool(_OWN_ANSWER.match(text, end))
