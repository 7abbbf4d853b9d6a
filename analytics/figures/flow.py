"""A flow diagram: the cases that remain down the left, and those left out to the right."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from analytics.figures.style import GRID, QUIET, new_figure, styled

# In inches, which are the axes' units too.
FIGURE_WIDTH, LINE_HEIGHT, PADDING = 6.2, 0.15, 0.3
STEM, BRANCH = 1.1, 2.5
LETTERS = 52


class Exit(NamedTuple):
    reason: str
    left_out: int
    remaining: int


@styled()
def flow_diagram(imported: int, exits: Sequence[Exit]) -> Figure:
    reasons = [
        textwrap.wrap(f"{step.left_out:,} left out. {step.reason}", LETTERS) for step in exits
    ]
    remaining = [f"{step.remaining:,} remain" for step in exits[:-1]]
    analysed = exits[-1].remaining if exits else imported
    boxes = [f"{imported:,} imported", *remaining, f"{analysed:,} analysed"]
    gaps = [LINE_HEIGHT * len(lines) + 2 * PADDING for lines in reasons or [[]]]
    height = sum(gaps) + 2 * PADDING
    figure = new_figure(height, FIGURE_WIDTH)
    axes = figure.subplots()
    axes.set(xlim=(0, FIGURE_WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    frame = {"boxstyle": "square,pad=0.5", "edgecolor": QUIET, "linewidth": 0.7}
    arrow = {"arrowstyle": "-|>", "color": QUIET, "linewidth": 0.8, "shrinkA": 0}

    levels = [PADDING + sum(gaps[:place]) for place in range(len(boxes))]
    for level, text in zip(levels, boxes, strict=True):
        filled = frame | {"facecolor": GRID}
        axes.text(STEM, level, text, ha="center", va="center", weight="bold", bbox=filled)
    for top, bottom, lines in zip(levels, levels[1:], reasons or [[]], strict=False):
        axes.annotate("", (STEM, bottom), (STEM, top), arrowprops=arrow | {"shrinkB": 9}, zorder=0)
        if lines:
            middle, plain = (top + bottom) / 2, frame | {"facecolor": "white"}
            axes.annotate("", (BRANCH, middle), (STEM, middle), arrowprops=arrow | {"shrinkB": 5})
            axes.text(BRANCH, middle, "\n".join(lines), va="center", bbox=plain)
    return figure
