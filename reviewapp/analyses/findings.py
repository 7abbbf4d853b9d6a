"""What a kind of analysis hands back to be stored."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reviewapp.analyses.layout import Layout

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Progress = Callable[[float], None]  # takes the share that is done
WARNING = "Warning: "  # begins a note that is grave enough to be shown first


@dataclass(frozen=True)
class NamedTable:
    """Holds no case id and no report text. A column `case` may hold a case's primary key."""

    name: str  # a slug, for addresses and files
    title: str
    frame: "pd.DataFrame"
    layout: Layout = ()  # without one it is for downloading only, and not in the study report


@dataclass(frozen=True)
class NamedFigure:
    name: str
    title: str
    caption: str  # says how to read it, and stands for it where it cannot be seen
    figure: "Figure"


@dataclass(frozen=True)
class Findings:
    tables: Sequence[NamedTable]
    cases: Collection[int]  # the primary keys of those that went into it
    notes: Sequence[str] = ()  # what the numbers do not stand for
    methods: Sequence[str] = ()  # paragraphs for the study report
    runs: Collection[int] = ()  # the primary keys of those whose values it used
