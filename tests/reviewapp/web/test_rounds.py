import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from extraction.editing.fields import FieldEdit, save_field
from reviewapp.access.actors import SYSTEM
from reviewapp.access.roles import Role
from reviewapp.reviews.frames import Frame, Lengths
from reviewapp.reviews.models import Assignment
from reviewapp.reviews.rounds import replace_reviewer
from reviewapp.reviews.sampling import Sample
from reviewapp.studies.operations import add_member, publish_schema, set_roles
from reviewapp.web.rounds.plot import MAX_MARKS, plot_of
from tests import factories
from tests.reviewapp.reviews.panels import AGREE, DISAGREE, agree_with_all, item, small_round, vote
from tests.small_schema import SMALL

pytestmark = pytest.mark.django_db


def url(name, *things):
    return reverse(name, args=[thing.pk for thing in things])


def coordinate(client, study, *other_roles):
    user = factories.member(study, "coordinator", *other_roles)
    client.force_login(user)
    return user


def filled(client, study, query="", **changes):
    form = client.get(url("new_round", study) + query).context["form"]
    return {each.name: each.value() for each in form if each.value()} | changes


@pytest.fixture
def run(client):
    study = factories.study(cases=6)
    for _ in range(4):
        factories.member(study, "reviewer")
    coordinate(client, study)
    return factories.run(study)


def test_the_form_works_unchanged(client, run):
    client.post(url("new_round", run.study), filled(client, run.study, seed=0))
    round_ = run.rounds.get()
    assert (round_.cases.count(), round_.panel.count(), round_.answer_first_share) == (6, 3, 0.1)
    assert (round_.method, round_.is_practice) == ("stratified", False)


def test_the_datasets_run_is_offered_unless_another_is_asked_for(client, run):
    newer = factories.run(run.study)
    assert filled(client, run.study)["run"] == run.pk
    assert filled(client, run.study, f"?run={newer.pk}")["run"] == newer.pk
    assert filled(client, run.study, "?run=nonsense")["run"] == run.pk


def test_the_form_calls_a_renamed_field_by_its_new_name(client, run):
    study, field = run.study, run.fields[0]
    edit = replace(FieldEdit.of(field), key="renamed", label="A better name")
    source = save_field(study.schema_version.source, field.key, edit).source
    publish_schema(actor=SYSTEM, study=study, source=source)
    form = client.get(url("new_round", study)).context["form"]
    assert dict(form.fields["field_keys"].choices)[field.key] == "A better name"


def test_what_the_preview_shows_is_what_opens(client, run):
    data = filled(client, run.study, size=2, seed=7, field_keys=["sex"])
    preview = client.post(url("preview_round", run.study), data)
    assert "2 of 6 cases, with 2 values" in preview.text
    assert "reports, in characters" in preview.text
    client.post(url("new_round", run.study), data | {"previewed": preview.context["digest"]})
    opened = run.rounds.get().cases.values_list("run_case__case__identifier", flat=True)
    assert sorted(opened) == preview.context["case_ids"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"size": 7}, "more than the 6 available"),
        ({"size": ""}, "Say how many"),
        ({"method": "chosen", "case_ids": "C1\r\n <b>X \r\n"}, "&lt;b&gt;X (not in this run)"),
        ({"cutoffs": "on"}, "the cut-offs exclude 6"),
    ],
)
def test_the_preview_and_the_form_give_the_same_refusal(client, run, changes, words):
    data = filled(client, run.study, seed=1, **changes)
    for name in ("preview_round", "new_round"):
        assert words in client.post(url(name, run.study), data).text
    assert not run.rounds.exists()


def test_cutoffs_are_offered_only_by_a_schema_that_has_them(client):
    study = factories.study(cases=2, schema_source=SMALL)
    factories.member(study, "reviewer")
    coordinate(client, study)
    without = factories.run(study)
    assert "cut-offs" not in client.get(url("new_round", study)).text
    publish_schema(actor=SYSTEM, study=study, source=f"{SMALL}\n[sampling.cutoffs]\nletter = 3\n")
    factories.run(type(study).objects.get(pk=study.pk))
    assert "The cut-offs are 3 for letter." in client.get(url("new_round", study)).text
    data = filled(client, study, run=without.pk, cutoffs="on", seed=1)
    assert "has no cut-offs" in client.post(url("preview_round", study), data).text


def test_without_a_run_or_reviewers_the_page_says_what_comes_first(client):
    study = factories.study(cases=1)
    coordinate(client, study)
    assert "First, extract some values" in client.get(url("new_round", study)).text
    factories.run(study)
    page = client.get(url("new_round", study)).text
    assert "First, add reviewers" in page
    assert "Open round" not in page


def test_the_plot_of_100_000_cases_stays_small_and_marks_every_drawn_one():
    rng, size = np.random.default_rng(0), 100_000
    cases = pd.DataFrame(
        {
            "run_case": range(size),
            "reports": rng.choice(list("abcdef"), size),
            "not_inferred": rng.integers(0, 31, size),
            "probability": 0.1,
            "drawn": np.arange(size) < 50,
        }
    )
    lengths = Lengths(dict(enumerate(rng.integers(0, 30_000, size).tolist())), are_tokens=False)
    plot = plot_of(Sample(Frame(cases, {}), cases, coverage=None), lengths)
    assert sum(each.path.count("M") for each in plot.layers if each.fate == "drawn") == 50
    assert sum(each.path.count("M") for each in plot.layers) <= MAX_MARKS + 50
    assert [label for label, _ in plot.legend][3:] == ["other reports"]


def test_the_round_page_names_who_cannot_work_and_offers_a_replacement(client, run):
    study = run.study
    invited = add_member(actor=SYSTEM, study=study, username="i", name="I", roles=[Role.REVIEWER])
    gone, spare = factories.member(study, "reviewer"), factories.member(study, "reviewer")
    round_ = factories.open_round(run, [invited, gone], size=1)
    set_roles(actor=SYSTEM, study=study, user=gone, roles=[])
    page = client.get(url("round", study, round_)).text
    assert page.count("Has not accepted their invitation") == 1
    assert page.count("no longer a reviewer") == 1
    verdicts = 2 * len(run.field_keys)
    assert f"{verdicts} of {verdicts} verdicts will be missing" in page

    address = url("replace_reviewer", study, round_, round_.panel[1])
    assert invited not in client.get(address).context["form"].candidates
    page = client.post(address, {"reviewer": spare.pk}, follow=True).text
    assert f"Took over from {gone}" in page
    assert "no longer a reviewer" not in page


def test_a_page_that_is_following_a_round_reloads_when_it_closes(client):
    round_ = small_round()
    coordinate(client, round_.study)
    address, htmx = url("round", round_.study, round_), {"HX-Request": "true"}
    assert "<html" not in client.get(address, headers=htmx).text
    factories.close(round_)
    assert client.get(address, headers=htmx)["HX-Refresh"] == "true"


def test_invariant_4_a_coordinator_on_the_panel_follows_and_closes_but_learns_nothing(client):
    earlier = factories.close(small_round())
    study, peer = earlier.study, factories.panel(earlier)[0]
    round_ = factories.open_round(earlier.run, [peer, coordinate(client, study, "reviewer")])
    addresses = [
        url("study", study),
        url("rounds", study),
        url("round", study, round_),
        url("round", study, earlier),
        url("replace_reviewer", study, round_, round_.panel[0]),
    ]

    def pages():
        responses = [client.get(address) for address in addresses]
        assert {response.status_code for response in responses} == {200}
        return [re.sub(r'value="\w{64}"', "", response.text) for response in responses]

    before = pages()
    assert not re.search("Secret run|patterns|Not inferred", "".join(before))
    vote(round_, "C1", "sex", DISAGREE)
    assert pages() == before
    factories.review(round_, peer)
    before = pages()
    Assignment.objects.update(seconds=600)
    assert pages() == before

    for name in ("results", "adjudication"):
        assert client.get(url(name, study, earlier)).status_code == 403
    assert client.post(url("preview_round", study)).status_code == 403
    closed = client.post(url("close_round", study, round_), follow=True)
    assert "Results of" in closed.text


def test_a_practice_panel_sees_its_verdicts_and_not_the_model(client):
    round_ = agree_with_all(small_round(is_practice=True))
    vote(round_, "C1", "sex", AGREE, "male", comment="<i>he</i>")
    seat = round_.panel[0]
    client.force_login(seat.reviewer)
    assert client.get(url("practice_feedback", seat)).status_code == 403
    factories.close(round_)
    page = client.get(url("practice_feedback", seat)).text
    assert "&lt;i&gt;he" in page
    assert not re.search("Secret run|patterns", page)
    assert client.get(url("practice_feedback", round_.panel[1])).status_code == 404


def test_more_cases_take_no_more_queries(client):
    counts = []
    for cases in (2, 6):
        closed = small_round(cases=cases, panel=1, answer_first_share=0.5)
        study, run, (reviewer,) = closed.study, closed.run, factories.panel(closed)
        practice = factories.open_round(run, [reviewer], is_practice=True)
        wrong = {(f"C{number + 1}", "sex") for number in range(cases)}
        for round_ in (closed, practice):
            factories.review(round_, reviewer, disagree=wrong)
            factories.close(round_)
        disputed, still_open = item(closed, "C1", "sex"), factories.open_round(run)
        coordinate(client, study)
        with CaptureQueriesContext(connection) as queries:
            client.post(url("preview_round", study), filled(client, study, seed=1))
            for address in [
                url("study", study),
                url("rounds", study),
                url("round", study, still_open),
                url("results", study, closed),
                url("results", study, practice),
                url("adjudication", study, closed),
                url("adjudicate", study, closed, disputed),
            ]:
                assert client.get(address).status_code == 200
        # An analysis notes its progress by the clock.
        counts.append(sum('SET "progress"' not in each["sql"] for each in queries))
    assert counts[0] == counts[1]


def test_the_list_counts_each_rounds_cases_and_reviews(client, run):
    first, second, third = (factories.member(run.study, "reviewer") for _ in range(3))
    factories.review_all(factories.open_round(run, [first, second], name="Done"))
    waiting = factories.open_round(run, [first, second], name="Waiting")
    replace_reviewer(actor=SYSTEM, seat=waiting.seats.get(reviewer=second), reviewer=third)
    listed = client.get(url("rounds", run.study)).context["rounds"]
    assert [(one.size, one.submitted, one.total) for one in listed] == [(6, 0, 12), (6, 12, 12)]
