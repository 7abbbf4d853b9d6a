"""The long writes that writers.py times. It runs in the site's process."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import timedelta
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

from django.db import connection, transaction
from django.test import Client

from benchmarks.scale.growing import BASELINE, SECOND, the_study
from benchmarks.scale.reviewing import CLOSED, OPEN, judge, settle_all
from extraction.editing.fields import FieldEdit, save_field
from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.access.roles import Role
from reviewapp.benchmarking.operations import start_benchmark
from reviewapp.benchmarking.trials import start_trial
from reviewapp.checking.sharing import MOST_AT_ONCE, share_checks
from reviewapp.datasets.adopting import adopt
from reviewapp.datasets.editing import edit_value
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.example.trial import FIELD, TOO_LOW_A_MAXIMUM
from reviewapp.experiments.design import Design
from reviewapp.experiments.operations import begin, propose_experiment
from reviewapp.experiments.splits import make_splits
from reviewapp.files.rows import Row
from reviewapp.files.spool import Spool
from reviewapp.imports.driver import take_in
from reviewapp.imports.kinds import KINDS, Options
from reviewapp.privacy import finishing
from reviewapp.privacy.erasure import erase_case
from reviewapp.privacy.rewriting import rewrite_giving_way
from reviewapp.references.models import Reference
from reviewapp.references.operations import freeze_reference
from reviewapp.references.releases import decide_texts, free_texts
from reviewapp.reviews.models import Verdict
from reviewapp.reviews.rounds import close_round, open_round, replace_reviewer
from reviewapp.reviews.sampling import Sampling
from reviewapp.runs.models import Run
from reviewapp.runs.operations import add_new_cases, cancel_run, pause_run, start_run
from reviewapp.runs.rules import reapply_rules
from reviewapp.studies.operations import add_member
from tests.factories import PATHOLOGY, outcomes

ROUND = "Timed"
EXPERIMENT_RUNS = 100
LONG_SECONDS = 0.1


def reviewer() -> dict[str, Any]:
    seat = the_study().rounds.get(name=OPEN).seats.get(reviewer__username="reviewer")
    (client := Client()).force_login(seat.reviewer)
    blank = Verdict.objects.filter(assignment__seat=seat, revision=0, item__answer_first=False)
    verdicts = list(blank.values_list("pk", flat=True))
    return {"session": client.cookies["sessionid"].value, "verdicts": verdicts}


def do(name: str, round_size: int, model: str) -> dict[str, float]:
    import_module("analytics.sampling")
    write = _import(name) or _of_a_round(name, round_size) or _of_runs(name, round_size, model)
    write, last_run = write or _operation(name), Run.objects.latest("pk")
    with _transactions() as spans:
        began, processor = time.time(), time.process_time()
        write()
        took = {"began": began, "ended": time.time(), "processor": time.process_time() - processor}
    for run in the_study().runs.filter(pk__gt=last_run.pk).exclude(source=Run.Source.IMPORT):
        cancel_run(actor=SYSTEM, run=run)  # or the worker would read it
    held, held_processor = map(max, zip((0, 0), *spans, strict=True))
    return took | {"held": held, "held_processor": held_processor}


def _import(name: str) -> Callable[[], object] | None:
    if not name.startswith("import"):
        return None
    study = the_study()
    baseline = study.runs.get(name=BASELINE)
    ids = list(baseline.current_cases.values_list("case__identifier", flat=True))
    answers = {"sex": "male", "ecog_status": "1", "perineural_invasion": "absent"}
    values = ({"case_id": i, "field": key, "value": answers[key]} for i in ids for key in answers)

    def imported(kind: str, rows: Iterable[dict[str, str]]) -> Callable[[], object]:
        spool = Spool.of(Row("a row", cells) for cells in rows)
        options = Options(name=name, if_unsure="replace")
        return partial(take_in, KINDS[kind](SYSTEM, study, options), spool)

    def reports(prefix: str, ending: str = "") -> Iterator[dict[str, str]]:
        for case_id in ids:
            text = f"{PATHOLOGY}\nSpecimen {prefix}{case_id}.{ending}"
            yield {"case_id": prefix + case_id, "kind": "addendum", "text": text}

    if name == "import outcomes":
        rows = (f"{case_id},{1 + at % 60},{at % 2}" for at, case_id in enumerate(ids))
        return partial(outcomes, study, "\n".join(["id,os_months,os_event", *rows]))
    edit = {"field": "ecog_status", "value": "2", "reason": "From the chart."}
    files = {
        "import new cases": ("reports", reports("new-")),
        "import more reports": ("reports", reports("")),
        "import corrected reports": ("reports", reports("", " Corrected.")),
        "import codes": ("codes", ({"case_id": case_id, "code": "C32.0"} for case_id in ids)),
        "import values": ("values", values),
        "import a registry": ("reference", values),
        "import edits": ("edits", ({"case_id": case_id, **edit} for case_id in ids)),
    }
    return imported(*files[name])


def _of_a_round(name: str, size: int) -> Callable[[], object] | None:
    study = the_study()
    invite = partial(add_member, actor=SYSTEM, study=study, roles=[Role.REVIEWER])
    match name:
        case "open a round":
            panel = [invite(username=one, name=one) for one in ("first", "second", "third")]
            run, sampling = study.runs.get(name=BASELINE), Sampling(size=size, seed=3)
            return partial(
                open_round, actor=SYSTEM, run=run, name=ROUND, panel=panel, sampling=sampling
            )
        case "replace a reviewer":
            seat = study.rounds.get(name=ROUND).panel[0]
            reviewer = invite(username="fourth", name="fourth")
            return partial(replace_reviewer, actor=SYSTEM, seat=seat, reviewer=reviewer)
        case "close a round":
            judge(round_ := study.rounds.get(name=ROUND), size)
            return partial(close_round, actor=SYSTEM, round_=round_)
        case "freeze a reference":
            settle_all(round_ := study.rounds.get(name=ROUND))
            return partial(freeze_reference, actor=SYSTEM, round_=round_)
    return None


def _of_runs(name: str, size: int, model: str) -> Callable[[], object] | None:
    study = the_study()
    match name:
        case "start a run":
            return partial(start_run, actor=SYSTEM, study=study, name=ROUND, model="patterns")
        case "add cases to a run":
            run = start_run(actor=SYSTEM, study=study, name="Extended", model="patterns", limit=1)
            pause_run(actor=SYSTEM, run=run)
            return partial(add_new_cases, actor=SYSTEM, run=run)
        case "start a benchmark":
            given = {"reference": _reference(), "name": ROUND, "models": ["patterns"] * 5}
            return partial(start_benchmark, actor=SYSTEM, **given)
        case "try a draft":
            version = study.schema_version
            edit = replace(FieldEdit.of(version.schema.by_key[FIELD]), maximum=TOO_LOW_A_MAXIMUM)
            source = save_field(version.source, FIELD, edit).source
            given = {"reference": _reference(), "source": source, "limit": size}
            return partial(start_trial, actor=SYSTEM, model="patterns", **given)
        case "start an experiment":
            design = Design(models=[model], fields=["sex"], repeats=EXPERIMENT_RUNS)
            proposal = propose_experiment(actor=SYSTEM, study=study, name=ROUND, design=design)
            return partial(begin, actor=SYSTEM, proposal=proposal)
    return None


def _operation(name: str) -> Callable[[], object]:
    study = the_study()
    match name:
        case "draw splits":
            sizes = {ROUND: study.cases.count() // 2}
            return partial(make_splits, actor=SYSTEM, study=study, sizes=sizes)
        case "share checks":
            people = [User.objects.get(username="coordinator")]
            return partial(
                share_checks, actor=SYSTEM, study=study, people=people, size=MOST_AT_ONCE
            )
        case "release texts":
            keys = [text.key for text in free_texts(actor=SYSTEM, reference=_reference())]
            return partial(decide_texts, actor=SYSTEM, reference=_reference(), release=keys)
        case "freeze the dataset":  # after an edit, or it could be the latest version again
            edit = {"key": "ecog_status", "answer": "4", "reason": "Timed.", "stamp": None}
            edit_value(actor=SYSTEM, case=study.cases.earliest("pk"), **edit)
            return partial(freeze_dataset, actor=SYSTEM, study=study)
        case "adopt a run":
            return partial(adopt, actor=SYSTEM, source=study.runs.get(name=SECOND))
        case "apply rules":
            return partial(reapply_rules, actor=SYSTEM, run=study.runs.get(name=SECOND))
        case "erase a case":  # a case of a large reference, which is then copied without it
            reviewed = study.rounds.get(name=CLOSED).cases.latest("pk").run_case.case
            return partial(erase_case, actor=SYSTEM, case=reviewed)
        case "rewrite the file":
            return _rewrite
    return partial(time.sleep, 10)


def _rewrite() -> None:
    """As the worker does, but it tries again at once, so that each save finds it under way."""
    with patch.object(finishing, "QUIET", timedelta(0)):
        while finishing.unfinished().exists() and not finishing.has_failed():
            finishing.finish_when_due()
            time.sleep(0.2)
    assert not finishing.has_failed()


def _reference() -> Reference:
    return the_study().rounds.get(name=CLOSED).references.latest("version")


@contextmanager
def _checkpoint_afterwards() -> Iterator[None]:
    """SQLite's commit frees the lock, and then copies a large journal into the file."""
    if connection.vendor != "sqlite":
        yield
        return
    pragma = connection.connection.execute
    (usual,) = pragma("PRAGMA wal_autocheckpoint").fetchone()
    pragma("PRAGMA wal_autocheckpoint = 0")
    try:
        yield
    finally:
        pragma(f"PRAGMA wal_autocheckpoint = {usual}")
    pragma("PRAGMA wal_checkpoint(PASSIVE)")


@contextmanager
def _transactions() -> Iterator[list[tuple[float, float]]]:
    """The clock's and the processor's seconds of each, and of each write outside one."""
    spans, starts = [], []
    harmless = ("SELECT", "BEGIN", "ANALYZE", "VACUUM (")  # the last two are PostgreSQL's
    enter, leave = transaction.Atomic.__enter__, transaction.Atomic.__exit__

    def start() -> None:
        starts.append((time.perf_counter(), time.process_time()))

    def stop() -> None:
        clock, processor = starts.pop()
        spans.append((time.perf_counter() - clock, time.process_time() - processor))

    def entered(block: transaction.Atomic) -> None:
        enter(block)
        start()

    def left(block: transaction.Atomic, *error: Any) -> None:
        is_long = len(starts) == 1 and time.perf_counter() - starts[0][0] > LONG_SECONDS
        with _checkpoint_afterwards() if is_long else nullcontext():
            leave(block, *error)
            stop()

    def statement(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if sql.startswith(harmless):
            return execute(sql, *rest)
        start()
        try:
            return execute(sql, *rest)
        finally:
            stop()

    def rewritten(file: Path) -> None:
        start()
        try:
            rewrite_giving_way(file)
        finally:
            stop()

    with (
        patch.object(finishing, "rewrite_giving_way", rewritten),
        patch.multiple(transaction.Atomic, __enter__=entered, __exit__=left),
        connection.execute_wrapper(statement),
    ):
        yield spans
