import pytest
from django.urls import reverse

from tests import factories
from tests.errands import held_back
from tests.reviewapp.reviews.panels import AGREE, agree_with_all, item, small_round, vote
from tests.reviewapp.web.test_waiting import outcome

pytestmark = pytest.mark.django_db
DISPUTED = [("C1", "sex"), ("C1", "ecog_status"), ("C2", "sex")]


@pytest.fixture
def round_(client):
    made = agree_with_all(small_round())
    vote(made, "C1", "sex", "male", "Not inferred", AGREE, cause="model_error", comment="<b>he")
    vote(made, "C1", "ecog_status", "2", "3")
    vote(made, "C2", "sex", "male", "")
    client.force_login(factories.member(made.study, "coordinator"))
    return factories.close(made)


def url(round_, *value):
    if value:
        return reverse("adjudicate", args=[round_.study_id, round_.pk, item(round_, *value).pk])
    return reverse("adjudication", args=[round_.study_id, round_.pk])


def test_a_dispute_shows_what_was_said_and_not_who_said_it(client, round_):
    page = client.get(url(round_, "C1", "sex")).text
    for words in ("1 Agree, 2 Disagree", "Male", "Model error", "&lt;b&gt;he", "<mark data-marks"):
        assert words in page
    for seat in round_.panel:
        assert seat.name not in page + client.get(url(round_)).text


@pytest.mark.parametrize(("by", "order"), [("case", [0, 1, 2]), ("field", [0, 2, 1])])
def test_each_decision_leads_to_the_next_unsettled_value(client, round_, by, order):
    addresses = [f"{url(round_, *DISPUTED[number])}?by={by}" for number in order]
    decision = {"revision": 0, "answer": "Not inferred"}
    led_to = [client.post(address, decision).url for address in addresses]
    assert led_to == [*addresses[1:], f"{url(round_)}?by={by}"]
    assert "Nothing is left to settle" in client.get(url(round_)).text


@pytest.mark.django_db(transaction=True)
def test_a_decision_that_shows_progress_leads_there_too(client, round_, monkeypatch):
    with held_back(monkeypatch) as go_on:
        sent = client.post(url(round_, *DISPUTED[0]), {"revision": 0, "answer": "male"})
        assert "Saving the decision" in client.get(sent.url).text
        go_on.set()
        done = outcome(client, sent)
    assert done.redirect_chain[0][0] == f"{url(round_, *DISPUTED[1])}?by=case"
    assert item(round_, *DISPUTED[0]).adjudications.get().answer == "male"


def test_a_refused_decision_keeps_what_was_typed_and_shows_the_one_in_force(client, round_):
    address = url(round_, "C1", "ecog_status")
    client.post(address, {"revision": 0, "exclude": "on", "reason": "Two notes conflict"})
    page = client.post(address, {"revision": 0, "answer": "4", "reason": "Mine"}).text
    for words in ("decided from another page", "Two notes conflict", 'value="4"', 'value="Mine"'):
        assert words in page
    assert "This field is required" in client.post(address, {"answer": "4"}).text
    assert item(round_, "C1", "ecog_status").adjudications.get().answer == ""


def test_only_a_closed_rounds_disputes_have_a_page_and_only_for_a_coordinator(client, round_):
    assert client.get(url(round_, "C2", "ecog_status")).status_code == 404
    assert client.get(url(factories.open_round(round_.run))).status_code == 409
    client.force_login(factories.member(round_.study, "analyst"))
    assert client.get(url(round_, "C1", "sex")).status_code == 403
