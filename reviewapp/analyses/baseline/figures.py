from collections.abc import Iterator

from reviewapp.analyses.findings import NamedFigure
from reviewapp.analyses.flow_figures import flow_figures
from reviewapp.analyses.models import Analysis


def draw(analysis: Analysis) -> Iterator[NamedFigure]:
    return flow_figures(analysis)
