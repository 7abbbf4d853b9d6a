"""Small multiples: a panel for each field, with a line for each series."""

import math
import textwrap
from collections.abc import Mapping
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analytics.figures.style import COLOURS, INK, LINES, MARKERS, new_figure, short, styled

COLUMNS, PANEL_HEIGHT = 4, 1.35  # inches


@styled()
def small_multiples(
    table: pd.DataFrame,
    *,
    panel: str,
    series: str,
    x: str,
    measures: Mapping[str, str],
    across: str,
) -> Figure:
    """`measures` names columns, each with its own line style. Rows that coincide are averaged."""
    panels = dict(list(table.groupby(panel, sort=False)))
    styles = dict(zip(table[series].unique(), zip(cycle(COLOURS), cycle(MARKERS)), strict=False))
    columns = min(COLUMNS, len(panels))
    rows = math.ceil(len(panels) / columns)
    figure = new_figure(1.3 + PANEL_HEIGHT * rows, 7.2 if columns > 1 else 4.5)
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
    for axes in grid.flat[len(panels) :]:
        axes.set_axis_off()
    for axes, (title, own) in zip(grid.flat, panels.items(), strict=False):
        for name, points in own.groupby(series, sort=False):
            means = points[[x, *measures]].astype(float).groupby(x).mean()
            colour, marker = styles[name]
            for at, (column, line) in enumerate(zip(measures, LINES, strict=False)):
                fill = "none" if at else colour
                axes.plot(means[column], color=colour, marker=marker, ls=line, lw=1, ms=3, mfc=fill)
        axes.set_title(textwrap.fill(short(str(title), 44), 24), size=7.5)
        axes.tick_params(labelsize=7, labelbottom=True)
        axes.grid(axis="y")
    grid[0, 0].set_ylim(top=1.04)
    for axes in grid[-1]:
        axes.set_xlabel(across, size=7.5)
    keys = [
        Line2D([], [], color=c, marker=m, label=short(str(name), 36))
        for name, (c, m) in styles.items()
    ]
    keys += [
        Line2D([], [], color=INK, ls=line, label=label)
        for label, line in zip(measures.values(), LINES, strict=False)
    ]
    figure.legend(
        keys, [str(handle.get_label()) for handle in keys], loc="outside lower center", ncols=3
    )
    return figure
