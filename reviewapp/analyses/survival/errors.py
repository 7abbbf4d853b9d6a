"""Whether extraction error matters to a model."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analytics.estimation.intervals import TAIL
from analytics.survival.added_value import Comparison, compare
from analytics.survival.bias import Errors, corrected_ratios
from analytics.survival.cox import CannotFit
from extraction.values import Content
from extraction.variables.automatic import variables_of
from reviewapp.analyses.cohort_inputs import Inputs
from reviewapp.cohorts.columns import Column, extracted_column
from reviewapp.datasets.held import Held, Origin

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


def measured_errors(inputs: Inputs) -> Iterator[tuple[Column, Errors]]:
    """Of each extracted variable with two levels, over all the cases that a reference covers."""
    for column in inputs.columns:
        if column.field is None or len(column.model_levels) != 2:
            continue
        values = inputs.cohort.values[column.field.key]
        checked = [case for case, held in values.items() if _is_checked(inputs, column, held)]
        right, given = (
            each.predictor(checked) for each in (column, _in_layer(inputs, column, "corrected"))
        )
        pairs, (no, yes) = Counter(zip(right, given, strict=True)), column.model_levels
        errors = Errors(tp=pairs[yes, yes], fn=pairs[yes, no], tn=pairs[no, no], fp=pairs[no, yes])
        if errors != Errors(0, 0, 0, 0):
            yield column, errors


def bias_row(
    inputs: Inputs,
    comparison: Comparison,
    column: Column,
    errors: Errors,
    *,
    seed: int,
    done: Callable[[int], object],
) -> dict[str, object]:
    model = comparison.full
    term = [each.variable for each in model.terms].index(column.label)
    values = inputs.cohort.values[column.field.key] if column.field else {}
    certain = [_is_checked(inputs, column, values[case]) for case in comparison.cases]
    own = model.hazard_ratios().loc[
        term, ["variable", "level", "against", "hr", "hr_low", "hr_high"]
    ]
    row = {str(key): value for key, value in own.items()} | vars(errors)
    row |= {"positives": errors.tp + errors.fn, "negatives": errors.tn + errors.fp}
    row |= {"n": len(certain), "checked": sum(certain), "note": ""}
    try:
        ratios = corrected_ratios(model, term, errors, certain, seed=seed, done=done)
    except CannotFit as why:
        return row | {"note": str(why)}
    names = ("allowing", "allowing_low", "allowing_high")
    return (
        row
        | dict(zip(names, np.quantile(ratios, [0.5, TAIL, 1 - TAIL]), strict=True))
        | {"draws": len(ratios)}
    )


def _is_checked(inputs: Inputs, column: Column, held: Held) -> bool:
    """By a reference. People edit what they found wrong, which says nothing of an error rate."""
    part = variables_of(inputs.cohort.schema)[column.variable].part
    return held.origin_of(part) in (Origin.REVIEWED, Origin.REGISTRY)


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
