import re
import time

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from extraction.fields import Field, FieldType
from reviewapp.access.actors import SYSTEM
from reviewapp.reviews.answers import canonical_answer
from reviewapp.reviews.rounds import replace_reviewer
from reviewapp.runs.models import Correction, Flag, Value
from tests import factories
from tests.reviewing import Desk, desk_of

pytestmark = pytest.mark.django_db
AGREE = {"verdict": "agree", "revision": 0}


@pytest.fixture
def desk(client):
    made = desk_of(panel=2)
    client.force_login(made.reviewer)
    return made


def page(client, url):
    response = client.get(url)
    assert response.status_code == 200
    return BeautifulSoup(response.text, "html.parser")


def save_url(desk, key="sex"):
    return reverse("save_verdict", args=[desk.verdict(key).pk])


def draft_url(desk, key):
    return reverse("draft_answer", args=[desk.verdict(key).pk])


def case_url(desk, name):
    return reverse(name, args=[desk.assignment.pk])


def test_fields_come_in_the_schemas_order_with_definitions_and_a_rules_working(
    client, desk, schema
):
    screen = page(client, desk.url)
    fields = desk.round.run.fields
    assert [row["data-key"] for row in screen.select(".row")] == [each.key for each in fields]
    meanings = [each.definition.replace("oral_cavity", "oral cavity") for each in fields]
    assert [each.text for each in screen.select(".meaning")] == meanings
    assert [each.text for each in screen.select(".values h2")] == [
        *dict.fromkeys(each.group for each in fields)
    ]
    assert schema.guidance in screen.select_one("#guidance").text
    assert "ECOG 1 converts to Karnofsky 80" in screen.select_one("#karnofsky_status-value").text
    assert str(desk.assignment.case.run_case.case) not in screen.title.text


def test_invariant_4_the_screen_names_no_model_or_run_and_shows_no_flag(client, stand_in):
    desk = desk_of(factories.study(1), model=stand_in.model, name="Secret run")
    Flag.objects.create(value=desk.verdict("sex").item.value, source="x", message="Secret flag")
    Value.objects.filter(field="eber_status").update(
        state="failed", text="", detail=f"{stand_in.model} is not installed."
    )
    client.force_login(desk.reviewer)
    sent = client.get(desk.url).text + client.get(desk.queue_url).text
    assert "the extraction failed" in sent
    assert stand_in.model not in sent
    assert "Secret" not in sent


def test_no_value_has_any_bearing_on_what_is_sent_before_the_own_answers(client, desk):
    def fetched():
        replies = [client.get(desk.url), client.get(desk.queue_url)]
        replies += [client.post(save_url(desk, "ecog_status"), AGREE)]
        replies += [client.get(case_url(desk, "stored_verdicts"))]
        return [re.sub(r"\b[A-Za-z0-9]{64}\b", "token", each.text) for each in replies]

    desk.ask_first("sex", "ecog_status")
    client.post(case_url(desk, "give_answers"), {"sex": "female"})
    before = fetched()
    assert 'data-marks="cue:ecog_status"' in before[0]
    for model in (Value, Correction):
        model.objects.update(state="unreadable", text="?", detail="!", basis="", evidence=[])
    Correction.objects.update(reason="Another reason.")
    assert fetched() == before

    client.post(case_url(desk, "give_answers"), {"ecog_status": "2"})
    screen = page(client, desk.url)
    assert "You answered: 2" in screen.select_one("#ecog_status-value").text
    assert "Another reason." in screen.text


def test_own_answers_are_stored_all_or_none(client, desk):
    desk.ask_first("sex", "ecog_status")
    reply = client.post(case_url(desk, "give_answers"), {"sex": "male", "ecog_status": "9"})
    assert (reply.status_code, reply.json()["key"]) == (400, "ecog_status")
    assert desk.verdict("sex").own_answer == ""


def test_bad_input_is_refused_in_words(client, desk):
    desk.ask_first("ecog_status")
    disagree = {"verdict": "disagree", "revision": 0}
    for url, data in [
        (save_url(desk), {}),
        (save_url(desk), AGREE | {"verdict": "perhaps"}),
        (save_url(desk), AGREE | {"revision": "x"}),
        (save_url(desk), AGREE | {"revision": -1}),
        (save_url(desk), AGREE | {"revision": 10**30}),
        (save_url(desk), disagree | {"proposed": "x" * 2001}),
        (save_url(desk), disagree | {"cause": "x" * 99}),
        (save_url(desk), disagree | {"comment": "\0"}),
        (save_url(desk, "ecog_status"), AGREE),
        (reverse("save_verdict", args=[10**30]), AGREE),
        (draft_url(desk, "sex"), {"revision": 0, "answer": "male"}),
        (draft_url(desk, "ecog_status"), {"answer": "1"}),
        (draft_url(desk, "ecog_status"), {"revision": 0, "answer": "1" * 2001}),
        (draft_url(desk, "ecog_status"), {"revision": 7, "answer": "1"}),
        (case_url(desk, "give_answers"), {}),
        (case_url(desk, "give_answers"), {"sex": "male"}),
        (case_url(desk, "give_answers"), {"ecog_status": ""}),
        (case_url(desk, "give_answers"), {"ecog_status": "1\0"}),
        (case_url(desk, "submit_case"), {}),
        (case_url(desk, "submit_case"), {"revisions": 0}),
    ]:
        reply = client.post(url, data)
        assert reply.status_code in (400, 404, 409), (url, data)
        assert reply.json()["problem"]
    assert desk.stored() == {}
    assert client.get(save_url(desk)).status_code == client.post(desk.url).status_code == 405
    assert client.get(desk.queue_url, {"page": "x"}).status_code == 200


def test_a_peer_reaches_nothing_of_this_queue(client, desk):
    client.force_login(factories.panel(desk.round)[1])
    replies = [client.get(desk.url), client.get(desk.queue_url), client.post(save_url(desk), AGREE)]
    replies += [
        client.post(case_url(desk, name)) for name in ("give_answers", "put_aside", "submit_case")
    ]
    replies += [client.get(case_url(desk, "stored_verdicts")), client.post(draft_url(desk, "sex"))]
    assert {each.status_code for each in replies} == {404}


def test_a_screen_that_only_asks_keeps_nobody_signed_in(client, desk, monkeypatch):
    """Even from a browser that does not say whether a person made the request."""
    client.get(desk.url)
    start, as_a_script = time.time(), {"Accept": "application/json"}
    monkeypatch.setattr(time, "time", lambda: start + 14 * 60)
    for url in (case_url(desk, "stored_verdicts"), reverse("still_here")):
        assert client.get(url, headers=as_a_script).status_code == 200
    monkeypatch.setattr(time, "time", lambda: start + 16 * 60)
    assert client.get(reverse("still_here"), headers=as_a_script).json()["user"] is None


def test_opening_and_saving_take_few_queries_whatever_the_size(client):
    def queries(cases, fields):
        desk = desk_of(factories.study(cases), fields=fields)
        client.force_login(desk.reviewer)
        counts, url = [], save_url(desk)
        for request in (
            lambda: client.get(desk.queue_url),
            lambda: client.get(desk.url),
            lambda: client.post(url, AGREE),
        ):
            with CaptureQueriesContext(connection) as captured:
                assert request().status_code == 200
            counts.append(len(captured))
        return counts

    small = queries(1, ["sex"])
    assert small == queries(4, [])
    assert max(small) <= 15


def test_the_queue_says_what_to_do_next(client):
    study = factories.study(2)
    run = factories.run(study, fields=["sex"])
    desk = Desk(factories.open_round(run, [factories.member(study, "reviewer")], is_practice=True))
    client.force_login(desk.reviewer)

    def next_step():
        return page(client, desk.queue_url).select_one(".next")

    assert next_step().a["href"] == desk.url
    first, second = (reverse("put_aside", args=[each.pk]) for each in desk.seat.assignments.all())
    assert client.post(first).json()["next"] == next_step().a["href"] != desk.url
    assert client.post(second).json()["next"] == desk.queue_url
    assert "Only what you put aside" in next_step().text
    factories.review(desk.round, desk.reviewer)
    assert "You have finished" in next_step().text
    assert next_step().a is None
    factories.close(desk.round)
    assert next_step().a["href"] == reverse("practice_feedback", args=[desk.seat.pk])


def test_a_practice_rounds_comparison_is_offered_whenever_it_can_be_opened(client):
    run = factories.run(factories.study(1), fields=["sex"])
    desk = Desk(factories.open_round(run, is_practice=True))
    client.force_login(desk.reviewer)
    comparison = reverse("practice_feedback", args=[desk.seat.pk])
    home, overview = "/", reverse("study", args=[run.study_id])

    def offered_on():
        return [
            url for url in (home, overview, desk.queue_url) if comparison in client.get(url).text
        ]

    assert offered_on() == []
    factories.close(desk.round)
    assert offered_on() == [home, overview, desk.queue_url]
    real = factories.open_round(run, [desk.reviewer])
    assert offered_on() == []
    factories.close(real)
    assert offered_on() == [overview, desk.queue_url]
    assert len(page(client, overview).select(".next")) == 1


def test_whoever_has_lost_a_seat_is_told_why_and_shown_no_case(client, desk):
    memberships = desk.reviewer.memberships
    memberships.update(role="analyst")
    assert "no longer a reviewer in this study" in client.get(desk.url, follow=True).text
    memberships.update(role="reviewer")
    newcomer = factories.member(desk.round.study, "reviewer")
    replace_reviewer(actor=SYSTEM, seat=desk.seat, reviewer=newcomer)
    for url in ("/", desk.queue_url, desk.url, reverse("practice_feedback", args=[desk.seat.pk])):
        words = BeautifulSoup(client.get(url, follow=True).text, "html.parser").main.text
        assert "You are no longer reviewing" in words
        assert not re.search(r"\bC[12]\b", words)
    memberships.all().delete()
    assert client.get(desk.queue_url).status_code == client.get(desk.url).status_code == 404


@pytest.mark.parametrize("kind", FieldType)
def test_each_control_offers_not_inferred_and_only_answers_that_are_accepted(kind):
    options = [{"value": "oral_cavity"}, {"value": "a <b>"}] if "choice" in kind else []
    field = Field(key="thing", label="Thing", type=kind, definition="A thing.", options=options)
    context = {"field": field, "name": "answer", "value": "Not inferred", "id": "it"}
    control = BeautifulSoup(render_to_string("parts/answer_control.html", context), "html.parser")
    offers = [each.get("value", each.text) for each in control.select("option")]
    assert [each for each in offers if each] == [*field.option_values, "Not inferred"]
    assert [canonical_answer(field, each) for each in offers] == offers
    (posting,) = control.select("[name]")
    assert (posting.get("value") or posting.select_one("[selected]").text) == "Not inferred"
