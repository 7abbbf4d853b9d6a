from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from django.template.defaultfilters import pluralize
from django.utils.text import get_text_list

from analytics.stability import labelling
from reviewapp.analyses.consensus.votes import Functions
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import ConsensusRequest
from reviewapp.analyses.run_grid import RunGrid
from reviewapp.errors import Refused

NOT_ACCURACY = (
    "Agreement with a consensus is not accuracy. Each prompt votes in it, and the prompts of one "
    "model share their errors."
)
RANKING = [
    ("Prompt", "{function}"),
    ("Agreement", "{agreement:.1%}"),
    ("Over", "{support:,} votes"),
]
TARGETS = [
    ("Target", "{target}"),
    ("Functions", "{functions:d}"),
    ("Cases with a vote", "{voted:,} of {n:,}"),
    ("Positive", "{positive:,}"),
    ("Tied", "{tied:,}"),
]
FUNCTIONS = [
    ("Function", "{function}"),
    ("Votes", "{votes:,} of {n:,}"),
    ("Positive", "{positive:,}"),
    ("Beside another's", "{overlaps:,}"),
    ("In conflict", "{conflicts:,}"),
]


def compute(analysis: Analysis, progress: Progress) -> Findings:
    runs, uses_model = (
        RunGrid(analysis, progress),
        analysis.request_as(ConsensusRequest).label_model,
    )
    functions = Functions(runs)
    targets = list(functions.targets())
    if not targets:
        raise Refused(
            "No choice has a positive vote in these runs, so there is nothing to agree on."
        )
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for done, (field, option, votes) in enumerate(targets):
        chances = (
            labelling.by_label_model(votes, seed=analysis.seed)
            if uses_model
            else labelling.by_majority(votes)
        )
        counts = {"voted": np.isfinite(chances), "positive": chances > 0.5, "tied": chances == 0.5}
        found = {
            "targets": [
                {"functions": votes.shape[1], "n": len(votes)}
                | {key: marked.sum() for key, marked in counts.items()}
            ],
            "coverage": labelling.coverage(votes),
            "overlaps": labelling.overlaps(votes),
            "agreement": labelling.agreement(
                votes, chances, functions.prompts, as_published=analysis.as_published
            ),
            "labels": (
                {"case": case, "consensus": chance}
                for case, chance in zip(votes.index, chances, strict=True)
                if chance > 0
            ),
        }
        which = {
            "field": field.key,
            "option": option,
            "target": f"{field.label}: {option.replace('_', ' ')}",
        }
        for name, new_rows in found.items():
            rows[name] += [which | row for row in new_rows]
        progress(0.7 + 0.3 * done / len(targets))

    frames = {name: pd.DataFrame(table_rows) for name, table_rows in rows.items()}
    ranking = (
        frames["agreement"]
        .groupby("function", as_index=False, sort=False)[["agreed", "support"]]
        .sum()
    )
    ranking = ranking.assign(agreement=ranking["agreed"] / ranking["support"])
    counted = ["n", "votes", "positive", "overlaps", "conflicts"]
    totals = frames["coverage"].groupby("function", as_index=False, sort=False)[counted].sum()
    best_first = ranking.sort_values("agreement", ascending=False, kind="stable")
    tables = [
        NamedTable("consensus", "Each prompt against the consensus", best_first, RANKING),
        NamedTable("functions", "The labelling functions, over all targets", totals, FUNCTIONS),
        NamedTable("targets", "The consensus on each target", frames["targets"], TARGETS),
        NamedTable("coverage", "Each function on each target", frames["coverage"]),
        NamedTable("overlaps", "Overlap and conditional agreement", frames["overlaps"]),
        NamedTable("labels", "Cases with a consensus above zero", frames["labels"]),
    ]
    how = "Snorkel's label model, fitted to each target" if uses_model else "majority"
    names = get_text_list([f"“{name}”" for name in totals["function"]], "and")
    methods = (
        f"Votes on {len(targets)} target{pluralize(len(targets))} were combined by {how}. "
        f"They came from {names}."
    )
    return Findings(tables, runs.cases, [NOT_ACCURACY], [methods], runs.described)
