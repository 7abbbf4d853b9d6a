"""A TNM stage: the parts that are given, each with its own prefix."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Self

from extraction.fields import Field, Mcode
from extraction.values.content import Content

LETTERS = "TNM"
_BELOW_ONE = ("X", "0", "a", "is")
_USUAL_METHOD = {Mcode.CLINICAL_TNM: "c", Mcode.PATHOLOGICAL_TNM: "p"}
_STORED_WORD = re.compile(r"(y?r?)([cp]?)((?:[TNM][^TNM]+)+)")


@dataclass(frozen=True, slots=True)
class StagePart:
    letter: str
    category: str  # "4a", "is" or "X"
    # "c" if clinical and "p" if pathological. Empty if it is whichever its field asks for.
    method: str = ""
    timing: str = ""  # "y" after treatment, "r" at recurrence, or both

    def __str__(self) -> str:
        return f"{self.timing}{self.method}{self.letter}{self.category}"

    @property
    def is_assessed(self) -> bool:
        return self.category != "X"

    @property
    def main_category(self) -> str:
        """The 4 of 4a."""
        return self.category[0] if self.category[0].isdigit() else self.category

    @property
    def height(self) -> tuple[int, str]:
        """Sorts the categories of one letter upwards: X, 0, a, is, 1, 1mi, 1a, 1b, 2."""
        if self.category in _BELOW_ONE:
            return _BELOW_ONE.index(self.category), ""
        return len(_BELOW_ONE), self.category.replace("mi", "0")


@dataclass(frozen=True, slots=True)
class Stage(Content):
    """Stored as `yT2N0` while each part is what its field asks for, and else as `pT2 cN0 cM0`.

    Two stages match if their categories and any y or r do. An X says that nothing is known, and
    so does a part that is left out: T2N0 matches T2N0MX, and does not match T2N0M1.
    """

    parts: tuple[StagePart, ...]

    @classmethod
    def of(cls, field: Field, parts: Iterable[StagePart]) -> Self:
        ordered = sorted(parts, key=lambda part: LETTERS.index(part.letter))
        usual = usual_method(field)
        if all(part.method in ("", usual) for part in ordered):
            timing = _timing(ordered)
            return cls(tuple(replace(part, method="", timing=timing) for part in ordered))
        # Metastases are seldom looked for by pathology, so a bare M is not taken for pM.
        return cls(
            tuple(
                part if part.method or part.letter == "M" else replace(part, method=usual)
                for part in ordered
            )
        )

    @classmethod
    def load(cls, stored: str) -> Self:
        return cls(
            tuple(
                StagePart(letter, category, method, timing)
                for word in stored.split()
                for timing, method, parts in _STORED_WORD.findall(word)
                for letter, category in re.findall("([TNM])([^TNM]+)", parts)
            )
        )

    def part(self, letter: str) -> StagePart | None:
        return next((part for part in self.parts if part.letter == letter), None)

    @property
    def timing(self) -> str:
        return _timing(self.parts)

    @property
    def text(self) -> str:
        return self.timing + "".join(part.letter + part.category for part in self.parts)

    @property
    def stored(self) -> str:
        if any(part.method for part in self.parts):
            return " ".join(map(str, self.parts))
        return self.text

    @property
    def identity(self) -> Hashable:
        assessed = [part for part in self.parts if part.is_assessed]
        return self.timing, *((part.letter, part.category) for part in assessed)

    def matches(self, other: Content, *, in_part: bool = False) -> bool:
        if in_part and isinstance(other, Stage):
            return self.timing == other.timing and all(
                part.category == other.category(part.letter) for part in self.parts
            )
        return self.identity == other.identity

    def category(self, letter: str) -> str:
        """X if the part is left out."""
        part = self.part(letter)
        return part.category if part else "X"

    def completed_from(self, other: "Stage", field: Field) -> "Stage":
        """With the other's parts where this one gives none. A y or r goes with the T."""
        lacking = [part for part in other.parts if not self.part(part.letter)]
        borrowed = [
            part if part.letter == "T" else replace(part, timing=self.timing) for part in lacking
        ]
        return Stage.of(field, [*self.parts, *borrowed])


def usual_method(field: Field) -> str:
    """What the field asks for: "c", "p", or nothing if it takes either."""
    return _USUAL_METHOD.get(field.mcode, "") if field.mcode else ""


def _timing(parts: Iterable[StagePart]) -> str:
    given = "".join(part.timing for part in parts)
    return "".join(letter for letter in "yr" if letter in given)
