"""Mends a schema's key words where OCR split them, ran them together or misread a letter."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress, count, filterfalse, pairwise
from string import ascii_lowercase, ascii_uppercase, digits

from extraction.text.rewriting import Edit

_SPACED = re.sub(rb"[^\w\x80-\xff]", b" ", bytes(range(256)))
_OTHER_SIGN = re.compile(r"[^\x00-\x7f](?<!\w)")
_LOOK_ALIKES = str.maketrans("i1tfj0e", "llllloc")
# So alike that they are mended even in the shortest words.
_TWINS = str.maketrans("i10", "llo")
_BREAK = re.compile(r"(?: |-?\n)(?=\w)")
_CASES = bytes.maketrans(
    (ascii_uppercase + ascii_lowercase + digits).encode(), b"A" * 26 + b"a" * 26 + b"0" * 10
)
_CAPITAL_WITHIN = re.compile(rb"A(?<=[a0]A)(?:a{3,}+|A{4,}+)")
# As in "extensionpT3a". A y may belong to either word.
_JOINED_CATEGORY = re.compile(r"p(?<=[a-z]{3}[a-xz]p)[TN][0-4]")
_LAST_WORD = re.compile(r"[A-Za-z][a-z]{2,}\Z|(?P<figure>\d[a-d]?\Z)")
# Shorter words are too often one slip away from another real word.
_LOOK_ALIKE_FROM = 5
_ONE_SLIP_FROM = 9
_LONGEST_WORD = 30
_END = 3
_MOST_REMEMBERED = 50_000


class Speller:
    def __init__(self, vocabulary: str, never_mend: str) -> None:
        words = vocabulary.lower().split()
        self._words = frozenset(words)
        self._sound = self._words | set(never_mend.lower().split())
        self._beginnings = {word[:cut] for word in words for cut in range(1, len(word) + 1)}
        self._first_pieces = {
            (beginning[:cut], beginning[cut:])
            for beginning in self._beginnings
            for cut in range(1, len(beginning))
        }
        self._by_twin = {word.translate(_TWINS): word for word in words}
        self._by_shape = {_shape(word): word for word in words if len(word) >= _LOOK_ALIKE_FROM}
        self._by_slip = {
            slip: word
            for word in words
            if len(word) >= _ONE_SLIP_FROM
            for slip in _slips(_shape(word))
        }
        # One slip leaves one end of a word whole.
        self._ends = {end for slip in self._by_slip for end in (slip[:_END], slip[-_END:])}
        self._unchanged: set[str] = set()
        self._spelling = lru_cache(maxsize=_MOST_REMEMBERED)(self._look_up)

    def edits(self, text: str) -> Iterator[Edit]:
        spaced = _spaced(text)
        words = spaced.split()
        misread = self._misread(words)
        may_join = self._first_pieces.intersection(pairwise(words))
        if not (doubtful := {*misread, *(first for first, _ in may_join)}):
            return
        done = start = passed = 0
        for number in compress(count(), map(doubtful.__contains__, words)):
            word = words[number]
            if word not in misread and tuple(words[number : number + 2]) not in may_join:
                continue
            # Past the earlier occurrences of the same word, which were not in doubt.
            for _ in range(words[passed : number + 1].count(word)):
                start = spaced.index(f" {word} ", start) + 1
            passed, place = number + 1, start - 1
            if place < done:
                continue
            if joined := self._joined(text, spaced, place):
                done, right = joined
                yield place, done, right
            elif word in misread:
                yield place, place + len(word), misread[word]

    def lost_breaks(self, original: str) -> Iterator[Edit]:
        """Where a scan joined two lines, only a capital shows it: "not identifiedMargins"."""
        categories = (found.start() for found in _JOINED_CATEGORY.finditer(original))
        return ((place, place, "\n") for place in sorted({*categories, *self._capitals(original)}))

    def _capitals(self, original: str) -> Iterator[int]:
        """Those that follow a figure, or that part two words of which one is in the vocabulary."""
        cases = original.encode("ascii", "replace").translate(_CASES)  # as bytes, for speed
        for word in _CAPITAL_WITHIN.finditer(cases):
            start, end = word.span()
            last = _LAST_WORD.search(original, max(0, start - _LONGEST_WORD), start)
            sides = {last[0].lower(), original[start:end].lower()} if last else set()
            # In "P0SITIVE" the figure is a misread letter.
            follows_figure = last and last["figure"] and original[start + 1].islower()
            if follows_figure or not sides.isdisjoint(self._words):
                yield start

    def _misread(self, words: list[str]) -> dict[str, str]:
        new = set(filterfalse(self._unchanged.__contains__, words))
        misread = {word: right for word in new if (right := self._spelling(word)) != word}
        if len(self._unchanged) < _MOST_REMEMBERED:
            self._unchanged |= new.difference(misread)
        return misread

    def _joined(self, text: str, spaced: str, start: int) -> tuple[int, str] | None:
        """The end of the pieces from `start` on that make a word together, and that word."""
        word = _word_at(spaced, start)
        end = start + len(word)
        while word in self._beginnings and (gap := _BREAK.match(text, end)):
            piece = _word_at(spaced, gap.end())
            word, end = word + piece, gap.end() + len(piece)
            if word in self._words:
                return end, word
        return None

    def _look_up(self, word: str) -> str:
        if word in self._sound or len(word) > _LONGEST_WORD or word.isdecimal():
            return word
        if twin := self._by_twin.get(word.translate(_TWINS)):
            return twin
        shape = _shape(word)
        if shape in self._by_shape:
            return self._by_shape[shape]
        if parts := self._parted(word):
            return parts
        has_known_end = shape[:_END] in self._ends or shape[-_END:] in self._ends
        if has_known_end and len(word) >= _ONE_SLIP_FROM - 1 and word.isalpha():
            for slip in _slips(shape):
                if slip in self._by_slip:
                    return self._by_slip[slip]
        return word

    def _parted(self, word: str) -> str:
        """Words of the vocabulary, or counts, that lost the spaces between them."""
        for cut in range(1, len(word)):
            head, rest = word[:cut], word[cut:]
            if head not in self._beginnings and not head.isdecimal():
                break
            if (head[-1] + rest[0]).isdecimal():
                continue  # p160 is another protein than p16.
            if head in self._words or head.isdecimal():
                if rest in self._words or rest.isdecimal():
                    return f"{head} {rest}"
                if parts := self._parted(rest):
                    return f"{head} {parts}"
        return ""


@lru_cache(maxsize=32)
def speller(vocabulary: str, never_mend: str) -> Speller:
    return Speller(vocabulary, never_mend)


def _spaced(text: str) -> str:
    """With a space for each character that is no part of a word, and one more at either end."""
    # As bytes, this is several times quicker.
    spaced = (
        text.encode("utf-8", "surrogatepass").translate(_SPACED).decode("utf-8", "surrogatepass")
    )
    return f" {spaced if spaced.isascii() else _OTHER_SIGN.sub(' ', spaced)} "


def _word_at(spaced: str, start: int) -> str:
    return spaced[start + 1 : spaced.index(" ", start + 1)]


def _shape(word: str) -> str:
    return word.replace("rn", "m").replace("ri", "n").translate(_LOOK_ALIKES)


def _slips(word: str) -> list[str]:
    """Two words are a slip apart if they share one of these."""
    return [word, *(word[:cut] + word[cut + 1 :] for cut in range(len(word)))]
