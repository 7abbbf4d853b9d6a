from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analytics.survival.cox import CannotFit, Model, fit
from analytics.survival.pooling import pooled_proportional_hazards, pooled_ratios
from reviewapp.analyses.cohort_inputs import Inputs
from reviewapp.analyses.cox import corrected
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.hazard_ratios import with_contrasts
from reviewapp.analyses.layout import estimate
from reviewapp.analyses.model_cases import (
    COMPLETE_CASES,
    IMPUTATION,
    IMPUTED,
    METHODS,
    MISSING_LAYOUT,
    ModelCases,
)
from reviewapp.analyses.model_rows import model_rows
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import CoxRequest
from reviewapp.analyses.survival import layouts, wording
from reviewapp.analyses.survival.flow import flow

COLUMNS = ["method", "term", "n", "events", "hr", "low", "high"]


@dataclass(frozen=True)
class Estimates:
    """What one method gives: ratios as `Model.hazard_ratios` has them, or why there are none."""

    method: str
    title: str
    n: int
    events: int
    ratios: pd.DataFrame | None = None
    why_not: str = ""


def compute(analysis: Analysis, progress: Progress) -> Findings:
    request = analysis.request_as(CoxRequest)
    inputs, (endpoint,) = Inputs(analysis.study, request), request.endpoints
    strata = [column.label for column in inputs.columns[len(request.variables) :]]
    cases = ModelCases(inputs, endpoint, seed=analysis.seed, strata=strata)
    methods = [IMPUTED, COMPLETE_CASES] if request.imputes else [COMPLETE_CASES]
    (default, models), *others = [_fitted(cases, method) for method in methods]
    found = [default, *(estimates for estimates, _ in others)]
    progress(0.5)
    correction = None
    if corrections := corrected.corrections(analysis, inputs, strata):
        estimates, correction = _corrected(corrections)
        found.append(estimates)

    # Without a gap, the complete cases are all the cases, and a reader needs them only once.
    shown = found if cases.has_gaps else [one for one in found if one.method != IMPUTED]
    is_imputed = request.imputes and cases.has_gaps
    tables = [NamedTable("cox", "Hazard ratios, by method", _by_method(found, inputs))]
    notes = [f"{one.title}: {one.why_not}" for one in shown if one.why_not]
    if default.ratios is not None:
        hazards = pooled_proportional_hazards(models).assign(endpoint=endpoint)
        notes += wording.cautions(default.events / len(default.ratios), hazards.to_dict("records"))
        tables += [
            _side_by_side(shown),
            NamedTable(
                "proportional-hazards", "Proportional hazards", hazards, layouts.PROPORTIONAL
            ),
        ]
        if correction:
            notes += correction.notes()
            tables += correction.forecast()
        elif not corrections and corrected.extracted_fields(inputs):
            terms = len(default.ratios)
            notes.append(corrected.how_to_correct(inputs, events=default.events, terms=terms))
        if is_imputed:
            notes += cases.cautions()
            gaps = pd.DataFrame(cases.gaps())
            tables.append(NamedTable("missing", "What was imputed", gaps, MISSING_LAYOUT))
        roles = ["variable"] * len(request.variables) + ["strata"] * len(strata)
        tables += model_rows([cases], roles, method=default.method)
    steps = pd.DataFrame(flow(inputs, endpoint, imputes=request.imputes))
    tables.append(NamedTable("flow", "Who was left out, and why", steps, layouts.FLOW))
    said = list(_methods(cases, default, is_imputed))
    if is_imputed and found[1].ratios is not None:
        said.append(wording.REPEATED)
    said += correction.methods() if correction else ()
    return inputs.findings(tables, notes, " ".join(said))


def _fitted(cases: ModelCases, method: str) -> tuple[Estimates, list[Model]]:
    title = METHODS[method] if cases.has_gaps else "All cases"
    about: dict[str, Any] = {"method": method, "title": title, **cases.counts(method)}
    try:
        outcome = cases.of(method)
        models = [fit(outcome, table, strata=cases.strata) for table in cases.completed(method)]
    except CannotFit as why:
        return Estimates(**about, why_not=str(why)), []
    return Estimates(**about, ratios=pooled_ratios(models)), models


def _corrected(
    corrections: list[corrected.Correction],
) -> tuple[Estimates, corrected.Correction | None]:
    """By the first that is large enough, or else why the first is not."""
    refused = []
    for one in corrections:
        try:
            ratios = one.raked.ratios
        except CannotFit as why:
            refused.append(
                Estimates(corrected.RAKED, corrected.TITLE, one.n, one.events, why_not=str(why))
            )
        else:
            return Estimates(corrected.RAKED, corrected.TITLE, one.n, one.events, ratios), one
    return refused[0], None


def _by_method(found: list[Estimates], inputs: Inputs) -> pd.DataFrame:
    """For programs, so a term starts with the name that the command line knows its variable by.

    A method that cannot be used has a row for each variable, without a ratio.
    """
    names = {column.label: column.name for column in inputs.columns}
    parts = []
    for one in found:
        ratios = pd.DataFrame({"variable": list(names)}) if one.ratios is None else one.ratios
        named = with_contrasts(ratios.assign(variable=ratios["variable"].map(names)))
        named = named.rename(columns={"contrast": "term", "hr_low": "low", "hr_high": "high"})
        parts.append(named.assign(method=one.method, n=one.n, events=one.events))
    return pd.concat([part.reindex(columns=COLUMNS) for part in parts])


def _side_by_side(shown: list[Estimates]) -> NamedTable:
    """The first method's table, with the ratios of the others for the same contrasts."""
    (first, table), *others = [
        (one, with_contrasts(one.ratios)) for one in shown if one.ratios is not None
    ]
    layout = [
        ("Variable", "{contrast}"),
        layouts.EVENTS,
        (_heading(first), estimate("hr", ".2f")),
        ("p", "{p_value:p}"),
    ]
    for one, ratios in others:
        beside = ratios.set_index("contrast").reindex(table["contrast"])
        for end in ("", "_low", "_high"):
            table[f"{one.method}{end}"] = beside[f"hr{end}"].to_numpy()
        layout.append((_heading(one), estimate(one.method, ".2f")))
    return NamedTable("hazard-ratios", "Adjusted hazard ratios", table, layout)


def _heading(estimates: Estimates) -> str:
    return f"{estimates.title} ({estimates.n:,})"


def _methods(cases: ModelCases, default: Estimates, is_imputed: bool) -> Iterator[str]:
    variables = [str(name) for name in cases.predictors if name not in cases.strata]
    strata = f", stratified by {' and '.join(cases.strata)}" if cases.strata else ""
    model = f"A Cox model of {cases.endpoint} on {', '.join(variables)}{strata}"
    if default.ratios is None:
        yield f"{model} could not be fitted."
        return
    which = "complete cases" if cases.has_gaps and not is_imputed else "cases"
    yield (
        f"{model} was fitted to {default.n:,} {which} with {default.events:,} events, with Efron's "
        "ties and no penalty."
    )
    yield IMPUTATION if is_imputed else wording.WALD
    yield wording.proportional_hazards(is_imputed)
