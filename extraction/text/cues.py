"""Finds listed phrases in text: a field's cues and options, a dictionary's terms, trigger words.

Case, accents, hyphens and a plural s do not matter, and a phrase never begins or ends inside a
word or a number. So "p16" is found in "P-16", and not in "p160".
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from extraction.text.words import fold, singular

T = TypeVar("T")

_LETTER = r"[^\W\d_]"
# Anywhere but between two letters, or inside a number.
EDGE = rf"(?!(?<={_LETTER}){_LETTER}|(?<=\d)\.?\d|(?<=\d\.)\d)"
_ENDING = rf"(?:(?<={_LETTER}{{3}})'?s)?{EDGE}"
_STEM_FROM = 4
_TREE_DEPTH = 30
# In a phrase's regex: a letter, or what joins two words.
_STEP = re.compile(r"[a-z]|(?:\(\?:'\?s\)\?)?\[\\s_-\]\{0,9\}")
_GAP = re.compile(rf"((?<=[^\W_])[\s_-]+(?=[^\W_])|(?<={_LETTER})(?=\d))")


def cue_regex(phrases: Iterable[str], *, stems: bool = False) -> str:
    """A regex for any of the phrases, to be matched where a word begins.

    With `stems`, each may begin a longer word, unless it is as short as "CT".
    """
    spellings = [_spelling(phrase, stems) for phrase in sorted(phrases, key=_longest_first)]
    return f"(?:{'|'.join(spellings) or '(?!)'}){EDGE if stems else _ENDING}"


def _longest_first(phrase: str) -> tuple[int, str]:
    return -len(phrase), phrase


def _spelling(phrase: str, stems: bool, keep_plurals: bool = False) -> str:
    """However its words are joined: "Ki-67" is also "Ki67", and "HER2" is also "HER-2"."""
    stem = str if keep_plurals else _stem
    *leading, last = _GAP.split(phrase)
    regex = ""
    for word, gap, following in zip(
        leading[::2], leading[1::2], [*leading[2::2], last], strict=False
    ):
        regex += _literal(stem(word)) + _joint(word, gap, following)
    if not stems:
        return regex + _literal(stem(last))
    return regex + _literal(last) + ("[a-z]{0,20}+" if len(phrase) >= _STEM_FROM else "")


def _stem(word: str) -> str:
    return singular(word) if word.isalpha() else word


def _literal(word: str) -> str:
    return re.sub(r"(?<=\w)/(?=\w)", " ?/ ?", re.escape(word))


def _joint(word: str, gap: str, following: str) -> str:
    # "Grade I-II" is not grade III, nor is "1-2" twelve.
    if (word[-1] + following[0]).isdigit() or set((word + following).lower()) <= set("iv"):
        return r"[\s_-]{1,3}"
    if not gap:
        # "G 2" is G2, but "her 2 sons" is no HER2.
        return r"[\s-]?" if len(word) <= 2 else "-?"
    plural = "(?:'?s)?" if len(word) >= 3 else ""
    # A label may be parted from its figure, as in "grade: 2".
    is_figure = following[0].isdigit() or set(following.lower()) <= set("ivabc")
    return plural + (r"[\s_:=-]{0,9}" if is_figure else r"[\s_-]{0,9}")


class Hit(NamedTuple, Generic[T]):
    """A phrase at `text[start:end]`."""

    meaning: T
    start: int
    end: int


class Phrases(Generic[T]):
    """Phrases with their meanings. Of a phrase listed twice, the later meaning holds."""

    def __init__(
        self, entries: Iterable[tuple[str, T]], *, stems: bool = False, keep_plurals: bool = False
    ) -> None:
        """With `keep_plurals`, "patients with" is not found in "patient with"."""
        spelt = {
            _spelling(fold(phrase), stems, keep_plurals): (phrase, meaning)
            for phrase, meaning in entries
        }
        ordered = sorted(filter(None, spelt), key=lambda regex: -len(spelt[regex][0]))
        words = [regex for regex in ordered if regex[0].isalpha()]
        others = [regex for regex in ordered if not regex[0].isalpha()]
        ending = EDGE if stems else _ENDING
        # An empty group after each phrase tells which it was.
        self._word_meanings: list[T] = []
        self._other_meanings = [spelt[regex][1] for regex in others]

        def marked(regex: str, done: int) -> str:
            self._word_meanings.append(spelt[regex][1])
            # Setting one of so many groups is slow, so most longer words are ruled out first.
            return regex[done:] + ("(?![a-rt-z])()" if regex[-1].isalpha() else "()")

        # Opening with the character before the word makes the search three times as fast.
        self._words = re.compile(f"[^a-z](?<!{_LETTER}){_tree(words, 0, marked)}{ending}")
        self._others = re.compile(f"(?:{'|'.join(map(_marked_sign, others)) or '(?!)'}){ending}")

    def find(self, folded: str) -> Iterator[Hit[T]]:
        """Left to right, the longest phrase at each place, so "not seen" hides "seen"."""
        padded = f" {folded}"
        word, other = self._word_from(padded, 0), self._other_from(folded, 0)
        while hit := (other if other and (not word or other.start < word.start) else word):
            yield hit
            if word and word.start < hit.end:
                word = self._word_from(padded, hit.end)
            if other and other.start < hit.end:
                other = self._other_from(folded, hit.end)

    def _word_from(self, padded: str, start: int) -> Hit[T] | None:
        if not (match := self._words.search(padded, start)):
            return None
        return Hit(self._word_meanings[(match.lastindex or 0) - 1], match.start(), match.end() - 1)

    def _other_from(self, folded: str, start: int) -> Hit[T] | None:
        if not (self._other_meanings and (match := self._others.search(folded, start))):
            return None
        return Hit(self._other_meanings[(match.lastindex or 0) - 1], *match.span())


def _marked_sign(regex: str) -> str:
    """Of a phrase that begins with a digit or a sign."""
    if regex[0].isdigit():  # Checked after the first digit, which is quicker to look for.
        return rf"{regex[0]}(?<!\d\d)(?<!\d\.\d){regex[1:]}()"
    return f"{regex}()"


def _tree(regexes: list[str], done: int, marked: Callable[[str, int], str]) -> str:
    """Branches that share their beginnings, so that a long list is as quick as a short one."""
    by_step: dict[str, list[str]] = defaultdict(list)
    for regex in regexes:
        step = _STEP.match(regex, done) if done < _TREE_DEPTH else None
        by_step[step[0] if step else regex[done:]].append(regex)
    branches = [
        step + _tree(alike, done + len(step), marked) if len(alike) > 1 else marked(alike[0], done)
        for step, alike in by_step.items()
    ]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches) or '(?!)'})"


@lru_cache(maxsize=512)
def phrase_list(phrases: tuple[str, ...], *, stems: bool = False) -> Phrases[str]:
    return Phrases(((phrase, phrase) for phrase in phrases), stems=stems)


def mentions(text: str, phrases: Iterable[str], *, stems: bool = False) -> bool:
    """Whether any of the phrases occurs in the text."""
    return any(phrase_list(tuple(phrases), stems=stems).find(fold(text)))
