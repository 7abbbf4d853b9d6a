"""Estimates with their intervals, a line each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from analytics.figures.style import COLOURS, INK, QUIET, new_figure, short, styled

LINE_HEIGHT = 0.2  # inches
LABEL_LENGTH = 48
WIDEST_RATIO = 1000


@dataclass(frozen=True)
class Estimate:
    label: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    text: str = ""  # shown in place of the numbers, such as the reason that there are none
    strong: bool = False  # a total, or with no value a heading
    is_named: bool = False  # its label is bold, as a heading's is


@styled()
def forest(
    estimates: Sequence[Estimate],
    *,
    axis: str,
    line_at: float | None = None,
    limits: tuple[float, float] | None = None,
    log: bool = False,
    number: str = "{:.2f}",
) -> Figure:
    figure = new_figure(0.7 + LINE_HEIGHT * len(estimates))
    axes = figure.subplots()
    for place, estimate in enumerate(estimates):
        colour = INK if estimate.strong else COLOURS[0]
        if _known(estimate.low) and _known(estimate.high):
            axes.plot([estimate.low or 0, estimate.high or 0], [place, place], color=colour)
        if _known(estimate.value):
            marker = "D" if estimate.strong else "o"
            axes.plot(estimate.value or 0, place, marker, color=colour, clip_on=log)
        axes.annotate(
            estimate.text or _in_numbers(estimate, number),
            (1.03, place),
            xycoords=("axes fraction", "data"),
            va="center",
            color=INK if _known(estimate.value) else QUIET,
            weight="bold" if estimate.strong else "normal",
        )
    labels = [short(estimate.label, LABEL_LENGTH) for estimate in estimates]
    axes.set_yticks(range(len(estimates)), labels)
    for label, estimate in zip(axes.get_yticklabels(), estimates, strict=True):
        label.set_fontweight("bold" if estimate.strong or estimate.is_named else "normal")
    if line_at is not None:
        axes.axvline(line_at, color=QUIET, linestyle="--", linewidth=0.8, zorder=1)
    if log:
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        low, high = axes.set_xlim(max(low, 1 / WIDEST_RATIO), min(high, WIDEST_RATIO))
        steps = (1,) if high / low > 300 else (1, 2, 5) if high / low > 6 else (1, 1.5, 2, 3, 5, 7)
        axes.xaxis.set_major_locator(LogLocator(subs=steps))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda tick, _: f"{tick:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    if "%" in number:
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if limits:
        axes.set_xlim(limits)
    axes.set(xlabel=axis, ylim=(len(estimates) - 0.4, -0.6))
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return figure


def _known(number: float | None) -> bool:
    return number is not None and math.isfinite(number)


def _in_numbers(estimate: Estimate, number: str) -> str:
    if not _known(estimate.value):
        return ""
    text = number.format(estimate.value)
    if _known(estimate.low) and _known(estimate.high):
        text += f" ({number.format(estimate.low)} to {number.format(estimate.high)})"
    return text.replace("-", "−")
