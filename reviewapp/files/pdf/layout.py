"""From what stands where on a page to its text, as a person reads it.

A PDF keeps no tie between a line and the words that it strikes, or between an entry and its label.
"""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import NamedTuple

from reviewapp.files.symbols import EMPTY, TICKED, TICKS, as_shown, box

NARROWEST_TEXT = 0.8  # of the page; lines that all end before it are a list
HYPHEN = "\x02"  # PDFium's mark for one that ends a line in mid-word
# The part of a glyph's height in which a line strikes it, and neither under- nor overlines it.
STRIKES_FROM, STRIKES_TO = 0.28, 0.68
LABEL_WORDS, ENTRY_WORDS = 6, 4  # at the most, where a label has no colon
MOST_ENTRIES = 2000  # more is a drawing, and no form


class Glyph(NamedTuple):
    """Some text, or with none a shape, and its place in points from the lower left."""

    text: str
    left: float
    bottom: float
    right: float
    top: float
    look: str = ""  # its font, and whether it is laid over the page

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.bottom + self.top) / 2

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def holds(self, other: "Glyph") -> bool:
        return self.left <= other.x <= self.right and self.bottom <= other.y <= self.top


@dataclass
class Pieces:
    width: float
    lines: list[list[Glyph]]  # in the order of drawing
    aslant: str
    rules: list[Glyph]  # thin level lines
    entries: list[Glyph]  # a form's fields, and boxes and ticks that are drawn


class _Line:
    def __init__(self, glyphs: list[Glyph]) -> None:
        self.glyphs, self.may_run_on = glyphs, True
        self.first = self.ink[0]

    @property
    def ink(self) -> list[Glyph]:
        return [glyph for glyph in self.glyphs if glyph.text.strip()]

    @property
    def text(self) -> str:
        return "".join(glyph.text for glyph in self.glyphs)

    def is_level_with(self, glyph: Glyph) -> bool:
        return abs(self.first.y - glyph.y) < max(self.first.height, glyph.height) * 0.55

    def distance_to(self, entry: Glyph) -> float:
        """Of two columns, an entry is with the words on its left, unless it is a box."""
        ahead = self.first.left - entry.right
        behind = entry.left - self.glyphs[-1].right
        return max(0, behind, ahead * (1 if entry.text in (EMPTY, TICKED) else 10))

    def take(self, entry: Glyph) -> None:
        self.may_run_on = False
        for at, glyph in enumerate(self.glyphs):
            is_box = glyph.text.strip() in (EMPTY, TICKED)
            if is_box and (glyph.holds(entry) or entry.holds(glyph)) and len(entry.text) == 1:
                is_ticked = TICKED in glyph.text or entry.text in TICKED + TICKS
                self.glyphs[at] = glyph._replace(text=f" {box(is_ticked)} ")
                return
        after = (
            at for at, glyph in enumerate(self.glyphs) if glyph.x > entry.left and glyph.text != " "
        )
        start = end = next(after, len(self.glyphs))
        # An entry takes the place of the blank that it is written on.
        while end < len(self.glyphs) and self.glyphs[end].text == "_":
            end += 1
        while start and self.glyphs[start - 1].text == "_":
            start -= 1
        self.glyphs[start:end] = [entry._replace(text=f" {entry.text} ")]


def text_of(pieces: Pieces) -> str:
    rules = sorted(pieces.rules, key=lambda rule: rule.y)
    lines = [_Line(part) for glyphs in pieces.lines for part in _level_parts(glyphs)]
    for line in lines:
        _strike(line, rules)
    _tick_boxes_within(lines)
    lines, typed = _without_late_entries(lines)
    for entry in [*pieces.entries, *typed][:MOST_ENTRIES]:
        _place(entry, lines)
    text = "\n".join(filter(None, [_unwrapped(lines, pieces.width), pieces.aslant]))
    # PDFium can give a character as the two halves that UTF-16 makes of it.
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return as_shown(whole.replace(HYPHEN, "-"))


def _level_parts(glyphs: list[Glyph]) -> list[list[Glyph]]:
    """PDFium can run entries together that stand at different heights."""
    parts: list[list[Glyph]] = []
    last = None
    for glyph in glyphs:
        if glyph.text.strip():
            if last is None or abs(glyph.y - last.y) > max(glyph.height, last.height) * 0.8:
                parts.append([])
            last = glyph
        if parts:
            parts[-1].append(glyph)
    return parts


def _strike(line: _Line, rules: list[Glyph]) -> None:
    """A rule that goes on well beyond the words belongs to a table or a form."""
    start = bisect_left(rules, line.first.bottom, key=lambda rule: rule.y)
    end = bisect_right(rules, line.first.top, key=lambda rule: rule.y)
    for rule in rules[start:end]:
        crossed = {
            at: glyph
            for at, glyph in enumerate(line.glyphs)
            if rule.left <= glyph.x <= rule.right and glyph.height > 0
            if STRIKES_FROM < (rule.y - glyph.bottom) / glyph.height < STRIKES_TO
        }
        if crossed:
            first, last = crossed[min(crossed)], crossed[max(crossed)]
            if max(first.left - rule.left, rule.right - last.right) < line.first.height:
                for at in range(min(crossed), max(crossed) + 1):
                    line.glyphs[at] = line.glyphs[at]._replace(text="")


def _tick_boxes_within(lines: list[_Line]) -> None:
    for line in lines:
        for at, (one, other) in enumerate(pairwise(line.glyphs)):
            texts = {one.text, other.text}
            if EMPTY in texts and texts & set(TICKS) and (one.holds(other) or other.holds(one)):
                line.glyphs[at : at + 2] = one._replace(text=TICKED), other._replace(text="")


def _without_late_entries(lines: list[_Line]) -> tuple[list[_Line], list[Glyph]]:
    """A form that was flattened has all its labels first. So has a page's first column."""
    late, votes = [], []
    for at, line in enumerate(lines[:MOST_ENTRIES]):
        beside = [pair for pair in pairwise(lines[: at + 1]) if pair[0].is_level_with(line.first)]
        labels = [
            label
            for label, following in beside
            if not _wraps(label, following, is_last=following is lines[at - 1])
        ]
        if beside and line.ink:
            late += [line] * bool(labels)
            votes.append(any(_is_entry_of(line, label) for label in labels))
    if sum(votes) * 2 < len(votes):
        return lines, []
    # Further lines of a long entry stand level with no label, and follow its first.
    entries: list[Glyph] = []
    for line in lines[lines.index(late[0]) :] if late else []:
        if line in late:
            entries += _phrases(line)
        elif entries and _is_under(line.first, entries[-1]):
            text = f"{entries[-1].text}\n{line.text.strip()}"
            entries[-1] = entries[-1]._replace(text=text)
            late.append(line)
    return [line for line in lines if line not in late], entries


def _wraps(label: _Line, following: _Line, *, is_last: bool) -> bool:
    """In a table, a cell of several lines is drawn whole before the cell beside it."""
    if label.text.rstrip().endswith(":") or not _is_under(following.first, label.first):
        return False
    return following.first.text.islower() or (is_last and following.text.rstrip().endswith(":"))


def _is_under(glyph: Glyph, entry: Glyph) -> bool:
    drop = (entry.y - glyph.y) / (entry.text.count("\n") + 1)
    return abs(glyph.left - entry.left) < 2 and 0 < drop < glyph.height * 1.4


def _is_entry_of(line: _Line, label: _Line) -> bool:
    is_ticks = all(glyph.text in TICKS + EMPTY + TICKED for glyph in line.ink)
    end = line.glyphs[-1].right
    if any(line.first.left < glyph.x < end and glyph.text.isalnum() for glyph in label.glyphs):
        return is_ticks or len(_phrases(line)) > 1  # else it is only printed over the label
    before = "".join(glyph.text for glyph in label.glyphs if glyph.x < line.first.x).rstrip()
    is_within = before and line.first.x < label.glyphs[-1].left
    is_brief = 0 < len(before.split()) <= LABEL_WORDS and len(line.text.split()) <= ENTRY_WORDS
    is_typed_in = is_brief and line.first.look != label.first.look
    return bool(is_within or is_ticks or is_typed_in or before.endswith((":", "?", "_")))


def _phrases(line: _Line) -> list[Glyph]:
    """Its text, parted wherever there is a wide gap."""
    phrases: list[Glyph] = []
    gap = ""
    for glyph in line.glyphs:
        if not glyph.text.strip():
            gap += glyph.text
        elif (
            phrases
            and glyph.x - phrases[-1].x >= 0
            and glyph.left - phrases[-1].right < glyph.height
        ):
            text = phrases[-1].text + gap + glyph.text
            phrases[-1], gap = phrases[-1]._replace(text=text, right=glyph.right), ""
        else:
            phrases.append(glyph)
            gap = ""
    return phrases


def _place(entry: Glyph, lines: list[_Line]) -> None:
    if level := [line for line in lines if line.is_level_with(entry)]:
        min(level, key=lambda line: line.distance_to(entry)).take(entry)
        return
    above = [line for line in lines if line.first.y > entry.y]
    label = min(above, key=lambda line: line.first.y + line.distance_to(entry), default=None)
    own = _Line([entry])
    own.may_run_on = False
    lines.insert(lines.index(label) + 1 if label else 0, own)


def _unwrapped(lines: list[_Line], width: float) -> str:
    """A line that ended only for want of room runs on, or its sentence would be read as two."""
    ends = [max(glyph.right for glyph in line.glyphs if glyph.text != " ") for line in lines]
    margin = max([width * NARROWEST_TEXT, *ends])
    pieces = []
    for line, following, end in zip(lines, [*lines[1:], None], ends, strict=False):
        text = line.text.rstrip(" ")
        pieces.append(text if line.may_run_on else re.sub(" +", " ", text).strip())
        if following and not text.endswith(HYPHEN):
            is_full = (
                line.may_run_on and following.may_run_on and end + _room(following) >= margin - 1
            )
            pieces.append(" " if is_full else "\n")
    return "".join(pieces)


def _room(line: _Line) -> float:
    """What its first word, and a space, would have needed."""
    word = list(takewhile(lambda glyph: not glyph.text.isspace(), line.glyphs))
    return (word[-1].right - word[0].left) * (1 + 1 / len(word))
