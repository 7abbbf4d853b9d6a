"""The diagram of an analysis's table of who was left out."""

from collections.abc import Iterator
from itertools import groupby

from analytics.figures.flow import Exit, flow_diagram
from reviewapp.analyses.findings import NamedFigure
from reviewapp.analyses.labels import output_names
from reviewapp.analyses.models import Analysis


def flow_figures(analysis: Analysis) -> Iterator[NamedFigure]:
    """Endpoints that lose cases alike share one."""
    endpoints: dict[tuple[int, tuple[Exit, ...]], list[str]] = {}
    rows = analysis.table("flow").records
    for endpoint, (first, *steps) in groupby(rows, lambda row: row["endpoint"]):
        exits = tuple(
            Exit(
                step["step"] + f" ({step['detail']})" * bool(step["detail"]),
                step["left_out"],
                step["remaining"],
            )
            for step in steps
        )
        endpoints.setdefault((first["remaining"], exits), []).append(endpoint)
    labels = [", ".join(names) for names in endpoints.values()]
    for name, label, flow in zip(output_names("flow", labels), labels, endpoints, strict=True):
        yield NamedFigure(
            name,
            "From imported to analysed cases" + f", for {label}" * bool(label),
            "Each case that is left out is counted at the first step that it fails.",
            flow_diagram(*flow),
        )
