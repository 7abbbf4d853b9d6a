"""Pages, clicks and downloads that are done in the background in a large study."""

import re

import pytest
from django.test import Client
from django.urls import reverse

from reviewapp import errands
from reviewapp.access.actors import SYSTEM
from reviewapp.audit.models import Event
from reviewapp.privacy.erasure import erase_case
from reviewapp.web import waiting
from reviewapp.web.versions import views as versions
from tests import factories
from tests.errands import held_back
from tests.installation import wait_for

pytestmark = pytest.mark.django_db(transaction=True)
HTMX = {"HX-Request": "true"}


@pytest.fixture
def go_on(monkeypatch):
    with held_back(monkeypatch) as event:
        yield event


@pytest.fixture
def study(client):
    study = factories.study(cases=2)
    factories.run(study, fields=["sex"], name="First")
    client.force_login(factories.member(study, "coordinator", "reviewer"))
    return study


def at(name, study, *ids):
    return reverse(name, args=[study.pk, *ids])


def poll_of(response):
    return re.search(r'class="waiting" hx-get="([^"]+)"', response.text)[1]


def until_done(client, poll):
    """The first reply that is not progress."""

    def reply():
        response = client.get(poll, headers=HTMX)
        return "<progress" not in response.text and response

    return wait_for(reply, "the errand")


def outcome(client, sent):
    assert "HX-Refresh" in until_done(client, sent.url)
    return client.get(sent.url, follow=True)


def test_a_page_shows_progress_and_then_itself(client, study, go_on):
    shown = client.get(at("cohort", study))
    assert "One moment" in shown.text
    wait_for(lambda: "Halfway: 50%" in client.get(poll_of(shown), headers=HTMX).text, "progress")
    assert poll_of(client.get(at("cohort", study))) == poll_of(shown)
    go_on.set()
    assert "HX-Refresh" in until_done(client, poll_of(shown))
    assert "Cohort: 2 cases" in client.get(at("cohort", study)).text


def test_opening_it_after_a_change_gives_nothing_that_was_begun_before(client, study, go_on):
    before = client.get(at("cohort", study))
    factories.reports(study, "C3", letter="A man.")
    after = client.get(at("cohort", study))
    assert poll_of(after) != poll_of(before)
    go_on.set()
    until_done(client, poll_of(after))
    assert "Cohort: 3 cases" in client.get(at("cohort", study)).text


def test_someone_who_has_left_the_study_cannot_collect_it(client, study, go_on):
    go_on.set()
    until_done(client, poll_of(client.get(at("cohort", study))))
    study.memberships.all().delete()
    assert client.get(at("cohort", study)).status_code == 404


def test_a_click_that_is_sent_twice_is_done_once_and_ends_with_its_message(client, study, go_on):
    first, second = (client.post(at("freeze_dataset", study)) for _ in range(2))
    assert first.url == second.url
    assert "Freezing the dataset" in client.get(first.url).text
    assert "still under way" in client.get(at("runs", study)).text
    go_on.set()
    until_done(client, first.url)
    assert "see how it ended" in client.get(at("runs", study)).text
    ended = outcome(client, first)
    assert ended.redirect_chain == [(at("version", study, 1), 302)]
    assert "Frozen. Later edits" in ended.text
    assert "see how it ended" not in ended.text
    assert "That has ended" in client.get(first.url).text
    assert "Nothing has changed" in outcome(client, client.post(at("freeze_dataset", study))).text


def test_what_is_done_in_a_moment_shows_no_progress(client, study, monkeypatch):
    monkeypatch.setattr(errands, "MANY_CASES", 0)
    monkeypatch.setattr(errands, "PATIENT_SECONDS", 60)
    assert "Frozen. Later edits" in client.post(at("freeze_dataset", study), follow=True).text
    assert b"C2,sex" in client.get(at("export_dataset", study)).getvalue()


def test_a_refused_form_comes_back_at_its_own_address_as_it_was_typed(client, study, go_on):
    form = {"name": "First", "model": "patterns", "field_keys": ["sex"], "mode": 3}
    form |= {"temperature": 0, "seed": 0}
    sent = client.post(at("new_run", study), form)
    go_on.set()
    ended = outcome(client, sent)
    assert ended.redirect_chain == [(at("new_run", study), 302)]
    assert 'value="First"' in ended.text
    assert study.runs.count() == 1
    assert "already" in ended.text


def test_a_refusal_and_a_failure_arrive_as_they_would_have(client, study, go_on, monkeypatch):
    round_ = factories.open_round(study.runs.get(), [factories.member(study, "reviewer")])
    go_on.set()
    assert outcome(client, client.post(at("close_round", study, 999))).status_code == 404
    sent = client.post(at("freeze_reference", study, round_.pk))
    until_done(client, poll_of(outcome(client, sent)))  # it leads to a page that takes long too
    assert client.get(at("results", study, round_.pk)).text.count("verdicts stay sealed") == 2
    monkeypatch.setattr(versions, "freeze_dataset", lambda **_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        outcome(client, client.post(at("freeze_dataset", study)))


def test_a_download_is_made_once_and_can_be_fetched_again(client, study, go_on):
    first, second = (client.get(at("export_dataset", study)) for _ in range(2))
    assert first.url == second.url
    go_on.set()
    assert "The file is ready" in outcome(client, first).text
    for _ in range(2):
        file = client.get(first.url, {"file": ""})
        assert file["Content-Disposition"].endswith('dataset.csv"')
        assert b"C2,sex" in file.getvalue()
    assert Event.objects.filter(action="dataset.export").count() == 1
    other = Client()
    other.force_login(factories.member(study, "coordinator"))
    assert "That has ended" in other.get(first.url, {"file": ""}).text


@pytest.mark.parametrize("since", ["an erasure", "a seat on a panel"])
def test_a_file_is_thrown_away_after(client, study, go_on, since):
    go_on.set()
    sent = client.get(at("export_dataset", study))
    until_done(client, sent.url)
    if since == "an erasure":
        erase_case(actor=SYSTEM, case=study.cases.get(identifier="C2"))
    else:
        factories.open_round(study.runs.get(), [sent.wsgi_request.user])
    assert "Ask for it again" in client.get(sent.url, {"file": ""}).text


def test_a_part_of_a_page_takes_the_place_of_its_progress(client, study, go_on):
    shown = client.get(at("checking_risks", study), headers=HTMX)
    go_on.set()
    assert "Sex" in until_done(client, poll_of(shown)).text
    assert "could not be finished" in client.get(poll_of(shown), headers=HTMX).text


def test_after_a_restart_it_says_so(client, study, go_on, monkeypatch):
    sent = client.post(at("freeze_dataset", study))
    monkeypatch.setattr(errands, "_errands", {})
    monkeypatch.setattr(waiting, "PROCESS", "another")
    assert "ChartQuorum was restarted" in outcome(client, sent).text
