"""Mends a schema's key words where OCR split them, ran them together or misread a letter."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, compress, count
from operator import add, or_

from extraction.text.rewriting import Edit

_WORD = re.compile(r"(\w+)")
_LOOK_ALIKES = str.maketrans("i1tfj0e", "llllloc")
# So alike that they are mended even in the shortest words.
_TWINS = str.maketrans("i10", "llo")
_BREAKS = (" ", "\n", "-\n")
# Shorter words are too often one slip away from another real word.
_LOOK_ALIKE_FROM = 5
_ONE_SLIP_FROM = 9
_LONGEST_WORD = 30
_END = 3


class Speller:
    def __init__(self, vocabulary: str, never_mend: str) -> None:
        words = vocabulary.lower().split()
        self._words = frozenset(words)
        self._sound = self._words | set(never_mend.lower().split())
        self._beginnings = {word[:cut] for word in words for cut in range(1, len(word) + 1)}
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
        self._spelling = lru_cache(maxsize=50_000)(self._look_up)

    def edits(self, text: str) -> Iterator[Edit]:
        pieces = _WORD.split(text)  # Words stand at the odd places, with the gaps between them.
        starts = [0, *accumulate(map(len, pieces))]
        words = pieces[1::2]
        misread = {word: right for word in set(words) if (right := self._spelling(word)) != word}
        may_join = map(self._beginnings.__contains__, map(add, words, [*words[1:], ""]))
        doubtful = map(or_, may_join, map(misread.__contains__, words))
        done = 0
        for place in compress(count(1, 2), doubtful):
            if place < done:
                continue
            if joined := self._joined(pieces, place):
                done, right = joined
                yield starts[place], starts[done], right
            elif pieces[place] in misread:
                yield starts[place], starts[place + 1], misread[pieces[place]]

    def _joined(self, pieces: list[str], place: int) -> tuple[int, str] | None:
        word = pieces[place]
        while word in self._beginnings and place + 2 < len(pieces) and pieces[place + 1] in _BREAKS:
            place += 2
            word += pieces[place]
            if word in self._words:
                return place + 1, word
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


def _shape(word: str) -> str:
    return word.replace("rn", "m").replace("ri", "n").translate(_LOOK_ALIKES)


def _slips(word: str) -> list[str]:
    """Two words are a slip apart if they share one of these."""
    return [word, *(word[:cut] + word[cut + 1 :] for cut in range(len(word)))]
