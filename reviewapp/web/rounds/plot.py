"""Length against the count of Not inferred, laid out for an SVG that classes style.

This is Figure 13 of doi:10.1038/s41698-026-01521-y. matplotlib is too slow to import here.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from reviewapp.reviews.frames import Lengths
from reviewapp.reviews.sampling import Sample

# The edges of the axes, within the template's view box of 600 by 300.
LEFT, RIGHT, TOP, BOTTOM = 48, 580, 12, 256
# Above this, for the drawn cases and for the others, neighbours share a mark.
MAX_MARKS = 1500
# A circle, a square, a triangle and a diamond, as paths from their centre.
_SHAPES = (
    "m-{r} 0a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0 -{d} 0",
    "m-{r} -{r}h{d}v{d}h-{d}z",
    "m0 -{r}l{r} {d}h-{d}z",
    "m0 -{r}l{r} {r}l-{r} {r}l-{r} -{r}z",
)
# In the order of painting.
_RADII = {"cut-off": 3, "not-drawn": 3, "drawn": 5}


class _Point(NamedTuple):
    kind: int
    fate: str
    x: int
    y: int


class Layer(NamedTuple):
    kind: int
    fate: str
    path: str


class Tick(NamedTuple):
    value: int
    place: int


@dataclass(frozen=True)
class Plot:
    layers: list[Layer]
    legend: list[tuple[str, Layer]]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    is_in_tokens: bool
    is_thinned: bool


def plot_of(sample: Sample, lengths: Lengths) -> Plot:
    cases = sample.cases
    xs = [lengths.by_run_case.get(pk, 0) for pk in cases["run_case"]]
    x_ticks = _ticks(max(xs), LEFT, RIGHT)
    y_ticks = _ticks(int(cases["not_inferred"].max()), BOTTOM, TOP)
    labels = list(cases["reports"].value_counts().index)
    kinds = {label: min(rank, len(_SHAPES) - 1) for rank, label in enumerate(labels)}
    if len(labels) > len(_SHAPES):
        labels[len(_SHAPES) - 1 :] = ["other reports"]

    drawn, others = set[_Point](), set[_Point]()
    columns = (cases[name] for name in ("not_inferred", "reports", "probability", "drawn"))
    for x, y, reports, probability, is_drawn in zip(xs, *columns, strict=True):
        fate = "drawn" if is_drawn else "not-drawn" if probability else "cut-off"
        point = _Point(kinds[reports], fate, _place(x, x_ticks), _place(y, y_ticks))
        (drawn if is_drawn else others).add(point)
    return Plot(
        layers=_layers(_thinned(drawn) + _thinned(others)),
        legend=[
            (label, _layers([_Point(kind, "drawn", 7, 7)])[0]) for kind, label in enumerate(labels)
        ],
        x_ticks=x_ticks,
        y_ticks=y_ticks,
        is_in_tokens=lengths.are_tokens,
        is_thinned=max(len(drawn), len(others)) > MAX_MARKS,
    )


def _ticks(greatest: int, start: int, end: int) -> list[Tick]:
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if greatest <= 7 * step)
    last = max(math.ceil(greatest / step), 1)
    return [Tick(n * step, round(start + (end - start) * n / last)) for n in range(last + 1)]


def _place(value: int, ticks: list[Tick]) -> int:
    return round(ticks[0].place + (ticks[-1].place - ticks[0].place) * value / ticks[-1].value)


def _thinned(points: set[_Point]) -> list[_Point]:
    """One point from each cell of the finest grid that leaves few enough."""
    kept, cell = sorted(points), 1
    while len(kept) > MAX_MARKS:
        cell *= 2
        kept = list({(p.kind, p.fate, p.x // cell, p.y // cell): p for p in kept}.values())
    return kept


def _layers(points: list[_Point]) -> list[Layer]:
    marks = defaultdict(list)
    for kind, fate, x, y in points:
        radius = _RADII[fate]
        marks[fate, kind].append(f"M{x} {y}{_SHAPES[kind].format(r=radius, d=2 * radius)}")
    return [
        Layer(kind, fate, "".join(marks[fate, kind]))
        for fate in _RADII
        for kind in range(len(_SHAPES))
        if (fate, kind) in marks
    ]
