"""The plain copy of a text that is searched, and the way back to the original's offsets."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

Edit = tuple[int, int, str]

# Punctuation after a space, a run of white space, or a character that is not printable ASCII.
# The second group is the character that follows.
_UNPLAIN = re.compile(
    r"([^!-~](?![A-Za-z0-9](?<= .))"  # which rules out most spaces at once
    r"(?:(?<= ) *+(?:[,;:]|\.(?![\d.]))\s*|(?<=\s)\s+|(?<![ \n])))(?=(.?))"
)
_PUNCTUATION = str.maketrans(
    dict.fromkeys("\u00ad\u00b7\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2018\u2019", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u200b\u200c\u200d\ufeff", "")
    | {"×": "x"}
)


def fold_character(character: str) -> str:
    """Lower case, without accents or ligatures, and with ASCII dashes and quotes."""
    # Not for the rest: "1½" would become "11/2".
    decomposed = unicodedata.normalize("NFKD", character) if character.isalpha() else character
    bare = "".join(part for part in decomposed if not unicodedata.combining(part))
    return bare.lower().translate(_PUNCTUATION)


class Rewritten:
    """A text with some stretches replaced, which can say where any stretch came from."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        """Both texts in pieces, of which every second one was replaced."""
        self.text = "".join(new)
        self._old_ends, self._new_ends = (list(accumulate(map(len, one))) for one in (old, new))
        self._starts = self._new_ends[:-1:2]

    def source_range(self, start: int, end: int) -> tuple[int, int]:
        """A range that touches a replacement takes in all that it replaced."""
        old, new = self._old_ends, self._new_ends
        if (piece := 2 * bisect_right(self._starts, start) - 1) > 0:
            start = old[piece - 1] if start < new[piece] else old[piece] + start - new[piece]
        if (piece := 2 * bisect_left(self._starts, end) - 1) > 0:
            end = old[piece] + end - new[piece] if end > new[piece] else old[piece]
        return start, end


def edited(source: str, edits: Iterable[Edit]) -> Rewritten:
    old: list[str] = []
    new: list[str] = []
    done = 0
    for start, end, replacement in edits:
        kept = source[done:start]
        old += kept, source[start:end]
        new += kept, replacement
        done = end
    return Rewritten([*old, source[done:]], [*new, source[done:]])


def plain(original: str) -> Rewritten:
    """Folded, opening with a line break, and with one space or line break between words."""
    stripped = original.lstrip()
    old = _UNPLAIN.split(stripped)
    following = old[2::3]
    del old[2::3]
    new = old.copy()
    new[1::2] = map(_plain_form, old[1::2], following)
    indent = original[: len(original) - len(stripped)]
    rewritten = Rewritten(["", indent, *old], ["", "\n", *new])
    rewritten.text = rewritten.text.lower()  # Only ASCII is left to lower, so no offset moves.
    return rewritten


@lru_cache(maxsize=4096)
def _plain_form(found: str, following: str) -> str:
    if found[0].isspace():
        return found.strip() + (" " if found.splitlines() == [found] else "\n")
    folded = fold_character(found)
    is_symbol = folded > "\xff" and not folded.isalnum()
    return f"{folded} " if is_symbol and following.isalnum() else folded


def rewrite(text: str, edits: Iterable[Edit]) -> str:
    return edited(text, edits).text


def fold_in_place(text: str) -> str:
    """Folded one character for one, so that every offset still holds."""
    if text.isascii():
        return text.lower()
    return "".join(fold_character(character)[:1] or " " for character in text)
