"""A table as coloured cells, each with its number."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analytics.figures.style import INK, QUIET, SCALE, WIDTH, new_figure, styled

CELL_HEIGHT, CELL_WIDTH = 0.22, 0.75  # inches
UPRIGHT_COLUMNS = 6


@styled()
def heat_map(
    table: pd.DataFrame,
    *,
    scale: str,
    limits: tuple[float, float] = (0, 1),
    number: str = "{:.2f}",
    rows: str = "",
    columns: str = "",
    dark_is_high: bool = False,
) -> Figure:
    """The index and the columns are the labels. A missing cell is left white, with a dash.

    Unless told otherwise the lowest cells are the darkest, since those are the ones to look at.
    """
    values = table.to_numpy(dtype=float)
    height, width = values.shape
    figure = new_figure(1.6 + CELL_HEIGHT * height, min(WIDTH, 3.6 + CELL_WIDTH * width))
    axes = figure.subplots()
    low, high = limits
    cells = axes.pcolormesh(
        values,
        cmap=SCALE if dark_is_high else f"{SCALE}_r",
        vmin=low,
        vmax=high,
        edgecolors="white",
        lw=0.6,
    )
    for (row, column), value in np.ndenumerate(values):
        missing, share = np.isnan(value), (value - low) / (high - low)
        is_dark = share > 0.6 if dark_is_high else share < 0.4
        axes.text(
            column + 0.5,
            row + 0.5,
            "–" if missing else number.format(value).replace("-", "−"),
            ha="center",
            va="center",
            size=7.5 if width <= 2 * UPRIGHT_COLUMNS else 6,
            color=QUIET if missing else "white" if is_dark else INK,
        )
    axes.set_yticks(np.arange(height) + 0.5, list(map(str, table.index)))
    across = np.arange(width) + 0.5
    if width <= UPRIGHT_COLUMNS:
        axes.set_xticks(across, [textwrap.fill(str(heading), 12) for heading in table.columns])
    else:
        axes.set_xticks(across, list(map(str, table.columns)), rotation=40, ha="left")
    axes.invert_yaxis()
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.set(xlabel=columns, ylabel=rows)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    ticks = PercentFormatter(1, decimals=0) if "%" in number else None
    bar = figure.colorbar(cells, label=scale, format=ticks, shrink=min(1, 12 / height), aspect=25)
    bar.outline.set_visible(False)
    return figure
