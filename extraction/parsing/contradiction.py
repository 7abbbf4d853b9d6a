"""Whether two free texts part over a negation or a side, which an embedding hardly sees."""

import re
from collections import defaultdict

from extraction.text.context import Context
from extraction.text.triggers import Direction, Modifier
from extraction.text.words import singular, spelt_out, words

_SIDES = {
    **dict.fromkeys(["left", "lt", "l"], ("left",)),
    **dict.fromkeys(["right", "rt", "r"], ("right",)),
    **dict.fromkeys(["bilateral", "bilaterally"], ("left", "right")),
    **{side: (side,) for side in ("ipsilateral", "contralateral")},
}
_FILLERS = set(words("a an the of for in on at to is are was were or by evidence history seen"))
_FILLERS |= set(
    words("identified noted detected sided side patient he she and but however although")
)
_FILLERS |= set(words("positive present has reports with shows / + ve"))
_PHRASE = re.compile(r"(?:(?!\b(?:and|but|with)\b)(?:[^,;.]|\.\d))+")
_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?")
_NEGATED_WORD = re.compile(r"\b(?:non[- ]?|un)(?=[a-z]{5})")
_LONGEST_TRIGGER = 30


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
    first, second = (set().union(*by_word.values()) for by_word in (one, other))
    return bool(first and second) and first.isdisjoint(second)


def _read(text: str) -> tuple[dict[str, set[object]], dict[str, set[object]]]:
    """For each word: whether it is denied where it occurs, and the sides that it is given."""
    denied: dict[str, set[object]] = defaultdict(set)
    sides: dict[str, set[object]] = defaultdict(set)
    plain = _NEGATED_WORD.sub("non-", spelt_out(text.replace("\n", ";")))
    context = Context(plain)
    for phrase in _PHRASE.finditer(plain):
        said = list(_WORD.finditer(plain, *phrase.span()))
        its_sides = [side for word in said for side in _SIDES.get(word[0], ())]
        denials = context.triggers(Modifier.NEGATED, *phrase.span())
        # "Nodal metastasis not identified" denies all its words, not only the last.
        is_all_denied = any(scope.trigger.direction is Direction.BACKWARD for scope in denials)
        meant = [word for word in said if _has_meaning(word, context)]
        for word in meant or said:
            covering = context.covering(Modifier.NEGATED, *word.span())
            onward = [scope for scope in covering if scope.trigger.direction is Direction.FORWARD]
            # "No non-keratinizing areas" is denied twice.
            is_non = any(scope.words == "non" for scope in onward)
            is_denied = is_all_denied or len(onward) > is_non
            denied[singular(word[0])].add(is_denied != is_non)
            if its_sides:
                sides[singular(word[0])].update(its_sides)
    return denied, sides


def _has_meaning(word: re.Match[str], context: Context) -> bool:
    covering = context.triggers(Modifier.NEGATED, word.start() - _LONGEST_TRIGGER, word.end())
    is_trigger = any(scope.end > word.start() for scope in covering)
    return not (is_trigger or singular(word[0]) in _FILLERS or word[0] in _SIDES)
