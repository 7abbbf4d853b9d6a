from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from analytics.survival import calibration, diagnostics
from analytics.survival.added_value import COLUMNS, Comparison, compare
from analytics.survival.bootstrap import RESAMPLES
from analytics.survival.cox import CannotFit
from analytics.survival.performance import HORIZON
from analytics.survival.univariate import adjust
from reviewapp.analyses.cohort_inputs import Inputs, Steps
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.hazard_ratios import with_contrasts
from reviewapp.analyses.layout import estimate
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import SurvivalRequest
from reviewapp.analyses.survival import errors, layouts, wording
from reviewapp.analyses.survival.flow import flow

_COUNTS = ["n", "events", "lrt_df", "resamples", "resamples_failed"]


def compute(analysis: Analysis, progress: Progress) -> Findings:
    work = _Work(analysis, progress)
    for endpoint in work.request.endpoints:
        work.add_endpoint(endpoint)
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
        self.inputs = Inputs(analysis.study, self.request)
        self.base = [column.label for column in self.inputs.columns[: len(self.request.base)]]
        self.done = Steps(progress, len(self.request.endpoints) * RESAMPLES)
        self.rows: dict[str, list[dict[Any, Any]]] = defaultdict(list)

    def add_endpoint(self, endpoint: str) -> None:
        def add(table: str, *rows: dict[Any, Any]) -> None:
            self.rows[table] += [{"endpoint": endpoint} | row for row in rows]

        add("flow", *flow(self.inputs, endpoint))
        outcome, predictors = self.inputs.cohort.times(endpoint), self.inputs.predictors()
        try:
            comparison = compare(outcome, predictors, self.base, penalizer=self.penalizer)
        except CannotFit as why:
            complete = outcome.loc[predictors.reindex(outcome.index).dropna().index]
            add(
                "survival",
                {"n": len(complete), "events": complete["event"].sum(), "note": str(why)},
            )
            return
        for table, rows in self._fitted(comparison):
            add(table, *rows)
        if self.inputs.cohort.sources.dataset.runs and any(
            column.field for column in self.inputs.columns
        ):
            for summary, ratios in errors.refits(self.inputs, outcome, self.base, self.penalizer):
                add("refits", summary)
                add("refitted-ratios", *([] if ratios is None else ratios.to_dict("records")))

    def _fitted(self, comparison: Comparison) -> Iterator[tuple[str, list[dict[Any, Any]]]]:
        seed, as_published = self.analysis.seed, self.analysis.as_published
        row = {
            **comparison.apparent(),
            **comparison.validated(seed=seed, as_published=as_published, done=self.done),
        }
        hazards = diagnostics.proportional_hazards(comparison.full).to_dict("records")
        yield "survival", [row | {"reading": " ".join(wording.reading(row, hazards))}]
        yield "hazard-ratios", comparison.full.hazard_ratios().to_dict("records")
        yield "baseline-hazard-ratios", comparison.base.hazard_ratios().to_dict("records")
        yield "proportional-hazards", hazards
        if comparison.full.design.followed.months[-1] > HORIZON:
            resamples = 0 if as_published else calibration.RESAMPLES
            for name, model in [("Baseline", comparison.base), ("Enhanced", comparison.full)]:
                groups = calibration.calibration(
                    model, seed=seed, resamples=resamples, penalizer=self.penalizer
                )
                yield "calibration", groups.assign(model=name).to_dict("records")

    def tables(self) -> Iterator[NamedTable]:
        frames = {name: pd.DataFrame(rows) for name, rows in self.rows.items() if rows}
        summary = frames["survival"].reindex(columns=["endpoint", *COLUMNS, "reading"])
        summary = summary.astype(dict.fromkeys(_COUNTS, "Int64"))
        summary["lrt_p_holm"] = adjust(summary["lrt_p"], "holm")
        layout = layouts.SUMMARY + [layouts.SIGNIFICANT] * self.analysis.as_published
        yield NamedTable("survival", "The two models", summary, layout)
        yield NamedTable("flow", "Who was left out, and why", frames["flow"], layouts.FLOW)
        if "hazard-ratios" in frames:
            ratios, baseline = (
                with_contrasts(frames[name]) for name in ("hazard-ratios", "baseline-hazard-ratios")
            )
            yield NamedTable("hazard-ratios", "Adjusted hazard ratios", ratios, layouts.RATIOS)
            yield NamedTable(
                "baseline-hazard-ratios", "Hazard ratios of the baseline model", baseline
            )
            hazards = frames["proportional-hazards"]
            yield NamedTable(
                "proportional-hazards", "Proportional hazards", hazards, layouts.PROPORTIONAL
            )
        if "calibration" in frames:
            yield NamedTable("calibration", "Calibration", frames["calibration"])
        if "refits" in frames:
            columns = [
                "endpoint",
                "values",
                "n",
                "events",
                "c_base",
                "c_full",
                "lrt_chi2",
                "lrt_p",
                "note",
            ]
            refits = frames["refits"].reindex(columns=columns)
            yield NamedTable(
                "refits", "The model on raw and on corrected values", refits, layouts.REFITS
            )
        if "refitted-ratios" in frames:
            yield _side_by_side(with_contrasts(frames["refitted-ratios"]))


def _side_by_side(ratios: pd.DataFrame) -> NamedTable:
    rows: dict[tuple[str, str], dict[str, object]] = {}
    for ratio in ratios.to_dict("records"):
        named = {key: ratio[key] for key in ("endpoint", "contrast")}
        own = {f"{ratio['layer']}{end}": ratio[f"hr{end}"] for end in ("", "_low", "_high")}
        rows.setdefault((ratio["endpoint"], ratio["contrast"]), named).update(own)
    layers = [(errors.LAYERS[layer], estimate(layer, ".2f")) for layer in ratios["layer"].unique()]
    layout = [layouts.ENDPOINT, ("Variable", "{contrast}"), *layers]
    return NamedTable("refitted-ratios", "Their hazard ratios", pd.DataFrame(rows.values()), layout)
