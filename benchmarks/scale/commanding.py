"""Giving every command, one after another, in the site's process. Python's start is not timed."""

import argparse
import csv
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandError, call_command, get_commands, load_command_class

from benchmarks.scale.growing import the_study
from benchmarks.scale.reviewing import CLOSED, OPEN
from benchmarks.scale.timing import noting_failure, timed
from benchmarks.scale.world import forget_all
from extraction.editing.drafts import describe

NOT_TIMED = {
    "serve": "It runs until it is stopped. What it serves is timed as pages.",
    "worker": "It runs until it is stopped. `extract` and `analyze` do the same jobs.",
    "demo": "It has a study of its own.",
    "changepassword": "It waits for a person at a terminal.",
}
# Each finds the study as those before it have left it. S is the study. The first word is its job:
# it concerns a few cases or none, or must go through the round or the study. An import of outcomes
# makes a new version of the whole table.
LINES = """
    few   migrate
    study doctor
    few   library
    few   audit --case SYN-0150
    few   restore_administrator coordinator
    few   reports S list --case SYN-0150
    few   reports S show {report}
    study adopt S --run Second --dry-run
    few   dataset S versions
    few   dataset S certificates 2
    few   dataset S edits
    study dataset S differences 3
    study checking S errors
    study checking S risks --values 100
    study checking S share --among coordinator --values 100
    few   checking S progress
    few   checking S take_back coordinator
    study filters S save Smokers --where smoking_history=Current
    study filters S list
    study filters S delete Smokers
    study variables S cut Older --of age --at 65
    study variables S regroup Smoked --of smoking_history --group Ever=Current,Former
    study variables S ratio Ratio --of pack_years --over age
    study variables S list
    study variables S delete Ratio
    study landmark S
    study export S values --run Baseline --out values.csv
    study export S cohort --out cohort.csv
    study export S dataset --out dataset.csv
    few   export 'Follow-up example' timeline --out timeline.csv
    round export S reference --reference {closed} --zip reference.zip
    round release_texts S --reference {closed}
    study analyze S results
    study analyze S show {cox}
    round analyze S accuracy --round {closed}
    round analyze S agreement --round {closed}
    round analyze S sway --round {closed}
    round analyze S catches --round {closed}
    study analyze S certificates --round 'Certificates (simulated panel)'
    round analyze S benchmark --reference {closed} --run Baseline Second
    few   analyze S stability --experiment 'Simulated models'
    few   analyze S consensus --experiment 'Simulated models'
    study analyze S baseline
    study analyze S cohort
    study analyze S univariate --variables sex --endpoint OS
    study analyze S curves --variables sex --endpoint OS
    study analyze S cox --variables age,sex --endpoint OS --complete-cases
    study analyze S survival --base age --added sex --endpoint OS --complete-cases
    study analyze S again {described}
    study analyze S report --out report.html --result {of_round}
    few   analyze S remove --result {cox}
    round round S progress --round {open}
    round round S close --round {open}
    round round S disputes --round {closed}
    few   round S settle --round {closed} {dispute} --exclude --reason Unclear
    study round S open --round Another --run Baseline --panel reviewer --cases {round_size}
    study split S --split Few=2
    few   experiment S --experiment Tiny --models {model} --split Few --fields sex --repeats 2
    few   try_schema S schema.toml --reference 'Synthetic registry' --limit 1 --model {model}
    few   extract S --run Some --model patterns --limit 20
    few   import_edits S edits.csv
    few   dataset S undo_edit SYN-0150 pack_years
    few   import_reports S reports.csv
    few   import_values S given.csv --run Third
    few   import_reference S given.csv --reference Given
    few   import_verdicts S verdicts.csv --round Imported
    few   import_codes S codes.csv
    few   reports S describe {report} --kind letter
    few   reports S withdraw {other}
    few   reports S restore {other}
    few   reports S move {third} Elsewhere --new-case
    study import_outcomes S outcomes.csv
    study dataset S apply_rules
    study dataset S freeze
    study backup backup.zip
    study erase S SYN-0149 --for-good
    study restore backup.zip
"""
# Each is given only if that other has not been stopped.
NEEDS = {
    "filters delete": "filters save",
    "variables delete": "variables ratio",
    "experiment": "split",
    "restore": "backup",
}


def give_all(model: str, only: str, limit: float, _: object) -> dict[str, Any]:
    """Timings by command, and the commands that have no line or that failed."""
    known = set(_commands())
    lines = {_name_of(words, known): (job, words) for job, *words in _lines(model)}
    left_out = dict.fromkeys(known - lines.keys() - NOT_TIMED.keys(), "it has no line")
    results, stopped = {}, set()
    _write_files()
    for name, (job, words) in lines.items():
        if re.search(only, name) and NEEDS.get(name) not in stopped:
            forget_all()
            with noting_failure(name, left_out):
                timing = timed(partial(_give, words), limit)
                results[name] = {"first": timing, "status": "done", "job": job}
                print(f"{name}: {timing.processor:.3f}", file=sys.stderr)
                if timing.was_stopped:
                    stopped.add(name)
    return {"results": results, "left_out": left_out}


def _commands() -> Iterator[str]:
    for name, app in get_commands().items():
        if app.startswith("reviewapp."):
            actions = load_command_class(app, name).create_parser("", name)._actions
            branches = [each for each in actions if isinstance(each, argparse._SubParsersAction)]
            yield from [f"{name} {own}" for each in branches for own in each.choices] or [name]


def _name_of(words: list[str], known: set[str]) -> str:
    subcommand = " ".join(words[:3:2])
    return subcommand if subcommand in known else words[0]


def _lines(model: str) -> Iterator[list[str]]:
    study = the_study()
    closed, analyses = study.rounds.get(name=CLOSED), study.analyses
    disputes = closed.cases.filter(items__adjudications__isnull=False)
    reports = [study.cases.get(identifier=f"SYN-015{n}").reports.earliest("pk").pk for n in "012"]
    text = LINES.format(
        **dict(zip(("report", "other", "third"), reports, strict=True)),
        closed=shlex.quote(CLOSED),
        open=shlex.quote(OPEN),
        round_size=closed.cases.count(),
        dispute=shlex.join(
            disputes.values_list("run_case__case__identifier", "items__value__field")[0]
        ),
        cox=analyses.get(kind="cox").pk,
        described=analyses.get(kind="cohort").pk,
        of_round=analyses.filter(kind="rounds").latest("pk").pk,
        model=model,
    )
    for line in text.strip().splitlines():
        yield [study.name if word == "S" else word for word in shlex.split(line)]


def _write_files() -> None:
    """Of a hundred cases at any size, so that what grows is the study's doing."""
    cases = [f"SYN-{number:04}" for number in range(101, 201)]
    tables = {
        "reports": [("case_id", "text"), *((f"New {case}", "A man.") for case in cases)],
        "given": [("case_id", "sex"), *((case, "F") for case in cases)],
        "edits": [
            ("case_id", "field", "value", "reason"),
            *((case, "pack_years", "77", "Synthetic") for case in cases),
        ],
        "verdicts": [
            ("case_id", "field", "value", "reviewer", "verdict"),
            *((case, "sex", "female", who, "agree") for case in cases for who in "ABC"),
        ],
        "codes": [("case_id", "code"), *((case, "J44.9") for case in cases)],
        "outcomes": [
            ("case_id", "PFS_months", "PFS"),
            *((case, 1 + at, at % 2) for at, case in enumerate(cases)),
        ],
    }
    for name, rows in tables.items():
        with Path(f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    draft = describe(the_study().schema_version.source, title="Tried", guidance="As before.")
    Path("schema.toml").write_text(draft.source, "utf-8")


def _give(words: list[str]) -> None:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        try:
            call_command(*words)
        except CommandError:
            if words != ["doctor"]:  # which rightly finds no worker
                raise
