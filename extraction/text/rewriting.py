"""The plain copy of a text that is searched, and the way back to the original's offsets."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

Edit = tuple[int, int, str]

# Punctuation after a space, a run of white space, or a character that is not printable ASCII.
_UNPLAIN = re.compile(
    r"[^!-~](?:(?<= ) *+(?P<mark>[,;:]|\.(?![\d.]))\s*|(?<=\s)\s+|(?<![ \n]))",
)
_LINE_ENDS = frozenset([" \n", "\r\n", " \r\n", "\n\n", "\n "])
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

    def __init__(self, source: str, edits: Iterable[Edit]) -> None:
        self._starts: list[int] = []
        self._edits: list[tuple[int, int, int]] = []
        pieces = []
        done = shift = 0
        for start, end, replacement in edits:
            pieces += [source[done:start], replacement]
            self._starts.append(start + shift)
            shift += len(replacement) - (end - start)
            self._edits.append((start, end, end + shift))
            done = end
        self.text = "".join([*pieces, source[done:]])

    def source_range(self, start: int, end: int) -> tuple[int, int]:
        """A range that touches a replacement takes in all that it replaced."""
        if index := bisect_right(self._starts, start):
            old_start, old_end, new_end = self._edits[index - 1]
            start = old_start if start < new_end else old_end + start - new_end
        if index := bisect_left(self._starts, end):
            _, old_end, new_end = self._edits[index - 1]
            end = old_end + max(0, end - new_end)
        return start, end


def plain(original: str) -> Rewritten:
    """Folded, opening with a line break, and with one space or line break between words."""
    rewritten = Rewritten(original, _plain_edits(original))
    rewritten.text = rewritten.text.lower()  # Only ASCII is left to lower, so no offset moves.
    return rewritten


def _plain_edits(original: str) -> Iterator[Edit]:
    start = len(original) - len(original.lstrip())
    yield 0, start, "\n"
    for match in _UNPLAIN.finditer(original, start):
        found = match[0]
        if found in _LINE_ENDS:
            yield *match.span(), "\n"
        elif found[0].isspace():
            space = " " if found.splitlines() == [found] else "\n"
            yield *match.span(), (match["mark"] or "") + space
        else:
            folded = fold_character(found)
            is_symbol = folded > "\xff" and not folded.isalnum()
            touches_word = is_symbol and original[match.end() : match.end() + 1].isalnum()
            yield *match.span(), f"{folded} " if touches_word else folded


def rewrite(text: str, edits: Iterable[Edit]) -> str:
    return Rewritten(text, edits).text


def fold_in_place(text: str) -> str:
    """Folded one character for one, so that every offset still holds."""
    if text.isascii():
        return text.lower()
    return "".join(fold_character(character)[:1] or " " for character in text)
