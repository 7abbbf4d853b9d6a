"""Requests whose caller prefers not to wait."""

import pytest
from django.core.cache import cache
from django.test import Client

from reviewapp import errands
from reviewapp.access.actors import SYSTEM
from reviewapp.access.tokens import create_token
from reviewapp.privacy.erasure import erase_case
from tests import factories
from tests.errands import held_back
from tests.installation import wait_for

pytestmark = pytest.mark.django_db(transaction=True)
IMPATIENT = {"Prefer": "respond-async"}


@pytest.fixture
def go_on(monkeypatch):
    cache.clear()  # the throttle's
    with held_back(monkeypatch) as event:
        yield event


@pytest.fixture
def study():
    return factories.study(cases=2)


def client_in(study):
    token = create_token(actor=factories.member(study, "coordinator"), name="Test")
    return Client(headers={"Authorization": f"Bearer {token}"})


def start_run(api, study, headers=IMPATIENT):
    asked = {"name": "r", "model": "patterns", "field_keys": ["sex"]}
    address = f"/api/studies/{study.pk}/runs/"
    return api.post(address, asked, content_type="application/json", headers=headers)


def answer(api, sent):
    wait_for(lambda: all(one.answer.done() for one in errands._errands.values()), "the errand")
    return api.get(sent["Location"])


def test_it_is_told_how_far_the_work_has_got_and_then_the_answer(study, go_on):
    api = client_in(study)
    sent = start_run(api, study)
    assert sent.status_code == 202
    assert start_run(api, study)["Location"] == sent["Location"]
    halfway = {"doing": "Halfway", "done": 1, "total": 2}
    wait_for(lambda: api.get(sent["Location"]).json() == halfway, "progress")
    go_on.set()
    for reply in (answer(api, sent), answer(api, sent)):
        assert (reply.status_code, reply.json()["id"]) == (201, study.runs.get().pk)
        assert "Location" not in reply

    refused = answer(api, start_run(api, study))
    assert (refused.status_code, "already a run" in refused.json()["detail"]) == (409, True)


def test_a_caller_that_does_not_ask_for_that_is_given_the_answer_itself(study, go_on):
    assert start_run(client_in(study), study, headers={}).status_code == 201


def test_the_answer_is_not_for_anyone_else_nor_after_an_erasure(study, go_on):
    factories.run(study, fields=["sex"], name="First")
    api, other = client_in(study), client_in(study)
    sent = api.get(f"/api/studies/{study.pk}/dataset/sources/", headers=IMPATIENT)
    go_on.set()
    assert answer(api, sent).json() == {"notes": ["Values come from the run “First” (for Sex)."]}
    assert other.get(sent["Location"]).status_code == 410
    erase_case(actor=SYSTEM, case=study.cases.first())
    assert api.get(sent["Location"]).status_code == 410
