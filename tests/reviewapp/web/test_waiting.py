"""Pages that are made in the background in a large study."""

import threading

import pytest
from django.urls import reverse

from reviewapp.cohorts import reading
from reviewapp.web import waiting
from tests import factories
from tests.installation import wait_for

pytestmark = pytest.mark.django_db(transaction=True)
POLL = {"HX-Request": "true", "HX-Trigger": waiting.POLL}


@pytest.fixture
def go_on(monkeypatch):
    """Any study is large, and reading its values waits for this."""
    event, read = threading.Event(), reading.read_dataset
    monkeypatch.setattr(waiting, "MANY_CASES", 0)
    monkeypatch.setattr(waiting, "PATIENT_SECONDS", 0.05)
    monkeypatch.setattr(
        reading, "read_dataset", lambda *args, **named: event.wait() and read(*args, **named)
    )
    yield event
    event.set()


@pytest.fixture
def study(client):
    study = factories.study(cases=2)
    factories.run(study, fields=["sex"])
    client.force_login(factories.member(study, "analyst"))
    return study


def once_ready(client, address):
    wait_for(lambda: "HX-Refresh" in client.get(address, headers=POLL), "the page")
    return client.get(address)


def test_it_shows_progress_and_then_the_page(client, study, go_on):
    address = reverse("cohort", args=[study.pk])
    assert "One moment" in client.get(address).text
    wait_for(lambda: "Reading the values" in client.get(address, headers=POLL).text, "progress")
    go_on.set()
    assert "Cohort: 2 cases" in once_ready(client, address).text


def test_opening_it_anew_gives_nothing_that_was_begun_before(client, study, go_on):
    address = reverse("cohort", args=[study.pk])
    client.get(address)
    wait_for(lambda: "Reading the values" in client.get(address, headers=POLL).text, "progress")
    (earlier,) = (making.response for making in waiting._makings.values())
    factories.reports(study, "C3", letter="A man.")
    assert "One moment" in client.get(address).text
    go_on.set()
    assert "Cohort: 3 cases" in once_ready(client, address).text
    earlier.result()


def test_someone_who_has_left_the_study_cannot_collect_it(client, study, go_on):
    address = reverse("cohort", args=[study.pk])
    client.get(address)
    go_on.set()
    wait_for(lambda: "HX-Refresh" in client.get(address, headers=POLL), "the page")
    study.memberships.all().delete()
    assert client.get(address).status_code == 404
    waiting._makings.clear()
