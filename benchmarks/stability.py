"""The paper's whole grid, stored as runs and analysed by the command.

    python -m benchmarks.stability

Three models, eleven temperatures and a hundred repeats, each of 200 cases and four fields. The
answers are simulated. Beside the analysis it times a bare read of the same rows.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from itertools import product

import django
import numpy as np

MODELS = {"steady": 0.05, "middling": 0.1, "flighty": 0.2}  # the share of flips at temperature 1
TEMPERATURES, REPEATS, CASES = [step / 10 for step in range(11)], 100, 200


def store_runs() -> None:
    from django.db import connection, transaction

    from extraction.llm.plan import make_plan
    from extraction.schema import built_in_source
    from extraction.servers.interface import ModelInfo
    from reviewapp.access.actors import SYSTEM
    from reviewapp.runs.models import Run
    from reviewapp.studies.cases import ensure_cases
    from reviewapp.studies.operations import create_study

    study = create_study(actor=SYSTEM, name="s", schema_source=built_in_source("mobility"))
    version, rng = study.schema_version, np.random.default_rng(0)
    keys, cases = list(version.schema.by_key), ensure_cases(study, map(str, range(CASES)))
    experiment = study.experiments.create(name="e", schema_version=version, design={})
    truth = rng.random((CASES, len(keys))) < 0.5
    # In SQL, since the ORM would take minutes over 2.6 million rows.
    with transaction.atomic(), connection.cursor() as cursor:
        for model, temperature, repeat in product(MODELS, TEMPERATURES, range(REPEATS)):
            plan = make_plan(version.schema, ModelInfo(model, "", 8192), temperature=temperature)
            run = study.runs.create(
                name=f"{model} {temperature} {repeat}",
                schema_version=version,
                source=Run.Source.OLLAMA,
                model=model,
                field_keys=keys,
                plan=plan.model_dump(mode="json"),
            )
            experiment.cells.create(run=run, temperature=temperature, repeat=repeat)
            ids = range(run.pk * CASES, (run.pk + 1) * CASES)
            cursor.executemany(
                "INSERT INTO runs_runcase "
                "(id, run_id, case_id, is_current, status, slot, attempts) "
                "VALUES (%s, %s, %s, 1, 'done', '', 0)",
                [(pk, run.pk, case) for pk, case in zip(ids, cases.values(), strict=True)],
            )
            given = truth ^ (rng.random(truth.shape) < MODELS[model] * temperature)
            texts = np.where(given, "present", "absent").ravel().tolist()
            cursor.executemany(
                "INSERT INTO runs_value (run_case_id, field, text, state, detail, basis, evidence, "
                "written) VALUES (%s, %s, %s, 'found', '', 'stated', '[]', '')",
                [(*item, text) for item, text in zip(product(ids, keys), texts, strict=True)],
            )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"CHARTQUORUM_DATA": folder, "DJANGO_SETTINGS_MODULE": "reviewapp.settings"}
        command = [sys.executable, "-m", "reviewapp"]
        subprocess.run([*command, "migrate", "--verbosity", "0"], check=True)
        django.setup()
        store_runs()
        from reviewapp.runs.models import Value

        start = time.monotonic()
        rows = sum(
            1 for _ in Value.objects.values_list("run_case__case", "field", "text").iterator()
        )
        middle = time.monotonic()
        analyze = ["analyze", "s", "stability", "--experiment", "e", "--out", f"{folder}/out"]
        subprocess.run([*command, *analyze], check=True)
        took, peak = (
            time.monotonic() - middle,
            resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss,
        )
        print(
            f"{rows:,} values, with every table and figure: {took:.0f} s, {peak / 1000:.0f} MB, "
            f"{took / (middle - start):.1f} times a bare read"
        )


if __name__ == "__main__":
    main()
