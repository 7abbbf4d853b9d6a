"""A synthetic registry, and a simulated tool to rank against it."""

import random
from collections.abc import Mapping

from extraction.values import NOT_INFERRED
from reviewapp.access.actors import SYSTEM
from reviewapp.benchmarking.operations import start_benchmark
from reviewapp.files.rows import Row
from reviewapp.references.extracts import import_extract
from reviewapp.references.models import Reference
from reviewapp.runs.importing import import_values
from reviewapp.runs.models import Run

CASES = 60
SLIPS = 0.2  # the share of values that the simulated tool takes from another case


def add_benchmark(run: Run, truth: Mapping[str, Mapping[str, str]], *, seed: int) -> Reference:
    """Gives the registry."""
    study, chance, cases = run.study, random.Random(seed), list(truth)[:CASES]
    keys = [field.key for field in run.fields if not field.is_free_text]
    items = [(case, key) for case in cases for key in keys]
    known = [_row(case, key, truth[case][key]) for case, key in items]
    registry = import_extract(
        actor=SYSTEM,
        study=study,
        name="Synthetic registry",
        rows=[row for row in known if row["value"] != NOT_INFERRED],
    )
    guessed = [
        _row(case, key, truth[chance.choice(cases) if chance.random() < SLIPS else case][key])
        for case, key in items
    ]
    tool = import_values(actor=SYSTEM, study=study, name="Simulated tool", rows=guessed)
    start_benchmark(
        actor=SYSTEM, reference=registry.reference, name="Two tools", runs=[run, tool.run]
    )
    return registry.reference


def _row(case_id: str, field: str, value: str) -> Row:
    return Row(case_id, {"case_id": case_id, "field": field, "value": value})
