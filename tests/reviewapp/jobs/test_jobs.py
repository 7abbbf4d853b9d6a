"""What holds for a job of any kind."""

import sys

import pytest
from django.db import OperationalError

from reviewapp.errors import Refused
from reviewapp.experiments.models import Experiment, Repair
from reviewapp.files.sources import File
from reviewapp.imports.kinds import Options
from reviewapp.imports.operations import begin_import
from reviewapp.jobs.claims import ClaimLost, reserve, take_back
from reviewapp.jobs.working import work_on, work_out_of_turn
from reviewapp.runs.models import Shelf
from reviewapp.runs.progress import failures_by_cause, progress_of
from reviewapp.tasks import JOB_KINDS
from tests import factories, jobs
from tests.reviewapp.analyses import doubling
from tests.stand_in import status

pytestmark = pytest.mark.django_db


def a_case(study):
    return factories.run(study, finish=False).cases.get()


def an_analysis(study):
    return doubling.request(study, study.analyses.count())


def an_import(study):
    actor, file = factories.member(study, "coordinator"), File.of("C9.txt", b"A man.")
    return begin_import(actor=actor, study=study, kind="reports", file=file, options=Options())


def a_repair(study):
    experiment, _ = Experiment.objects.get_or_create(
        study=study, schema_version=study.schema_version, defaults={"design": {}}
    )
    return Repair.objects.create(
        experiment=experiment,
        original=factories.run(study),
        rewriter={},
        smallest_cluster=1,
        departures=0,
        values=0,
    )


def a_shelf(study):
    return Shelf.objects.create(study=factories.study(cases=0))


MAKERS = {
    "shelf": a_shelf,
    "case": a_case,
    "analysis": an_analysis,
    "import": an_import,
    "repair": a_repair,
}


class Owed:
    """One job, whose work is whatever the test says."""

    def __init__(self, kind, monkeypatch):
        self.kind, self.study = kind, factories.study(cases=1)
        self.pk = self.another()
        self.row = kind.rows.filter(pk=self.pk)
        self.does = lambda action: monkeypatch.setattr(kind, "do", lambda _, claim: action(claim))

    def another(self):
        return MAKERS[self.kind.name](self.study).pk

    def sweep(self):
        return jobs.sweep(self.kind.name)

    def send_and_work(self):
        assert self.sweep() == [self.pk]
        work_on(self.kind, self.pk)

    @property
    def problem(self):
        job = self.row.get()
        return failures_by_cause(job.run)[0][0] if self.kind.name == "case" else job.problem


@pytest.fixture(params=JOB_KINDS)
def owed(request, monkeypatch):
    return Owed(JOB_KINDS[request.param], monkeypatch)


def raising(error):
    def action(claim):
        raise error

    return action


def test_it_is_sent_once_and_again_only_if_its_lease_lapses(owed):
    assert (owed.sweep(), owed.sweep()) == ([owed.pk], [])
    jobs.let_leases_lapse()
    assert owed.sweep() == [owed.pk]


def test_only_one_delivery_is_done_and_none_that_was_taken_back(owed):
    owed.does((claims := []).append)
    owed.sweep()
    take_back(owed.row)
    work_on(owed.kind, owed.pk)
    assert claims == []
    owed.send_and_work()
    work_on(owed.kind, owed.pk)
    work_out_of_turn(owed.kind, owed.pk)
    assert len(claims) == 1


def test_invariant_6_an_overtaken_task_can_write_nothing(owed):
    owed.does((claims := []).append)
    owed.send_and_work()
    jobs.let_leases_lapse()
    owed.send_and_work()
    overtaken, present = claims
    with pytest.raises(ClaimLost):
        overtaken.release()
    present.release()


def test_two_workers_cannot_give_one_slot_to_two_jobs_or_two_slots_to_one(owed):
    other = owed.kind.rows.filter(pk=owed.another())
    assert reserve(owed.row, "one")
    assert not reserve(other, "one")
    assert not reserve(owed.row, "two")
    assert reserve(other, "two")


@pytest.mark.parametrize(
    ("error", "problem"),
    [(Refused("Do this first."), "Do this first."), (ValueError("SECRET"), "itself failed")],
)
def test_a_failure_is_written_down_and_not_sent_again(owed, error, problem):
    owed.does(raising(error))
    owed.send_and_work()
    assert problem in owed.problem
    assert "SECRET" not in owed.problem
    jobs.let_leases_lapse()
    assert owed.sweep() == []


def test_with_the_database_away_it_stays_owed(owed):
    owed.does(raising(OperationalError()))
    with pytest.raises(OperationalError):
        owed.send_and_work()
    jobs.let_leases_lapse()
    assert owed.sweep() == [owed.pk]


def test_one_that_keeps_killing_the_worker_ends_as_failed(owed):
    owed.does(sys.exit)
    for _ in range(owed.kind.max_attempts):
        with pytest.raises(SystemExit):
            owed.send_and_work()
        jobs.let_leases_lapse()
    owed.send_and_work()
    assert "stopped each time" in owed.problem


def test_ctrl_c_frees_it_at_once_and_uses_up_no_attempt(owed):
    owed.does(raising(KeyboardInterrupt()))
    for _ in range(owed.kind.max_attempts + 1):
        with pytest.raises(KeyboardInterrupt):
            work_out_of_turn(owed.kind, owed.pk)
    assert owed.sweep() == [owed.pk]


def test_invariant_6_an_outage_of_any_length_fails_no_case(stand_in):
    stand_in.behaviour = status(503)
    run = factories.run(factories.study(cases=1), model=stand_in.model, fields=["sex"])
    for _ in range(JOB_KINDS["case"].max_attempts + 1):
        jobs.let_leases_lapse()
        factories.work()
    stand_in.behaviour = None
    jobs.let_leases_lapse()
    factories.work()
    assert (progress_of(run).finished, progress_of(run).failed) == (1, 0)


def test_a_case_that_is_being_stored_frees_its_slot_and_still_lapses(stand_in, monkeypatch):
    run = factories.run(factories.study(cases=2), model=stand_in.model, finish=False)
    first, second = run.cases.order_by("pk").values_list("pk", flat=True)
    monkeypatch.setattr("reviewapp.runs.work.with_second_opinion", lambda *_: sys.exit())
    with pytest.raises(SystemExit):
        jobs.work_on(*jobs.sweep())
    assert jobs.sweep() == [second]
    jobs.let_leases_lapse()
    assert jobs.sweep() == [first]
