import logging
import time
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from extraction.schema import built_in_source
from extraction.servers.calls import Cause
from reviewapp.access.actors import SYSTEM
from reviewapp.errors import Refused
from reviewapp.jobs import claims
from reviewapp.jobs.heartbeats import beat
from reviewapp.jobs.models import Heartbeat
from reviewapp.jobs.working import INTERNAL_ERROR
from reviewapp.logs import DiscreetFormatter
from reviewapp.runs import batches, rows
from reviewapp.runs.capacity import BUILT_IN_SLOTS
from reviewapp.runs.foreground import finish_run
from reviewapp.runs.models import RunCase, Value
from reviewapp.runs.operations import try_out
from reviewapp.runs.progress import failures_by_cause, progress_of
from tests import factories
from tests.jobs import let_leases_lapse, sweep, work_on
from tests.stand_in import StandIn, answer, drop, status

pytestmark = pytest.mark.django_db


def test_a_task_delivered_twice_gives_one_result():
    run = factories.run(factories.study(cases=1), finish=False)
    (pk,) = sweep()
    work_on(pk)
    work_on(pk)
    assert Value.objects.count() == len(run.field_keys)


def test_a_task_that_the_broker_lost_is_sent_again():
    factories.run(factories.study(cases=1), finish=False)
    lost = sweep()
    assert sweep() == []
    let_leases_lapse()
    assert sweep() == lost


def test_a_task_that_lost_its_claim_stores_nothing(monkeypatch):
    run = factories.run(factories.study(cases=1), finish=False)
    read_case = batches.read_case

    def overtaken(*arguments):
        monkeypatch.undo()
        let_leases_lapse()
        factories.work()
        return read_case(*arguments)

    monkeypatch.setattr(batches, "read_case", overtaken)
    work_on(*sweep())
    assert Value.objects.count() == len(run.field_keys)


def test_invariant_6_an_outage_fails_nothing_and_repeats_no_finished_call(stand_in):
    stand_in.script = [None, None, drop]  # the trial, P1, then P2
    run = factories.run(factories.study(cases=1), model=stand_in.model)
    assert "ollama serve" in run.problem
    assert (progress_of(run).status, Value.objects.count()) == ("running", 0)

    let_leases_lapse()
    factories.work()
    run.refresh_from_db()
    assert (progress_of(run).status, progress_of(run).failed, run.problem) == ("finished", 0, "")
    assert len(stand_in.requests) == 4


def test_the_run_page_says_why_it_waits_for_a_server_that_is_always_busy(stand_in, client):
    stand_in.behaviour = status(503)
    run = factories.run(factories.study(cases=1), model=stand_in.model)
    client.force_login(factories.member(run.study, "analyst"))
    page = client.get(reverse("run", args=[run.study_id, run.pk])).text
    assert "is busy or still starting" in page
    assert "The run keeps trying" in page


def test_invariant_7_a_crash_on_one_case_fails_it_alone_and_logs_no_text(monkeypatch, caplog):
    study = factories.study(cases=2)
    factories.reports(study, "Odd", pathology="SECRET wording")
    read_case = batches.read_case

    def fragile(schema, reports):
        if len(reports) == 1:
            raise ValueError(reports[0].text)
        return read_case(schema, reports)

    monkeypatch.setattr(batches, "read_case", fragile)
    with caplog.at_level(logging.ERROR):
        caplog.handler.setFormatter(DiscreetFormatter())
        progress = progress_of(factories.run(study))
    assert (progress.finished, progress.failed) == (3, 1)
    assert "ValueError" in caplog.text
    assert "SECRET" not in caplog.text


def test_a_crash_in_the_rules_fails_the_case_and_does_not_send_it_for_ever(monkeypatch):
    apply_rules = rows.apply_rules

    def fragile(schema, values, **options):
        if values["sex"].text == "female":
            raise ValueError
        return apply_rules(schema, values, **options)

    monkeypatch.setattr(rows, "apply_rules", fragile)
    study = factories.study(cases=0)
    factories.upload(study, "case_id,text\n1,A 60-year-old man.\n2,A 60-year-old woman.")
    run = factories.run(study)
    assert progress_of(run).finished == 2
    assert failures_by_cause(run) == [(INTERNAL_ERROR.format("case"), 1)]


def test_a_call_that_is_always_dropped_fails_its_case_and_the_run_goes_on(stand_in):
    study = factories.study(cases=0)
    factories.reports(study, "Odd", pathology="Fatal wording.")
    factories.reports(study, "Plain", pathology="Harmless wording.")
    stand_in.behaviour = lambda call: (drop if "Fatal" in str(call.body) else answer)(call)
    run = factories.run(study, model=stand_in.model, fields=["sex"])
    for _ in range(2):
        assert progress_of(run).finished == 0
        let_leases_lapse()
        factories.work()
    assert progress_of(run).finished == 2
    assert failures_by_cause(run) == [(Cause.DROPPED.message, 1)]


def test_a_reply_that_ran_out_of_window_is_not_paid_for_again(stand_in):
    stand_in.script = [None, lambda call: call.say('{"se', done_reason="length"), drop]
    run = factories.run(factories.study(cases=1), model=stand_in.model, fields=["sex"])
    let_leases_lapse()
    factories.work()
    asked = [call.prompt for call in run.cases.get().calls.all()]
    assert asked == ["P1", "P1, half 1", "P1, half 1", "P1, half 2"]


def test_a_server_that_is_down_does_not_keep_a_case_from_the_others(stand_in, settings):
    with StandIn() as down:
        settings.OLLAMA_HOSTS = [down.host, stand_in.host]
    run = factories.run(factories.study(cases=1), model=stand_in.model, fields=["sex"])
    for _ in range(40):
        let_leases_lapse()
        factories.work()
    assert progress_of(run).status == "finished"


def test_a_try_out_goes_before_a_waiting_run(stand_in):
    study = factories.study(cases=2)
    factories.run(study, model=stand_in.model, finish=False)
    case = study.cases.first()
    tryout = try_out(actor=SYSTEM, case=case, source=built_in_source(), model=stand_in.model)
    assert sweep() == [tryout.cases.get().pk]


def test_progress_says_when_no_worker_is_running():
    run = factories.run(factories.study(cases=1), finish=False)
    assert progress_of(run).lacks_worker
    beat()
    assert not progress_of(run).lacks_worker
    Heartbeat.objects.update(seen_at=timezone.now() - 2 * claims.LEASE)
    assert progress_of(run).lacks_worker


def test_the_page_says_so_when_one_case_takes_long(client):
    run = factories.run(factories.study(cases=1), finish=False)
    client.force_login(factories.member(run.study, "coordinator"))
    address = f"/studies/{run.study_id}/runs/{run.pk}/"
    sweep()
    assert "on one case for" not in client.get(address).text
    run.cases.update(sent_at=timezone.now() - 10 * claims.LEASE)
    assert "on one case for 5\xa0minutes" in client.get(address).text


def test_time_left_follows_recent_cases_and_the_slots(stand_in, settings):
    run = factories.run(factories.study(cases=7), model=stand_in.model, finish=False)
    assert progress_of(run).time_left is None
    work_on(*sweep())
    done = run.cases.filter(status="done")
    done.update(sent_at=done.get().finished_at - timedelta(minutes=1))
    settings.OLLAMA_NUM_PARALLEL = 2
    assert progress_of(run).time_left == timedelta(minutes=3)


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_calls_are_spread_over_servers_each_kept_at_its_limit(settings):
    together = Barrier(4, timeout=120)

    def answer_together(exchange):
        together.wait()
        answer(exchange)

    with StandIn(latency=0.2) as first, StandIn(latency=0.2) as second:
        settings.OLLAMA_HOSTS, settings.OLLAMA_NUM_PARALLEL = [first.host, second.host], 2
        first.script, second.script = [answer_together] * 2, [answer_together] * 2
        run = factories.run(factories.study(cases=10), model=first.model, finish=False)
        assert list(finish_run(run, print))[-1] == 0
    assert not together.broken, "each server should have had two calls at the same moment"
    assert max(first.peak, second.peak) <= 2
    assert min(len(first.requests), len(second.requests)) >= 4
    assert Value.objects.count() == 10 * 30


@pytest.mark.django_db(transaction=True)
def test_a_slow_call_keeps_its_lease(stand_in, monkeypatch):
    monkeypatch.setattr(claims, "LEASE", timedelta(seconds=0.3))
    seen = set()

    def slow(exchange):
        for _ in range(100):
            seen.add(RunCase.objects.get().lease_until)
            if len(seen) < 3:
                time.sleep(0.1)
        connection.close()
        answer(exchange)

    stand_in.script = [slow]
    factories.run(factories.study(cases=1), model=stand_in.model)
    assert len(seen) >= 3


@pytest.mark.django_db(transaction=True)
def test_a_command_gives_up_when_no_server_answers(stand_in):
    run = factories.run(factories.study(cases=1), model=stand_in.model, finish=False)
    stand_in.stop()
    with pytest.raises(Refused, match="ollama serve"):
        list(finish_run(run, print))
    # Or the same command, repeated, would first wait for the lease to lapse.
    assert run.cases.get().lease_until is None


def test_a_run_that_0_1_0_began_resumes_as_it_began_and_repeats_no_call(stand_in):
    run = factories.run(factories.study(cases=1), model=stand_in.model, finish=False)
    del run.plan["sampling"]
    run.save()
    stand_in.script = [None, None, drop]  # the trial, P1, then P2
    factories.work()
    let_leases_lapse()
    factories.work()
    assert (progress_of(run).status, len(stand_in.requests)) == ("finished", 4)
    options = {"temperature", "seed", "repeat_penalty", "num_ctx", "num_predict"}
    assert all(request["options"].keys() == options for request in stand_in.requests)


def test_a_slow_run_of_patterns_leaves_a_slot_to_another_study(monkeypatch):
    monkeypatch.setattr(batches, "MOST_SECONDS", 0)
    factories.run(factories.study(cases=len(BUILT_IN_SLOTS) + 2), finish=False)
    *_, quick_one = sweep()
    other = factories.run(factories.study(cases=1), finish=False)
    work_on(quick_one)
    assert sweep() == [other.cases.get().pk]
