"""How a regex's match can begin, in a plain text.

Whatever is not understood here makes an opening shorter, or leaves them all unknown, so no match
is ever ruled out.
"""

import re
import string
from functools import lru_cache
from typing import NamedTuple

LONGEST = 4
# Openings are spelt in these sorts of character. All others are of one sort, the foreign.
SORTS = {
    **{character: character for character in string.ascii_lowercase + string.punctuation},
    **dict.fromkeys(string.digits, "0"),
    **dict.fromkeys(" \n", " "),
}
FOREIGN = "?"

# An opening stops before a character that could be of more sorts.
_MOST_SORTS = 8
_MAY_BE_FOREIGN = re.compile(r"^\.|^\[\^|\\[a-mo-rt-zA-Z]|\\n-[^]]|[^ -@\[-~]")
_TOKEN = re.compile(
    r"""
      (?P<group> \( (?: \?[:>] | \?P<\w+> | (?!\?) ) )
    | (?P<ahead> \(\?= )
    | (?P<lookaround> \(\?<?[=!] )
    | (?P<close> \) )
    | (?P<bar> \| )
    | (?P<repeat> [?*+] | \{ (?: \d+ | \d*,\d* ) \} ) [?+]?
    | (?P<anchor> [$^] | \\[bBAZ] )
    | (?P<character> \[ \^?+ \]?+ (?: \\. | [^]\\] )*+ \] | \\ (?: x.. | [dDsSwWnt\W] ) | [^\\(\[] )
    | .
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_BOUNDS = {"?": "0,1", "*": "0,", "+": "1,"}


class _Step(NamedTuple):
    """The regex of one character, or a group's alternatives, so many times over."""

    what: "str | list[list[_Step]]"
    least: int = 1
    most: int = 1
    is_ahead: bool = False  # only looked at


_NOTHING = _Step([[]])


@lru_cache(maxsize=1024)
def openings_of(regex: str) -> frozenset[str]:
    """Of a valid regex that begins with the sign before a word. Empty if they cannot be told."""
    ended: set[str] = set()
    try:
        [[_sign, *steps]] = _parse(regex)
        ended |= _walk(steps, {""}, ended)
    except (ValueError, RecursionError):
        return frozenset()
    return frozenset() if "" in ended else frozenset(ended)


def _parse(regex: str) -> list[list[_Step]]:
    within: list[list[list[_Step]]] = [[[]]]
    for token in _TOKEN.finditer(regex):
        steps = within[-1][-1]
        match token.lastgroup:
            case "character":
                steps.append(_Step(token[0]))
            case "group" | "ahead":
                within.append([[]])
                steps.append(_Step(within[-1], is_ahead=token.lastgroup == "ahead"))
            case "lookaround":  # which can only rule out more
                within.append([[]])
                steps.append(_NOTHING)
            case "anchor":
                steps.append(_NOTHING)
            case "close":
                within.pop()
            case "bar":
                within[-1].append([])
            case "repeat":
                last = _NOTHING if steps[-1].is_ahead else steps[-1]
                steps[-1] = _Step(last.what, *_bounds(token["repeat"]))
            case _:
                raise ValueError("flags, comments and references are not followed")
    return within[0]


def _bounds(repeat: str) -> tuple[int, int]:
    least, comma, most = _BOUNDS.get(repeat, repeat.strip("{}")).partition(",")
    return min(int(least or 0), LONGEST), min(int((most if comma else least) or LONGEST), LONGEST)


def _walk(steps: list[_Step], starts: set[str], ended: set[str]) -> set[str]:
    """`starts` with what the steps can add to them. Those that can grow no more go to `ended`."""
    for what, least, most, is_ahead in steps:
        if is_ahead and "" in starts:  # What follows it mostly tells more.
            continue
        if is_ahead:
            ended |= _step(what, starts, ended)
            return set()
        reached = set() if least else set(starts)
        for times in range(1, most + 1):
            if starts := _step(what, starts, ended) - reached:
                reached |= starts if times >= least else set()
            else:
                break
        if not (starts := reached):
            break
    return starts


def _step(what: str | list[list[_Step]], starts: set[str], ended: set[str]) -> set[str]:
    if not isinstance(what, str):
        return set().union(*(_walk(steps, starts, ended) for steps in what))
    if len(sorts := _sorts(what)) > _MOST_SORTS:
        ended |= starts
        return set()
    longer = {start + sort for start in starts for sort in sorts}
    whole = {start for start in longer if len(start) == LONGEST or start[-1] == FOREIGN}
    ended |= whole
    return longer - whole


@lru_cache(maxsize=1024)
def _sorts(character: str) -> frozenset[str]:
    sorts = frozenset(map(SORTS.__getitem__, re.findall(character, "".join(SORTS))))
    return sorts | {FOREIGN} if _MAY_BE_FOREIGN.search(character) else sorts
