"""A large study's cohort is made in the background, and found by a process that has just begun."""

import pickle
from unittest.mock import Mock

import pytest
from django.core.cache import caches
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts import reading, work
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.adopting import adopt
from reviewapp.jobs.working import work_through
from reviewapp.privacy.erasure import erase_case
from reviewapp.runs.models import Shelf, Shelved
from reviewapp.studies.models import Study
from tests import factories, jobs
from tests.datasets import edit

pytestmark = pytest.mark.django_db(transaction=True)

OUTCOMES = "id,OS days,OS,Ward\nC1,1,1,east\nC2,1,1,east\nC3,2,0,west"


def stocked():
    study = factories.study(cases=3)
    factories.run(study, fields=["sex"])
    factories.outcomes(study, OUTCOMES)
    jobs.stock_shelves()
    return study


def after_a_restart(study):
    caches["kept"].clear()
    cohort = Cohort(SYSTEM, Sources.current(study))
    return {key: dict(cohort.tallies[key]) for key in ("sex", "column:Ward")}


@pytest.mark.slow
def test_first_visits_read_no_value_report_or_outcome(client):
    study = stocked()
    client.force_login(factories.member(study, "analyst"))
    jobs.stock_shelves()
    for page in ("cohort", "survival", "made_variables"):
        caches["kept"].clear()
        with CaptureQueriesContext(connection) as queries:
            assert client.get(reverse(page, args=[study.pk])).status_code == 200
        read = ('"runs_value"', '"studies_report"."text"', '"cohorts_outcome"."covariates"')
        assert [one for one in queries if any(name in one["sql"] for name in read)] == []


@pytest.mark.slow
def test_invariant_13_a_shelf_never_gives_what_has_changed_since():
    study = stocked()

    def sexes_and_wards():
        stale = after_a_restart(study)
        jobs.stock_shelves()
        assert after_a_restart(study) == stale
        return list(stale.values())

    assert sexes_and_wards() == [{"Female": 3}, {"east": 2, "west": 1}]
    edit(study, "sex", "male")
    assert sexes_and_wards()[0] == {"Male": 1, "Female": 2}
    adopt(actor=SYSTEM, source=factories.values(study, {"C2": {"sex": "male"}}))
    assert sexes_and_wards()[0] == {"Male": 2, "Female": 1}
    factories.outcomes(study, OUTCOMES.replace("west", "north"))
    assert sexes_and_wards()[1] == {"east": 2, "north": 1}
    factories.reports(study, "C4", pathology="Another patient.")
    assert sexes_and_wards()[0] == {"Male": 2, "Female": 1, "No value": 1}


def test_an_erasure_takes_the_shelf_away_even_while_it_is_being_stocked(monkeypatch):
    study = stocked()
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C1"))
    assert not Shelved.objects.exists()

    def read_and_then_erase(*arguments, read=reading.extracted_columns):
        columns = read(*arguments)
        erase_case(actor=SYSTEM, case=study.cases.get(identifier="C2"))
        return columns

    monkeypatch.setattr(reading, "extracted_columns", read_and_then_erase)
    jobs.stock_shelves()
    assert (study.cases.count(), Shelved.objects.count()) == (1, 0)


def test_stocking_is_owed_once_a_large_study_has_changed_and_its_run_has_ended(monkeypatch):
    study = factories.study(cases=2)

    def is_owed():
        work.owe_stocking()
        return Shelf.objects.filter(study=study, is_owed=True).exists()

    assert not is_owed()
    monkeypatch.setattr(work, "FEWEST_CASES", 1)
    run = factories.run(study, fields=["sex"], finish=False)
    assert not is_owed()
    factories.work(run)
    writing = study.shadows.create(hidden=Study.objects.create(pk=-1, name="Shadow"))
    assert not is_owed()
    study.shadows.update(written_at=writing.written_at - work.REST)  # it was killed
    assert is_owed()
    factories.work()
    edit(study, "sex", "male")
    assert not is_owed()
    monkeypatch.setattr(work, "REST", -work.REST)
    assert is_owed()
    factories.work()
    assert not is_owed()


def test_stocking_stops_for_a_long_write_and_is_owed_again_after_it(monkeypatch):
    study = factories.study(cases=3)
    factories.run(study, fields=["sex"])
    monkeypatch.setattr(work, "FEWEST_CASES", 0)
    work.owe_stocking()
    study.shadows.create(hidden=Study.objects.create(pk=-1, name="Shadow"))
    work_through(work.ShelfJobs())
    assert list(Shelf.objects.values_list("is_owed", "problem")) == [(False, "")]
    so_far = Shelved.objects.count()

    study.shadows.all().delete()  # it was refused, so the study is as it was
    jobs.stock_shelves()
    assert Shelved.objects.count() > so_far


def test_what_another_installation_or_release_shelved_is_not_opened(settings, monkeypatch):
    study = stocked()
    expected = after_a_restart(study)
    Shelved.objects.update(packed=pickle.dumps("from a backup"))
    assert after_a_restart(study) == expected

    Shelf.objects.all().delete()
    jobs.stock_shelves()
    monkeypatch.setattr(reading, "read_dataset", read := Mock(wraps=reading.read_dataset))
    assert (after_a_restart(study), read.called) == (expected, False)
    monkeypatch.setattr("reviewapp.runs.shelves._salt", lambda: "another release")
    assert (after_a_restart(study), read.called) == (expected, True)
