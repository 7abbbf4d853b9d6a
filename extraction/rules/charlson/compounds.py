"""Terms that hold what otherwise parts two conditions, as "Parkinsonism, vascular" does."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from extraction.parsing.layout import CLOSING, OPENING
from extraction.text.words import words

# What parts the phrases of a history, besides brackets.
SEPARATOR = re.compile(
    r"([;\n|]|\.(?= [A-Z]|\d{1,2}\. )|,|:|=| [-–—] |->|→| \+ |&|(?<![Hh]ead) (?:and|et|plus) )"
)
_GAP = re.compile(rf"((?:[][(){{}}]|(?:{SEPARATOR.pattern[1:]})+)", re.IGNORECASE)
_BRACKET = re.compile(r"[][(){}]")
_ENDS_ITEM = re.compile(r"[;\n|]")
# It parts words, and is no separator.
_GLUE = "\N{NO-BREAK SPACE}"

Words = tuple[str, ...]


class _Compound:
    def __init__(self, term: str) -> None:
        # With no empty part before an opening bracket, or after a closing one.
        pieces = _GAP.split(re.sub(r"^[^\w+]+|[^\w+-]+$", "", term))
        self.parts = [words(piece) for piece in pieces[::2]]
        # Between two parts: "and", say, or nothing for a comma.
        self.joints = [words(gap) for gap in pieces[1::2]]

    def fits(self, said: Sequence[Words], gaps: Sequence[str]) -> bool:
        """Whether it ends the first of these pieces of a text, and begins the last."""
        first, *middle, last = self.parts
        # Lists are stored with semicolons, which may stand for the term's own commas. But
        # "diabetes; gestational hypertension" is not "diabetes, gestational".
        if any(map(_ENDS_ITEM.search, gaps)):
            return list(said) == self.parts
        return (
            len(said) == len(self.parts)
            and said[0][len(said[0]) - len(first) :] == first
            and list(said[1:-1]) == middle
            and said[-1][: len(last)] == last
        )


class Compounds:
    def __init__(self, terms: Iterable[str]) -> None:
        compounds = [_Compound(term) for term in terms if _GAP.search(term)]
        # By the word before their first gap, and longest first.
        self._by_word: dict[Words, list[_Compound]] = defaultdict(list)
        for compound in sorted(compounds, key=lambda compound: -len(compound.parts)):
            if compound.joints:
                self._by_word[compound.parts[0][-1:]].append(compound)

    def joined(self, text: str) -> str:
        """The text with no separator left inside any of the terms."""
        if not self._by_word:
            return text
        split = _GAP.split(text)
        pieces, gaps = split[::2], [*split[1::2], ""]
        said = [words(piece) for piece in pieces]
        for start in range(len(pieces)):
            for compound in self._by_word.get(said[start][-1:], ()):
                end = start + len(compound.joints)
                if compound.fits(said[start : end + 1], gaps[start:end]):
                    _close_gaps(gaps, start, compound.joints)
                    break
        return "".join(piece + gap for piece, gap in zip(pieces, gaps, strict=True))


def _close_gaps(gaps: list[str], start: int, joints: Sequence[Words]) -> None:
    """The term's brackets move to its end, so that the text's others still pair up."""
    end = start + len(joints)
    brackets = "".join(_BRACKET.findall("".join(gaps[start:end])))
    if start and gaps[start - 1][-1] in OPENING and brackets.startswith(tuple(CLOSING)):
        gaps[start - 1], brackets = gaps[start - 1][:-1], brackets[1:]  # "(pre)eclampsia"
    gaps[end] = brackets + gaps[end]
    gaps[start:end] = [_GLUE.join(["", *joint, ""]) for joint in joints]
