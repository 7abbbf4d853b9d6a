"""Curves of survival or incidence, and predicted against observed risk."""

from collections.abc import Mapping
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analytics.figures.style import COLOURS, LINES, MARKERS, QUIET, new_figure, short, styled
from analytics.survival.curves import at_risk

TICK_STEPS = (1, 3, 6, 12, 24, 60, 120, 240)  # months
MOST_TICKS = 8
LINE_HEIGHT = 0.19  # inches
# Past so many, marks of censoring would hide their curve.
MOST_MARKS = 250


@styled()
def step_curves(
    curves: Mapping[str, pd.DataFrame],
    *,
    column: str,
    axis: str,
    title: str,
    note: str,
    time: str = "Months",
) -> Figure:
    """Of the `survival` of `kaplan_meier`'s tables, or the `incidence` of `aalen_johansen`'s."""
    start = int(column == "survival")
    highest = max(1 if start else curve[[column, "high"]].max().max() for curve in curves.values())
    below = LINE_HEIGHT * (len(curves) + 1)
    figure = new_figure(3.7 + below, 6.2)
    axes, table = figure.subplots(2, height_ratios=[3, below], sharex=True)
    last = max(1.0, *(float(curve["months"].max()) for curve in curves.values()))
    step = next((step for step in TICK_STEPS if last / step < MOST_TICKS), round(last / MOST_TICKS))
    ticks, labels = range(0, int(last) + 1, step), [short(name, 30) for name in curves]
    styles = zip(cycle(COLOURS), cycle(LINES))
    has_marks = all(curve["censored"].sum() <= MOST_MARKS for curve in curves.values())
    lines = []
    for place, (curve, (colour, line)) in enumerate(zip(curves.values(), styles, strict=False)):
        months, shares = [0, *curve["months"]], [start, *curve[column]]
        lines += axes.step(months, shares, where="post", color=colour, linestyle=line)
        band = (curve["months"], curve["low"], curve["high"])
        axes.fill_between(*band, step="post", color=colour, alpha=0.12, linewidth=0)
        if has_marks:
            marks = curve[curve["censored"] > 0]
            axes.plot(marks["months"], marks[column], "|", color=colour, ms=3.5, mew=0.6)
        for tick in ticks:
            table.text(tick, place, f"{at_risk(curve, tick):,}", ha="center", va="center")
    axes.set(xlabel=time, ylabel=axis, xticks=ticks, title=short(title, 60))
    axes.set_ylim(0, min(1.02, highest + 0.1))
    axes.locator_params("y", nbins=6, steps=[1, 2, 5, 10])
    axes.set_xlim(-0.04 * last, 1.02 * last)
    axes.set_title(note, loc="right", weight="normal", size=8.5)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.tick_params(labelbottom=True)
    axes.grid(axis="y")
    axes.legend(lines, labels, loc="best", ncols=1 + len(curves) // 5)
    table.set_yticks(range(len(curves)), labels)
    table.set_ylim(len(curves) - 0.5, -0.5)
    table.set_title("Number at risk", size=8.5, pad=3)
    table.tick_params(length=0, labelbottom=False)
    table.spines[:].set_visible(False)
    return figure


@styled()
def calibration(models: Mapping[str, pd.DataFrame], *, risk: str) -> Figure:
    """Each table is one of `survival.calibration.calibration`."""
    figure = new_figure(3.7, 4)
    axes = figure.subplots()
    top = 0.05
    for (name, table), colour, marker in zip(models.items(), COLOURS, MARKERS, strict=False):
        known = table.filter(regex="predicted|observed").astype(float).dropna()
        axes.vlines(
            known["predicted"], known["observed_low"], known["observed_high"], colour, lw=0.9
        )
        axes.plot(
            known["predicted"], known["observed"], marker, color=colour, label=name, clip_on=False
        )
        top = max(top, *known["predicted"], *known["observed_high"])
    axes.axline((0, 0), slope=1, color=QUIET, linestyle="--", linewidth=0.8, zorder=1)
    limits = (0, min(1, top * 1.05))
    axes.set(xlim=limits, ylim=limits, xlabel=f"Predicted {risk}", ylabel=f"Observed {risk}")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(loc="lower right")
    return figure
