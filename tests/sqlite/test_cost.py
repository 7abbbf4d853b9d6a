"""What is done for each case must not grow with the run. Counted in SQLite's steps, not timed."""

import sqlite3

import pytest
from django.db import connection
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.datasets.snapshots import Current, Frozen
from reviewapp.jobs.sending import sweep
from reviewapp.jobs.working import work_on
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.operations import freeze_reference
from reviewapp.runs import operations
from reviewapp.runs.models import Call, Correction, Flag, RunCase, Value
from reviewapp.runs.rules import adopt_rules
from reviewapp.runs.selection import TO_LANDMARK, cases_to_add
from reviewapp.runs.tokens import tokens_so_far
from reviewapp.runs.values import results_of
from reviewapp.runs.work import CaseJobs
from tests import factories

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite"),
]


def run_of(cases, **options):
    study = factories.study(cases=0)
    factories.upload(study, "case_id,text\n" + "".join(f"{n},A man.\n" for n in range(cases)))
    return factories.run(study, fields=["sex"], finish=False, **options)


def steps(action):
    taken = []
    connection.connection.set_progress_handler(lambda: taken.append(1), 1)
    action()
    connection.connection.set_progress_handler(None, 1)
    return len(taken)


def test_looking_for_new_cases_grows_no_faster_than_the_run():
    small, large = (steps(lambda run=run: cases_to_add(run)) for run in (run_of(20), run_of(200)))
    assert large < 12 * small


@pytest.mark.parametrize("give", [operations.retry_failed, operations.read_changed_cases])
def test_the_locked_part_of_reading_a_case_again_costs_the_same_in_a_larger_run(give, monkeypatch):
    def cost(cases):
        run, costs = run_of(cases), []
        run.cases.filter(case__identifier="0").update(status=RunCase.Status.FAILED)
        factories.reports(run.study, "0", imaging="A scan.")
        monkeypatch.setattr(
            operations, "in_batches", lambda all_, owe: costs.append(steps(lambda: owe(all_)))
        )
        assert give(actor=SYSTEM, run=run) == 1
        return costs[0]

    assert cost(2) * 1.2 > cost(300)


def test_asking_a_model_about_one_case_costs_the_same_in_a_larger_run(stand_in):
    def cost(cases):
        jobs = CaseJobs(only=run_of(cases, model=stand_in.model))
        return steps(lambda: sweep(jobs, lambda pk: work_on(jobs, pk)))

    assert cost(2) * 1.2 > cost(300)


def test_another_look_at_a_runs_tokens_adds_its_new_calls_at_the_same_cost_in_a_larger_run():
    def call(run_cases):
        spent = {"prompt_tokens": 10, "output_tokens": 2, "prompt_seconds": 0, "seconds": 0}
        Call.objects.bulk_create(Call(run_case=each, **spent) for each in run_cases)

    def cost(cases):
        run = run_of(cases)
        call(run.cases.all())
        assert tokens_so_far(run) == {"calls": cases, "read": 10 * cases, "written": 2 * cases}
        call([first := run.cases.first(), other.cases.get()])
        taken = steps(lambda: tokens_so_far(run))
        assert tokens_so_far(run)["read"] == 10 * (cases + 1)
        erase_case(actor=SYSTEM, case=first.case)
        assert tokens_so_far(run)["read"] == 10 * (cases - 1)
        return taken

    other = run_of(1)
    assert cost(2) * 1.2 > cost(100)


@pytest.mark.parametrize("read", [1, 50])
def test_reading_some_cases_costs_the_same_among_many_flags_and_corrections(read):
    def cost(cases):
        run = run_of(cases)
        rules = adopt_rules(run, run.schema_version)
        values = Value.objects.bulk_create(
            Value(run_case=each, field="sex", state="not_inferred") for each in run.cases.all()
        )
        Flag.objects.bulk_create(Flag(value=value) for value in values)
        Correction.objects.bulk_create(
            Correction(value=value, rules=rules, state="not_inferred") for value in values
        )
        some = RunCase.objects.filter(pk__lte=values[read - 1].run_case_id, run=run)
        return steps(lambda: list(results_of(run, some)))

    assert cost(50) * 1.2 > cost(500)


def test_more_cases_can_be_retried_than_a_query_can_name(request):
    run = run_of(1100)
    run.cases.update(status=RunCase.Status.FAILED)
    database, variables = connection.connection, sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER
    usual = database.setlimit(variables, 999)
    request.addfinalizer(lambda: database.setlimit(variables, usual))
    assert operations.retry_failed(actor=SYSTEM, run=run) == 1100
    assert run.next_tries.count() == 1100


@pytest.mark.parametrize("is_frozen", [False, True])
def test_reading_a_few_cases_of_a_dataset_costs_the_same_in_a_larger_one(is_frozen):
    def cost(cases):
        study = factories.study(cases=0)
        factories.values(study, {f"C{n}": {"sex": "F", "pet_suv": "4"} for n in range(cases)})
        version = freeze_dataset(actor=SYSTEM, study=study).version
        snapshot = Frozen(version) if is_frozen else Current(Dataset.current(study))
        few = list(snapshot.ids)[:5]
        return steps(lambda: snapshot.read(few))

    assert cost(10) * 1.5 > cost(300)


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_the_overview_costs_the_same_in_a_larger_study(client):
    def costs(cases):
        run = run_of(cases)
        factories.work(run)
        freeze_dataset(actor=SYSTEM, study=run.study)
        factories.open_round(run, size=cases // 2)
        client.force_login(factories.member(run.study, "coordinator"))
        address, htmx = reverse("study", args=[run.study_id]), {"HX-Request": "true"}
        client.get(address, headers=htmx)  # the first visit after a change does the counting
        return steps(lambda: client.get(address)) + steps(lambda: client.get(address, headers=htmx))

    assert costs(6) * 1.2 > costs(90)


def test_finding_the_first_few_cases_to_read_costs_the_same_in_a_larger_study(monkeypatch):
    def cost(cases):
        study, found = run_of(cases).study, {}
        taken = steps(lambda: found.update(operations.reports_to_read(study, TO_LANDMARK, None, 5)))
        assert list(found) == sorted(study.cases.values_list("pk", flat=True))[:5]
        return taken

    monkeypatch.setattr("reviewapp.runs.selection.CASES_PER_LOOK", 3)
    assert cost(10) * 1.2 > cost(300)


def test_finding_a_runs_failures_costs_the_same_in_a_larger_run():
    def cost(cases):
        run = run_of(cases)
        run.cases.update(status=RunCase.Status.DONE)
        return steps(run.failed_cases.count)

    assert cost(2) * 1.2 > cost(300)


def test_asking_for_a_references_newer_decisions_costs_the_same_after_a_larger_round():
    def cost(cases):
        run = run_of(cases)
        factories.work(run)
        round_ = factories.close(factories.review_all(factories.open_round(run, size=cases)))
        reference = freeze_reference(actor=SYSTEM, round_=round_)
        return steps(lambda: reference.has_newer_decisions)

    assert cost(2) * 1.2 > cost(12)
