"""Whether extraction error matters to a model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from analytics.survival.added_value import compare
from analytics.survival.cox import CannotFit
from extraction.values import Content
from reviewapp.analyses.cohort_inputs import Inputs
from reviewapp.cohorts.columns import Column, extracted_column
from reviewapp.datasets.held import Held

LAYERS = {"raw": "As extracted", "corrected": "After the rules", "best": "With the reference"}


def refits(
    inputs: Inputs, outcome: pd.DataFrame, base: Sequence[str], penalizer: float
) -> Iterator[tuple[dict[str, object], pd.DataFrame | None]]:
    """For each layer of values: a summary, and the hazard ratios if it could be fitted."""
    is_settled = any(
        held.origin.is_settled or held.parts or held.ruling
        for column in inputs.columns
        if column.field
        for held in inputs.cohort.values[column.field.key].values()
    )
    layers = list(LAYERS) if is_settled else ["raw", "corrected"]
    for layer in layers:
        predictors = inputs.predictors([_in_layer(inputs, each, layer) for each in inputs.columns])
        named: dict[str, object] = {"values": LAYERS[layer]}
        try:
            comparison = compare(outcome, predictors, base, penalizer=penalizer)
        except CannotFit as why:
            yield named | {"note": str(why)}, None
        else:
            ratios = comparison.full.hazard_ratios().assign(layer=layer)
            yield {**named, **comparison.apparent(), "note": ""}, ratios


def _at_layer(held: Held, layer: str) -> Content | None:
    if layer == "best":
        return held.content
    return held.extracted and (held.extracted.raw if layer == "raw" else held.extracted.content)


def _in_layer(inputs: Inputs, column: Column, layer: str) -> Column:
    if column.field is None:
        return column
    values = {
        case: content
        for case, held in inputs.cohort.values[column.field.key].items()
        if (content := _at_layer(held, layer))
    }
    cells = extracted_column(inputs.cohort.schema, column.key, values).cells
    return replace(column, cells=cells)
