"""`patterns` takes cases in batches, and each case still fares as if it were alone."""

import sys
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviewapp.access.actors import SYSTEM
from reviewapp.jobs.claims import UNDER_WAY
from reviewapp.privacy.erasure import erase_case
from reviewapp.runs import batches, capacity, foreground, operations, queue
from reviewapp.runs.exporting import long_table
from reviewapp.runs.foreground import finish_run
from reviewapp.runs.models import Value
from reviewapp.runs.progress import failures_by_cause, progress_of
from reviewapp.runs.work import CaseJobs
from tests import factories
from tests.jobs import let_leases_lapse, sweep, work_on

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def one_slot_and_no_hurry(monkeypatch):
    for module in (capacity, queue):
        monkeypatch.setattr(module, "BUILT_IN_SLOTS", capacity.BUILT_IN_SLOTS[:1])
    monkeypatch.setattr(batches, "MOST_SECONDS", 600)


def waiting_run(cases):
    study = factories.study(cases=0)
    rows = "".join(f"C{n},A {40 + n}-year-old man.\n" for n in range(cases))
    factories.upload(study, f"case_id,text\n{rows}")
    return factories.run(study, fields=["sex"], finish=False)


@pytest.fixture
def on_reading(monkeypatch):
    """Do something as a text is read, once unless it raises."""
    read_case, actions = batches.read_case, {}

    def reading(schema, reports):
        for words in [words for words in actions if words in reports[0].text]:
            actions[words]()
            del actions[words]
        return read_case(schema, reports)

    monkeypatch.setattr(batches, "read_case", reading)
    return actions.__setitem__


def read(run):
    return sorted(run.settled_cases.values_list("case__identifier", flat=True))


@pytest.mark.django_db(transaction=True)
def test_a_batch_in_a_child_process_stores_what_single_cases_do(monkeypatch):
    study = factories.study(cases=6)
    together = factories.run(study, finish=False)
    list(finish_run(together, print))
    monkeypatch.setattr(batches, "MOST_CASES", 1)
    alone = factories.run(study)

    def stored(run):
        candidates = Value.objects.filter(run_case__run=run).order_by("run_case", "field")
        rows = long_table(run, run.cases.order_by("case")).rows
        return list(rows), list(candidates.values_list("candidates", "signs"))

    assert stored(together) == stored(alone)
    assert together.cases.values("finished_at").distinct().count() < 6


def test_more_cases_take_no_more_queries():
    def queries(cases):
        run = waiting_run(cases)
        with CaptureQueriesContext(connection) as made:
            work_on(*sweep())
        assert len(read(run)) == cases
        return len(made)

    assert queries(3) == queries(30)


@pytest.mark.parametrize("erased", ["C0", "C2"])
def test_a_case_that_is_erased_meanwhile_leaves_nothing_and_costs_no_other(on_reading, erased):
    run = waiting_run(4)
    case = run.study.cases.get(identifier=erased)
    on_reading("43", lambda: erase_case(actor=SYSTEM, case=case))
    factories.work()
    assert read(run) == sorted({"C0", "C1", "C2", "C3"} - {erased})
    assert Value.objects.count() == 3


def test_cancel_stores_none_of_the_batch(on_reading):
    run = waiting_run(3)
    on_reading("41", lambda: operations.cancel_run(actor=SYSTEM, run=run))
    factories.work()
    assert not Value.objects.exists()
    assert not run.cases.filter(UNDER_WAY).exists()


def test_a_case_that_was_sent_before_a_pause_takes_no_other_along():
    run = waiting_run(3)
    (sent,) = sweep()
    operations.pause_run(actor=SYSTEM, run=run)
    work_on(sent)
    assert read(run) == ["C0"]


def test_invariant_6_cases_whose_leases_lapsed_meanwhile_are_left_to_other_tasks(on_reading):
    run = waiting_run(4)

    def lapse():
        run.cases.filter(slot="").update(lease_until=run.created_at)
        sweep()

    on_reading("41", lapse)
    work_on(*sweep())
    assert (read(run), Value.objects.count()) == (["C0"], 1)
    factories.work()
    assert (len(read(run)), Value.objects.count()) == (4, 4)


def test_invariant_6_a_case_that_kills_the_worker_fails_alone(on_reading):
    run = waiting_run(4)
    on_reading("42", sys.exit)
    for _ in range(CaseJobs.max_attempts):
        with pytest.raises(SystemExit):
            factories.work()
        let_leases_lapse()
    factories.work()
    assert (progress_of(run).finished, progress_of(run).failed) == (4, 1)
    assert "stopped each time" in failures_by_cause(run)[0][0]
    assert run.cases.get(status="failed").case.identifier == "C2"


def test_what_there_was_no_time_for_is_free_at_once(monkeypatch):
    run = waiting_run(3)
    monkeypatch.setattr(batches, "MOST_SECONDS", 0)
    work_on(*sweep())
    assert read(run) == ["C0"]
    assert set(run.cases.values_list("lease_until", "attempts")) == {(None, 0)}


def test_corrected_cases_that_are_read_again_together_replace_their_first_readings():
    run = waiting_run(3)
    factories.work()
    for case in ("C1", "C2"):
        factories.reports(run.study, case, other="A woman.")
    first = set(run.current_cases.values_list("pk", flat=True))
    assert operations.read_changed_cases(actor=SYSTEM, run=run) == 2
    work_on(*sweep())
    assert read(run) == ["C0", "C1", "C2"]
    assert run.current_cases.exclude(pk__in=first).count() == 2


def test_time_left_counts_a_batch_once(monkeypatch):
    monkeypatch.setattr(batches, "MOST_CASES", 4)
    run = waiting_run(12)
    work_on(*sweep())
    done = run.cases.filter(status="done")
    done.update(sent_at=done.first().finished_at - timedelta(minutes=1))
    assert progress_of(run).time_left == timedelta(minutes=2)


def test_an_interrupted_command_frees_its_whole_batch(on_reading, monkeypatch):
    run = waiting_run(3)

    def work_until_killed(target, args, daemon):
        with pytest.raises(SystemExit):
            work_on(*args)
        assert run.cases.filter(UNDER_WAY).count() == 3
        raise KeyboardInterrupt

    on_reading("41", sys.exit)
    monkeypatch.setattr(foreground, "threading", SimpleNamespace(Thread=work_until_killed))
    with pytest.raises(KeyboardInterrupt):
        list(finish_run(run, print))
    assert not run.cases.filter(UNDER_WAY).exists()
