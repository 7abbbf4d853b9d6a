from collections.abc import Iterator

import pandas as pd

from analytics.figures.heat import heat_map
from reviewapp.analyses.findings import NamedFigure
from reviewapp.analyses.labels import worded
from reviewapp.analyses.models import Analysis


def draw(analysis: Analysis) -> Iterator[NamedFigure]:
    pairs, names = analysis.table("overlaps").frame, list(analysis.table("functions").by_key)
    if pairs.empty:
        return
    sums = pairs.groupby(["one", "other"], as_index=False)[["both", "only_one", "only_other"]].sum()
    table = pd.DataFrame(index=names, columns=names, dtype=float)
    for one, other, both, only_one, only_other in sums.itertuples(index=False):
        for given, fires, alone in [(one, other, only_one), (other, one, only_other)]:
            if both + alone:
                table.loc[given, fires] = both / (both + alone)
    yield NamedFigure(
        "conditional",
        "Conditional agreement",
        "Where the row's function votes for a target, how often the column's does too.",
        heat_map(worded(table), scale="Votes too", number="{:.0%}", dark_is_high=True),
    )
