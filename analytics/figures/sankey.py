"""Counts flowing through stages, as ribbons."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path

from analytics.figures.style import INK, QUIET, short, styled

Route = tuple[str, ...]  # a node of each stage

# In inches, which are also the units of the axes.
WIDTH, LEFT, RIGHT = 6.4, 1.15, 2.4
FLOW, NODE, HEADING = 2.8, 0.07, 0.4
LINE, GAP = 0.14, 0.05
LABEL_LENGTH = 31  # with its count


@styled()
def sankey(
    counts: Mapping[Route, int], stages: Mapping[str, Sequence[str]], colours: Mapping[str, str]
) -> Figure:
    """`stages` has each stage's nodes from the top. A ribbon has the colour of its first node."""
    scale = FLOW / sum(counts.values())
    columns = list(stages.values())
    totals = [Counter[str]() for _ in columns]
    for route, count in counts.items():
        for total, node in zip(totals, route, strict=True):
            total[node] += count
    # All but the last stage's labels take more than a line, or stand above their nodes.
    gaps = [2 * LINE] * (len(columns) - 1) + [GAP]
    stacks = [
        _stack({node: total[node] * scale for node in nodes if total[node]}, gap)
        for nodes, total, gap in zip(columns, totals, gaps, strict=True)
    ]
    height = max(length for _, length in stacks)
    tops = [
        {node: top + (height - length) / 2 for node, top in stack.items()}
        for stack, length in stacks
    ]
    step = (WIDTH - LEFT - RIGHT) / (len(columns) - 1)
    lefts = [LEFT + step * stage for stage in range(len(columns))]

    figure = Figure(figsize=(WIDTH, height + HEADING))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, -HEADING))
    axes.set_axis_off()
    for source, target in pairwise(range(len(columns))):
        starts = _ends(counts, scale, tops, at=source, towards=target)
        ends = _ends(counts, scale, tops, at=target, towards=source)
        for route, count in counts.items():
            start, end = (lefts[source] + NODE, starts[route]), (lefts[target], ends[route])
            axes.add_patch(_ribbon(start, end, count * scale, colours[route[0]]))
    for stage, heading in enumerate(stages):
        side = "left" if stage == 0 else "right" if stage == len(columns) - 1 else "above"
        axes.text(lefts[stage], -HEADING / 2, heading, weight="bold", ha="center", va="center")
        for node, top in tops[stage].items():
            count = totals[stage][node]
            colour = colours[node] if stage == 0 else QUIET
            bar = Rectangle((lefts[stage], top), NODE, count * scale, facecolor=colour)
            axes.add_patch(bar)
            _label(axes, bar, node, count, side)
    return figure


def _stack(heights: Mapping[str, float], gap: float) -> tuple[dict[str, float], float]:
    """Each node's top, with room for its label, and the length of the whole."""
    tops, length = {}, gap / 2
    for node, height in heights.items():
        room = max(height, LINE)
        tops[node] = length + (room - height) / 2
        length += room + gap
    return tops, length - gap / 2


def _ends(
    counts: Mapping[Route, int],
    scale: float,
    tops: Sequence[Mapping[str, float]],
    *,
    at: int,
    towards: int,
) -> dict[Route, float]:
    """Where each ribbon meets its node: in the order of their other ends, so that few cross."""

    def order(route: Route) -> list[float]:
        return [tops[stage][route[stage]] for stage in (towards, *range(len(route)))]

    free, ends = dict(tops[at]), {}
    for route in sorted(counts, key=order):
        ends[route] = free[route[at]]
        free[route[at]] += counts[route] * scale
    return ends


def _ribbon(
    start: tuple[float, float], end: tuple[float, float], width: float, colour: str
) -> PathPatch:
    (left, first), (right, last) = start, end
    middle = (left + right) / 2
    upper = [(left, first), (middle, first), (middle, last), (right, last)]
    lower = [(x, y + width) for x, y in reversed(upper)]
    curve = [Path.CURVE4] * 3
    outline = Path([*upper, *lower], [Path.MOVETO, *curve, Path.LINETO, *curve])
    return PathPatch(outline, facecolor=colour, alpha=0.45, linewidth=0)


def _label(axes: Axes, bar: Rectangle, node: str, count: int, side: str) -> None:
    (x, y), middle = bar.get_xy(), bar.get_center()[1]
    tally = f" ({count:,})"
    text = short(node, LABEL_LENGTH - len(tally)) + tally
    if side == "left":
        axes.text(x - GAP, middle, textwrap.fill(text, 16), ha="right", va="center")
    elif side == "right":
        axes.text(x + NODE + GAP, middle, text, va="center")
    else:
        paper = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
        axes.text(x + NODE / 2, y - GAP / 2, text, ha="center", va="bottom", color=INK, bbox=paper)
