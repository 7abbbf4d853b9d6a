"""Whether two free texts part over a negation or a side, which an embedding hardly sees."""

import re
from collections import defaultdict
from collections.abc import Iterator

from extraction.text.words import fold, words

# These deny what follows, up to the end of the sentence: "no pain, fever or cough".
_DENIES_ONWARD = {"no", "without", "denie", "denied", "deny", "never", "neither", "absence"}
# These deny their own phrase: "culture negative", "invasion not identified".
_DENIES_PHRASE = {"not", "negative", "neg", "absent", "none", "nil", "free", "excluded", "nor"}
_AFFIRMS = {"positive", "present", "has", "report", "with", "show"}
_SIDES = {
    **dict.fromkeys(["left", "lt", "l"], ("left",)),
    **dict.fromkeys(["right", "rt", "r"], ("right",)),
    **dict.fromkeys(["bilateral", "bilaterally"], ("left", "right")),
    **{side: (side,) for side in ("ipsilateral", "contralateral")},
}
_FILLERS = set(words("a an the of for in on at to is are was were or by evidence history seen"))
_FILLERS |= {"identified", "noted", "detected", "sided", "side", "patient", "he", "she", "/"}
_MEANINGLESS = _FILLERS | _DENIES_ONWARD | _DENIES_PHRASE | _AFFIRMS | set(_SIDES)
_SENTENCE_END = re.compile(r"[;\n]|\.(?!\d)|\b(?:but|however|although)\b")
_PHRASE_END = re.compile(r",|\band\b|(?=\bwith\b)")
_NEGATED_WORD = re.compile(r"\b(?:non[- ]?|un)(?=[a-z]{5})")
_NON = "zznon"


def contradiction(one: str, other: str) -> str:
    """ "negation", "side", or nothing."""
    (denied, sides), (other_denied, other_sides) = _read(one), _read(other)
    shared = denied.keys() & other_denied.keys()
    if _differ(denied, other_denied) or any(denied[w].isdisjoint(other_denied[w]) for w in shared):
        return "negation"
    placed = sides.keys() & other_sides.keys()
    if _differ(sides, other_sides) or any(sides[word] != other_sides[word] for word in placed):
        return "side"
    return ""


def _differ(one: dict[str, set[object]], other: dict[str, set[object]]) -> bool:
    """Over the whole texts, which need share no word."""
    first, second = (set().union(*each.values()) for each in (one, other))
    return bool(first and second) and first.isdisjoint(second)


def _read(text: str) -> tuple[dict[str, set[object]], dict[str, set[object]]]:
    """For each word: whether it is denied where it occurs, and the sides that it is given."""
    denied: dict[str, set[object]] = defaultdict(set)
    sides: dict[str, set[object]] = defaultdict(set)
    plain = fold(text.replace("\n", ";")).replace("ruled out", "excluded")
    for sentence in _SENTENCE_END.split(_NEGATED_WORD.sub(f"{_NON} ", plain)):
        for word, is_denied, its_sides in _words_of(sentence):
            denied[word].add(is_denied)
            if its_sides:
                sides[word].update(its_sides)
    return denied, sides


def _words_of(sentence: str) -> Iterator[tuple[str, bool, list[str]]]:
    onward = False
    for text in _PHRASE_END.split(sentence):
        phrase = words(text)
        onward = onward and _AFFIRMS.isdisjoint(phrase)
        has_minus = "ve" in phrase and "+" not in phrase
        whole = has_minus or not _DENIES_PHRASE.isdisjoint(phrase)
        sides = [side for word in phrase for side in _SIDES.get(word, ())]
        meant = [word for word in phrase if word not in _MEANINGLESS]
        for before, word in zip(("", *phrase), phrase, strict=False):
            onward = onward or word in _DENIES_ONWARD or (before, word) == ("negative", "for")
            if word not in (_NON, "ve", "+") and (word in meant or not meant):
                yield word, (whole or onward) != (before == _NON), sides
