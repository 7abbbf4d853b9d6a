"""How far a trigger reaches, forward and backward."""

import re

from extraction.text.sentences import sentence_end, sentence_start
from extraction.text.triggers import Modifier, Reach, Trigger, word_regex

# No scope but that of an amendment is longer. The limit keeps the cost linear in the text.
LONGEST = 400

_NEXT_WORD = re.compile(r"[\s-]{0,3}\w?")
_LINK_BACK = re.compile(r"(?:[\s:=(,-]|\b(?:is|was|has|been|also)\b){0,8}\Z")
_PHRASE_END = re.compile(r"[,(\[]|\band\b")
_LIST_START = re.compile(r"[,:(\[]")
_JOINT = re.compile(r",|\band\b")
_BRACKET = re.compile(r"[][()]")
_BULLETS = re.compile(r"[^.:\n]{0,40}:(?:\n(?:[-*•]|\d\d?[.)]) ?[^\n]{1,80})+")
# Between a trigger and its list: "denies: a, b", "indications for radiation include: a, b".
_OPENS_LIST = re.compile(r"(?:[^.:\n]{0,40}\b(?:includes?|are|following))? ?:\s?")
# What may stand before a trigger that still opens its sentence.
_OPENING = re.compile(r"(?:\W|\b(?:s?he|the|patient|this|it|but|and|then|has|had|finally)\b){0,12}")
_OR = re.compile(r"\bn?or\b")
_AND = re.compile(r"\band\b")
_DENYING = re.compile(word_regex("denying"))
# As the last word of its item: not the "bleeding" of "bleeding disorder".
_AFTERMATH = re.compile(
    rf"{word_regex('aftermath')}(?=\s*\Z| (?:n?or|to|in|for|since|so far|of|from|at|now)\b)"
)
_QUALIFIED = re.compile(r"\b(?:with|without|on|after|requiring|treated)\b|\(")


def end_of_scope(text: str, trigger: Trigger, start: int, end: int) -> int:
    """Where the scope of the trigger at `text[start:end]` ends."""
    if trigger.reach is Reach.WORD:
        word = _NEXT_WORD.match(text, end)
        return word.end() if word else end
    if trigger.reach is Reach.REST:
        return _before_ending_word(text, trigger, end, len(text))
    latest = end + LONGEST
    if trigger.reach is Reach.SENTENCE and (bullets := _BULLETS.match(text, end, latest)):
        return bullets.end()
    if colon := _OPENS_LIST.match(text, end):
        end = colon.end()
    stop = sentence_end(text, end, latest)
    while trigger.goes_on_with and trigger.goes_on_with.match(text, stop, latest):
        stop = sentence_end(text, stop + 2, latest)
    stop = _before_ending_word(text, trigger, end, _end_of_brackets(text, end, stop))
    is_phrase = trigger.reach is Reach.PHRASE or (
        trigger.reach is Reach.LIST and not _heads_list(text, start, stop)
    )
    if is_phrase and (comma := _PHRASE_END.search(text, end, stop)):
        return comma.start()
    if trigger.reach is Reach.LIST and Modifier.NEGATED in trigger.modifiers:
        return _end_of_list(text, end, stop)
    return stop


def start_of_scope(text: str, trigger: Trigger, start: int) -> int:
    """Where the scope of a trigger that looks back from `start` begins."""
    link = _LINK_BACK.search(text, max(0, start - 30), start)
    anchor = link.start() if link else start
    if trigger.reach is Reach.WORD:
        is_apart = "\n" in text[anchor:start] and ":" not in text[anchor:start]
        return start if is_apart else max(0, anchor - 1)
    earliest = max(0, start - LONGEST)
    first = sentence_start(text, start, earliest)
    if trigger.reach is Reach.PASSAGE:
        opens_sentence = _OPENING.fullmatch(text, first, start)
        return previous_sentence_start(text, start) if opens_sentence else first
    first = _start_of_brackets(text, first, anchor)
    if trigger.reach is not Reach.SENTENCE:
        breaks = _LIST_START if trigger.reach is Reach.LIST else _PHRASE_END
        # Brackets that are closed belong to the phrase: "diabetes (type 2) in his mother".
        outside = re.sub(r"\([^()]*\)", lambda remark: " " * len(remark[0]), text[first:anchor])
        first += max((found.end() for found in breaks.finditer(outside)), default=0)
    if words := list(trigger.ends.finditer(text, first, anchor)):
        first = words[-1].end()
        if trigger.reach is Reach.LIST:  # "He has COPD and diabetes runs in the family."
            first = max(
                (found.end() for found in _JOINT.finditer(text, first, anchor)), default=first
            )
    return first


def end_in_list(text: str, start: int, end: int, stop: int) -> int:
    """Where the denial at `text[start:end]`, whose scope runs to `stop`, ends among conditions.

    "Diabetes without complications, asthma or COPD" only tells how the diabetes went. Such a
    remark goes on through items of its own sort: "without retinopathy, neuropathy or damage".
    """
    joints = list(_JOINT.finditer(text, end, stop))
    if not joints or not _AFTERMATH.search(text, end, joints[0].start()):
        return stop
    # "No symptoms, diabetes or stroke" follows no condition.
    if _DENYING.match(text, start) or (
        _opens_statement(text, start) and _OR.search(text, end, stop)
    ):
        return stop
    item_ends = [*(joint.start() for joint in joints[1:]), stop]
    for joint, item_end in zip(joints, item_ends, strict=True):
        # In "COPD with exacerbations", the word belongs to a new condition.
        head = _QUALIFIED.split(text[joint.end() : item_end])[0]
        if head.strip() and not _AFTERMATH.search(head):
            return joint.start()
    return stop


def previous_sentence_start(text: str, position: int) -> int:
    earliest = max(0, position - LONGEST)
    before = text[earliest : sentence_start(text, position, earliest)].rstrip(" \n.;?!")
    return sentence_start(text, earliest + len(before), earliest)


def _before_ending_word(text: str, trigger: Trigger, start: int, stop: int) -> int:
    word = trigger.ends.search(text, start, stop)
    if word and word[0] == ":":
        # What stands before a colon is the label of a new statement, and has its own answer.
        joints = [joint.start() for joint in _JOINT.finditer(text, start, word.start())]
        return joints[-1] if joints else start
    return word.start() if word else stop


def _heads_list(text: str, start: int, stop: int) -> bool:
    """A plain "no" covers a list that ends in "or", or in "and" if it opens the list."""
    if _OR.search(text, start, stop):
        return True
    return bool(_AND.search(text, start, stop)) and _opens_statement(text, start)


def _end_of_list(text: str, start: int, stop: int) -> int:
    """The item after its last "or" closes it: "no pain, fever or cough, diabetes"."""
    alternatives = list(_OR.finditer(text, start, stop))
    if not alternatives or _AND.search(text, alternatives[-1].end(), stop):
        return stop
    comma = text.find(",", alternatives[-1].end(), stop)
    return comma if comma >= 0 else stop


def _opens_statement(text: str, start: int) -> bool:
    first = sentence_start(text, start, max(0, start - LONGEST))
    lead = re.split(r"[:(\[]", text[first:start])[-1]
    return bool(_OPENING.fullmatch(lead))


def _end_of_brackets(text: str, start: int, stop: int) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(text, start, stop):
        depth += 1 if bracket[0] in "([" else -1
        if depth < 0:
            return bracket.start()
    return stop


def _start_of_brackets(text: str, first: int, end: int) -> int:
    depth = 0
    for bracket in reversed(list(_BRACKET.finditer(text, first, end))):
        depth += -1 if bracket[0] in "([" else 1
        if depth < 0:
            return bracket.end()
    return first
