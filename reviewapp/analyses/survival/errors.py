"""Whether extraction error matters to a model."""

from collections.abc import Iterator

from extraction.values import Content
from reviewapp.analyses.cohort_inputs import Inputs
from reviewapp.cohorts.columns import Column, with_values
from reviewapp.datasets.held import Held

LAYERS = {"raw": "As extracted", "corrected": "After the rules", "best": "With the reference"}


def layers(inputs: Inputs) -> Iterator[tuple[str, list[Column]]]:
    """The model's columns as each layer of values has them. None, if no run gave any."""
    fields = {field for column in inputs.columns for field in column.fields}
    if not (fields and inputs.cohort.sources.dataset.runs):
        return
    is_settled = any(
        held.origin.is_settled or held.parts or held.ruling
        for field in fields
        for held in inputs.cohort.values[field].values()
    )
    for layer in list(LAYERS) if is_settled else ["raw", "corrected"]:
        yield layer, [_in_layer(inputs, column, layer) for column in inputs.columns]


def _at_layer(held: Held, layer: str) -> Content | None:
    if layer == "best":
        return held.content
    return held.extracted and (held.extracted.raw if layer == "raw" else held.extracted.content)


def _in_layer(inputs: Inputs, column: Column, layer: str) -> Column:
    values = {
        field: {
            case: content
            for case, held in inputs.cohort.values[field].items()
            if (content := _at_layer(held, layer))
        }
        for field in column.fields
    }
    return with_values(inputs.cohort.schema, column, values)
