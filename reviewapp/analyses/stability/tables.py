from collections.abc import Iterator

import pandas as pd

from analytics.stability import categories, factors, repeats, sensitivity
from analytics.stability.verdicts import Verdict, verdict_table
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.labels import labelled
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import StabilityRequest
from reviewapp.analyses.run_grid import RunGrid
from reviewapp.analyses.stability.layouts import FREE_TEXT, MISSING_ANSWERS, READINGS, TABLES

NOT_RIGHT = "Stable does not mean right: a model can give the same wrong answer every time."
AS_PUBLISHED = (
    "As published, the ANOVA and Tukey's test stand as tests. The same cases recur in every cell, "
    "so they find effects where there are none."
)
Frames = Iterator[tuple[str, pd.DataFrame]]


def compute(analysis: Analysis, progress: Progress) -> Findings:
    runs = RunGrid(analysis, progress)
    frames = [("stability", _verdicts(analysis, runs)), *_across_repeats(analysis, runs)]
    progress(0.9)
    frames += _across_prompts(analysis, runs)
    tables = []
    for name, frame in frames:
        if not frame.empty:
            title, layout = TABLES[name]
            named = labelled(frame, runs.fields) if "field" in frame else frame
            tables.append(NamedTable(name, title, named, layout))
    notes = [NOT_RIGHT, *[AS_PUBLISHED] * analysis.as_published]
    return Findings(
        tables,
        runs.cases,
        notes,
        [_methods(analysis, runs, has_effects=any(table.name == "effects" for table in tables))],
        runs.described,
    )


def _verdicts(analysis: Analysis, runs: RunGrid) -> pd.DataFrame:
    request = analysis.request_as(StabilityRequest)
    table = verdict_table(
        runs.answers,
        runs.grid,
        least_kappa=request.least_kappa,
        fewest_positives=request.fewest_positives,
    )
    free = [
        {"field": field.key, "verdict": str(Verdict.UNTESTED), "also": ""}
        for field in runs.fields
        if field.is_free_text
    ]
    counts = dict.fromkeys(["items", "positive_votes", "failed"], "Int64")
    table = pd.DataFrame(table.to_dict("records") + free).astype(counts)
    for at, column in enumerate(["reading", "advice"]):
        table[column] = [READINGS[Verdict(verdict)][at] for verdict in table["verdict"]]
    untested = table["verdict"] == Verdict.UNTESTED
    table.loc[untested & (table["failed"].fillna(0) > 0), "advice"] = MISSING_ANSWERS
    table.loc[table["field"].isin([row["field"] for row in free]), "advice"] = FREE_TEXT
    if not (runs.grid["temperature"] > 0).any():
        unsteady = table["verdict"] == Verdict.TEMPERATURE
        table.loc[unsteady, ["reading", "advice"]] = [
            "Varies between repeats",
            "Take a majority of several runs.",
        ]
    return table


def _across_repeats(analysis: Analysis, runs: RunGrid) -> Frames:
    cells = {
        "repeats": repeats.reproducibility(runs.answers, runs.grid),
        "paraphrases": repeats.robustness(runs.answers, runs.grid),
    }
    tables = {
        name: repeats.cell_table(experiment_cells) for name, experiment_cells in cells.items()
    }
    yield "reproducibility", tables["repeats"]
    yield "robustness", tables["paraphrases"]
    yield "self-consistency", repeats.self_consistency(cells["repeats"], seed=analysis.seed)
    made = [name for name, experiment_cells in cells.items() if experiment_cells]
    tests = {
        "anova": [factors.anova(tables[name]) for name in made],
        "tukey": [factors.tukey(tables[name]) for name in made],
    }
    if not analysis.as_published:
        tests = {
            "effects": [factors.paired_bootstrap(cells[name], seed=analysis.seed) for name in made]
        } | tests
    for test, frames in tests.items():
        named = [
            frame.assign(experiment=name)
            for name, frame in zip(made, frames, strict=True)
            if not frame.empty
        ]
        yield test, pd.concat(named) if named else pd.DataFrame()


def _across_prompts(analysis: Analysis, runs: RunGrid) -> Frames:
    request = analysis.request_as(StabilityRequest)
    prompts = sensitivity.Prompts(runs.answers, runs.grid, request.fewest_positives)
    if not (pairs := sensitivity.pair_table(prompts)).empty:
        yield "pairs", pairs
        yield "medians", sensitivity.pooled_medians(pairs)
        yield "model-differences", sensitivity.model_differences(prompts, seed=analysis.seed)
        yield "sample-size", sensitivity.by_sample_size(prompts, seed=analysis.seed)
        yield "jaccard", categories.jaccard_table(prompts)
        yield "confusion", categories.confusion_table(prompts)
    if not (tags := categories.tag_table(prompts)).empty:
        yield "tags", tags
        yield "catch-all", categories.catch_all_table(tags)


def _methods(analysis: Analysis, runs: RunGrid, *, has_effects: bool) -> str:
    request = analysis.request_as(StabilityRequest)
    axes = {
        name: ", ".join(map(str, levels.dropna().unique())) for name, levels in runs.grid.items()
    }
    return (
        f"{len(runs.runs):,} runs read {len(runs.cases):,} cases (models: {axes['model']}; "
        f"variants: {axes['variant']}; temperatures: {axes['temperature'] or 'not on record'}). "
        "Not inferred was an answer like any other, and a failed value was missing. A field was "
        f"stable if Fleiss' kappa was at least {request.least_kappa:g} along every "
        f"axis that was varied, and too rare with under {request.fewest_positives} "
        "positive votes."
    ) + " Models and temperatures were compared by a paired bootstrap over cases." * has_effects
