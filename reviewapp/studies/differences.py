"""Where two versions of a report differ, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

CONTEXT = 60  # characters on each side of a change
MOST_COMPARED = 1500  # pieces at a time, since difflib's cost grows with their square
_SENTENCES = re.compile(r"[^.\n]+[.\n]*|[.\n]+")
_WORDS = re.compile(r"\s+|\S+")


class Piece(NamedTuple):
    kept: str = ""
    old: str = ""
    new: str = ""


def difference(old: str, new: str) -> list[Piece]:
    """Every change is whole. What stays the same is cut down to the words around them."""
    pieces: list[Piece] = []
    for sentences in _compared(old, new, _SENTENCES):
        words = [sentences] if sentences.kept else _compared(sentences.old, sentences.new, _WORDS)
        for piece in words:
            _append(pieces, piece)
    return [
        Piece(_around(piece.kept, after=at > 0, before=at < len(pieces) - 1))
        if piece.kept
        else piece
        for at, piece in enumerate(pieces)
    ]


def as_text(pieces: list[Piece]) -> str:
    """As `git diff --word-diff` writes it, on one line."""
    marked = (
        kept + f"[-{old}-]" * bool(old) + f"{{+{new}+}}" * bool(new) for kept, old, new in pieces
    )
    # A report could hold a terminal's escape codes.
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", "".join(marked))


def _compared(old: str, new: str, unit: re.Pattern[str]) -> Iterator[Piece]:
    before, after = unit.findall(old), unit.findall(new)
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    yield Piece("".join(before[:start]))
    ones, others = before[start : len(before) - end], after[start : len(after) - end]
    if max(len(ones), len(others)) > MOST_COMPARED:
        yield Piece("", "".join(ones), "".join(others))
    else:
        for change, *span in SequenceMatcher(None, ones, others).get_opcodes():
            was, now = "".join(ones[span[0] : span[1]]), "".join(others[span[2] : span[3]])
            yield Piece(was) if change == "equal" else Piece("", was, now)
    yield Piece("".join(before[len(before) - end :]))


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _append(pieces: list[Piece], piece: Piece) -> None:
    """Changes that only a space parts are read more easily as one."""
    if not any(piece):
        return
    if not piece.kept and len(pieces) > 1 and pieces[-1].kept.isspace():
        space = pieces.pop().kept
        piece = Piece("", space + piece.old, space + piece.new)
    if pieces and bool(pieces[-1].kept) == bool(piece.kept):
        piece = Piece(*map("".join, zip(pieces.pop(), piece, strict=True)))
    pieces.append(piece)


def _around(text: str, *, after: bool, before: bool) -> str:
    if len(text) <= 3 * CONTEXT:
        return text
    head = text[:CONTEXT].rpartition(" ")[0] if after or not before else ""
    tail = text[-CONTEXT:].partition(" ")[2] if before else ""
    return f"{head} … {tail}"
