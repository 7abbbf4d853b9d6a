"""Cancel frees the worker, whatever it is waiting for."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from extraction.patterns import processes
from reviewapp.access.actors import SYSTEM
from reviewapp.jobs import claims
from reviewapp.runs import operations
from reviewapp.runs.models import RunCase, Value
from reviewapp.runs.progress import failures_by_cause, progress_of
from tests import factories
from tests.installation import PATIENCE, wait_for
from tests.jobs import sweep, work_on
from tests.runaway import RUNAWAY_SCHEMA, RUNAWAY_TEXT
from tests.stand_in import stall

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def start_work(monkeypatch):
    """Give the one waiting case to a thread, as a worker does."""
    monkeypatch.setattr(claims, "WATCH_SECONDS", 0.05)

    def work(pk):
        try:
            work_on(pk)
        finally:
            connection.close()

    def start():
        return pool.submit(work, *sweep())

    pool = ThreadPoolExecutor()
    yield start
    pool.shutdown(wait=False)


def runaway_study(text):
    study = factories.study(cases=0, schema_source=RUNAWAY_SCHEMA)
    factories.reports(study, "C1", pathology=text)
    return study


def test_cancel_ends_a_model_call_that_is_under_way(stand_in, start_work):
    stand_in.script = [None, stall]
    run = factories.run(factories.study(cases=1), model=stand_in.model, finish=False)
    task = start_work()
    wait_for(lambda: len(stand_in.requests) == 2, "the call")

    operations.cancel_run(actor=SYSTEM, run=run)

    task.result(PATIENCE)
    assert stand_in.hung_up.wait(PATIENCE)
    assert not RunCase.objects.exclude(slot="").exists()
    assert (progress_of(run).status, Value.objects.count()) == ("cancelled", 0)


@pytest.mark.slow
def test_cancel_ends_a_runaway_pattern_before_its_deadline(start_work, monkeypatch):
    steps, ask = [], processes._Child.ask

    def noting(*question):
        steps.append("asked")
        answer = ask(*question)
        steps.append("answered at the deadline")
        return answer

    monkeypatch.setattr(processes._Child, "ask", noting)
    run = factories.run(runaway_study(f"{RUNAWAY_TEXT}\n" * 5000), finish=False)
    task = start_work()
    wait_for(lambda: steps, "the reading")

    operations.cancel_run(actor=SYSTEM, run=run)

    task.result(PATIENCE)
    assert steps == ["asked"]
    assert (progress_of(run).status, Value.objects.count()) == ("cancelled", 0)


@pytest.mark.slow
def test_a_runaway_pattern_fails_one_field_of_a_try_out_with_the_cause(start_work):
    case = runaway_study(RUNAWAY_TEXT).cases.get()
    run = operations.try_out(actor=SYSTEM, case=case, source=RUNAWAY_SCHEMA, model="patterns")
    start_work().result(PATIENCE)
    states = dict(Value.objects.values_list("field", "state"))
    assert states == {"invasion": "failed", "size": "found"}
    assert "A pattern of “Invasion” took too long" in failures_by_cause(run)[0][0]
