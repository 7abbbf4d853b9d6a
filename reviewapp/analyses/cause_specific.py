"""Labelling the hazard ratios of an endpoint with which death competes."""

from collections.abc import Collection
from dataclasses import replace

from reviewapp.analyses.findings import NamedTable

CAUSE_SPECIFIC = "cause-specific"
CAUSE_SPECIFIC_NOTE = (
    "Death competes with the event of {}, so hazard ratios for it are cause-specific: they compare "
    "the event's rate among those who are still alive."
)


def has_ratios(table: NamedTable) -> bool:
    return "hr" in table.frame


def as_cause_specific(table: NamedTable, endpoints: Collection[str]) -> NamedTable:
    """With a column `hazard`, and the label in its title or else beside each such endpoint."""
    if not has_ratios(table):
        return table
    # A table without that column is of its analysis's only endpoint.
    if "endpoint" not in table.frame or table.frame["endpoint"].isin(endpoints).all():
        frame = table.frame.assign(hazard=CAUSE_SPECIFIC)
        return replace(table, frame=frame, title=f"{table.title} ({CAUSE_SPECIFIC})")
    hazards = [CAUSE_SPECIFIC * (endpoint in endpoints) for endpoint in table.frame["endpoint"]]
    layout = [
        (heading, "{endpoint}|{hazard}" if form == "{endpoint}" else form)
        for heading, form in table.layout
    ]
    return replace(table, frame=table.frame.assign(hazard=hazards), layout=layout)
