from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from analytics.survival import calibration
from analytics.survival.added_value import COLUMNS, Comparison, compare_completed
from analytics.survival.bootstrap import RESAMPLES
from analytics.survival.cox import CannotFit
from analytics.survival.pooling import pooled_proportional_hazards, pooled_ratios
from analytics.survival.univariate import adjust
from reviewapp.analyses.cohort_inputs import Inputs, Steps
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.hazard_ratios import with_contrasts
from reviewapp.analyses.layout import estimate
from reviewapp.analyses.model_cases import COMPLETE_CASES, IMPUTED, MISSING_LAYOUT, ModelCases
from reviewapp.analyses.model_rows import model_rows
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import SurvivalRequest
from reviewapp.analyses.survival import errors, layouts, wording
from reviewapp.analyses.survival.flow import flow

_COUNTS = ["n", "events", "lrt_df", "resamples", "resamples_failed"]
_REFITTED = ["endpoint", "values", "n", "events", "c_base", "c_full", "lrt_chi2", "lrt_p", "note"]


def compute(analysis: Analysis, progress: Progress) -> Findings:
    work = _Work(analysis, progress)
    for cases in work.cases:
        work.add_endpoint(cases)
    tables = list(work.tables())
    notes = [wording.AS_PUBLISHED] * analysis.as_published
    notes += [f"{row['endpoint']}: {row['note']}" for row in work.rows["survival"] if row["note"]]
    added = [column.label for column in work.inputs.columns[len(work.base) :]]
    methods = wording.methods(
        work.base, added, work.penalizer, work.rows, as_published=analysis.as_published
    )
    return work.inputs.findings(tables, notes, " ".join(methods))


class _Work:
    """Gathers each table's rows, an endpoint at a time."""

    def __init__(self, analysis: Analysis, progress: Progress) -> None:
        self.analysis, self.request = analysis, analysis.request_as(SurvivalRequest)
        self.penalizer = self.request.penalizer
        self.method = IMPUTED if self.request.imputes else COMPLETE_CASES
        self.inputs = Inputs(analysis.study, self.request)
        self.base = [column.label for column in self.inputs.columns[: len(self.request.base)]]
        self.cases = [
            ModelCases(self.inputs, endpoint, seed=analysis.seed)
            for endpoint in self.request.endpoints
        ]
        rounds = len(self.cases) + sum(map(self._imputes, self.cases))
        self.done = Steps(progress, rounds * RESAMPLES)
        self.rows: dict[str, list[dict[Any, Any]]] = defaultdict(list)

    def add_endpoint(self, cases: ModelCases) -> None:
        def add(table: str, rows: pd.DataFrame | Iterable[dict[Any, Any]]) -> None:
            records = rows.to_dict("records") if isinstance(rows, pd.DataFrame) else rows
            self.rows[table] += [{"endpoint": cases.endpoint} | row for row in records]

        add("flow", flow(self.inputs, cases.endpoint, imputes=self.request.imputes))
        summary, comparison = self._compared(cases, self.method)
        if self._imputes(cases):
            beside, of_complete = self._compared(cases, COMPLETE_CASES)
            add("complete-cases", [beside])
            if of_complete:
                add("complete-ratios", pooled_ratios(of_complete.fulls))
        if comparison is None:
            add("survival", [summary])
            return
        hazards = pooled_proportional_hazards(comparison.fulls).to_dict("records")
        is_cause_specific = self.inputs.cohort.is_cause_specific(cases.endpoint)
        reading = [
            *wording.reading(summary, hazards, is_cause_specific=is_cause_specific),
            *(cases.cautions() if cases.imputations else ()),
        ]
        add("survival", [summary | {"reading": " ".join(reading)}])
        add("missing", cases.gaps() if self._imputes(cases) else [])
        add("hazard-ratios", pooled_ratios(comparison.fulls))
        add("baseline-hazard-ratios", pooled_ratios(comparison.bases))
        add("proportional-hazards", hazards)
        if not comparison.why_no_risks:
            resamples = 0 if self.analysis.as_published else calibration.RESAMPLES
            for name, models in [("Baseline", comparison.bases), ("Enhanced", comparison.fulls)]:
                groups = calibration.pooled_calibration(
                    models, seed=self.analysis.seed, resamples=resamples, penalizer=self.penalizer
                )
                add("calibration", groups.assign(model=name))
        for refit, ratios in self._refits(cases, comparison):
            add("refits", [refit])
            add("refitted-ratios", [] if ratios is None else ratios)

    def _imputes(self, cases: ModelCases) -> bool:
        return self.request.imputes and cases.has_gaps

    def _fitted(self, cases: ModelCases, method: str) -> Comparison:
        outcome, completed = cases.of(method), cases.completed(method)
        if not self.analysis.as_published:  # the paper takes death as censoring
            outcome = outcome.join(self.inputs.cohort.first_events(cases.endpoint)["competing"])
        return compare_completed(outcome, completed, self.base, penalizer=self.penalizer)

    def _compared(self, cases: ModelCases, method: str) -> tuple[dict[str, Any], Comparison | None]:
        try:
            comparison = self._fitted(cases, method)
        except CannotFit as why:
            return {**cases.counts(method), "method": method, "note": str(why)}, None
        validated = comparison.validated(
            seed=self.analysis.seed, as_published=self.analysis.as_published, done=self.done
        )
        return {**comparison.apparent(), **validated, "method": method}, comparison

    def _refits(
        self, cases: ModelCases, comparison: Comparison
    ) -> Iterator[tuple[dict[str, object], pd.DataFrame | None]]:
        """For each layer of values: a summary, and the hazard ratios if it could be fitted."""
        fitted = [(cases.predictors, comparison)]  # layers are often the same
        for layer, columns in errors.layers(self.inputs):
            own = ModelCases(self.inputs, cases.endpoint, seed=self.analysis.seed, columns=columns)
            named: dict[str, object] = {"values": errors.LAYERS[layer]}
            same = next((known for given, known in fitted if given.equals(own.predictors)), None)
            try:
                refitted = same or self._fitted(own, self.method)
            except CannotFit as why:
                yield named | {"note": str(why)}, None
            else:
                fitted.append((own.predictors, refitted))
                ratios = pooled_ratios(refitted.fulls).assign(layer=layer)
                yield {**named, **refitted.apparent(), "note": ""}, ratios

    def tables(self) -> Iterator[NamedTable]:
        frames = {name: pd.DataFrame(rows) for name, rows in self.rows.items() if rows}
        layout = layouts.SUMMARY + [layouts.SIGNIFICANT] * self.analysis.as_published
        yield NamedTable("survival", "The two models", _summary(frames["survival"]), layout)
        if "complete-cases" in frames:
            yield NamedTable(
                "complete-cases",
                "The same on complete cases alone",
                _summary(frames["complete-cases"]).drop(columns="reading"),
                [("Endpoint", "{endpoint}|{note}"), *layout[1:]],
            )
        yield NamedTable("flow", "Who was left out, and why", frames["flow"], layouts.FLOW)
        if "missing" in frames:
            yield NamedTable("missing", "What was imputed", frames["missing"], MISSING_LAYOUT)
        if "hazard-ratios" in frames:
            yield _ratios(frames["hazard-ratios"], frames.get("complete-ratios"))
            baseline = with_contrasts(frames["baseline-hazard-ratios"])
            yield NamedTable(
                "baseline-hazard-ratios", "Hazard ratios of the baseline model", baseline
            )
            hazards = frames["proportional-hazards"]
            yield NamedTable(
                "proportional-hazards", "Proportional hazards", hazards, layouts.PROPORTIONAL
            )
            fitted = [cases for cases in self.cases if cases.endpoint in set(hazards["endpoint"])]
            roles = ["base"] * len(self.request.base) + ["added"] * len(self.request.added)
            yield from model_rows(fitted, roles, method=self.method, penalizer=self.penalizer)
        if "calibration" in frames:
            yield NamedTable("calibration", "Calibration", frames["calibration"])
        if "refits" in frames:
            refits = frames["refits"].reindex(columns=_REFITTED)
            yield NamedTable(
                "refits", "The model on raw and on corrected values", refits, layouts.REFITS
            )
        if "refitted-ratios" in frames:
            yield _side_by_side(with_contrasts(frames["refitted-ratios"]))


def _summary(rows: pd.DataFrame) -> pd.DataFrame:
    summary = rows.reindex(columns=["endpoint", *COLUMNS, "reading"])
    summary = summary.astype(dict.fromkeys(_COUNTS, "Int64"))
    return summary.assign(lrt_p_holm=adjust(summary["lrt_p"], "holm"), method=rows["method"])


def _ratios(ratios: pd.DataFrame, of_complete: pd.DataFrame | None) -> NamedTable:
    ratios, layout = with_contrasts(ratios), layouts.RATIOS
    if of_complete is not None:
        names = {f"hr{end}": f"{COMPLETE_CASES}{end}" for end in ("", "_low", "_high")}
        beside = with_contrasts(of_complete).set_index(["endpoint", "contrast"])[list(names)]
        ratios = ratios.join(beside.rename(columns=names), on=["endpoint", "contrast"])
        layout = [*layout, ("On complete cases", estimate(COMPLETE_CASES, ".2f"))]
    return NamedTable("hazard-ratios", "Adjusted hazard ratios", ratios, layout)


def _side_by_side(ratios: pd.DataFrame) -> NamedTable:
    rows: dict[tuple[str, str], dict[str, object]] = {}
    for ratio in ratios.to_dict("records"):
        named = {key: ratio[key] for key in ("endpoint", "contrast")}
        own = {f"{ratio['layer']}{end}": ratio[f"hr{end}"] for end in ("", "_low", "_high")}
        rows.setdefault((ratio["endpoint"], ratio["contrast"]), named).update(own)
    layers = [(errors.LAYERS[layer], estimate(layer, ".2f")) for layer in ratios["layer"].unique()]
    layout = [layouts.ENDPOINT, ("Variable", "{contrast}"), *layers]
    return NamedTable("refitted-ratios", "Their hazard ratios", pd.DataFrame(rows.values()), layout)
