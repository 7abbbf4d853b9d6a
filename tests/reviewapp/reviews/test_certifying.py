import re
from collections import Counter

import pytest
from django.core.management import CommandError
from django.db import transaction
from django.template.loader import render_to_string
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.outdated import why_outdated
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.analyses.work import finish
from reviewapp.datasets.certificates import certificates_in
from reviewapp.datasets.dataset import Dataset
from reviewapp.errors import Refused
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.adjudication import settle
from reviewapp.references.operations import freeze_reference
from reviewapp.references.samples import is_random_sample
from reviewapp.reviews.forecast import forecast
from reviewapp.reviews.models import Assignment, Method, Verdict
from reviewapp.reviews.panels import propose_panel
from reviewapp.reviews.planting import catches_of
from reviewapp.reviews.rounds import replace_reviewer
from reviewapp.reviews.sampling import Sampling, draw
from reviewapp.runs.operations import add_new_cases
from tests import factories
from tests.commands import command
from tests.reviewapp.reviews.panels import item

pytestmark = pytest.mark.django_db
CASES = [f"C{number}" for number in range(1, 21)]


@pytest.fixture
def run():
    study = factories.study(cases=0)
    rows = "".join(f"{case},consultation,Seen as {case}.\n" for case in CASES)
    factories.upload(study, f"case_id,kind,text\n{rows}")
    return factories.values(study, {case: {"sex": "male", "ecog_status": "1"} for case in CASES})


def certifying(run, panel=None, *, cap=0, **options):
    """Of 20 cases, eight that are right certify 70%."""
    sampling = Sampling(method=Method.CERTIFYING, threshold=0.7, size=cap, seed=1)
    return factories.open_round(run, panel, sampling=sampling, **options)


def in_order(round_):
    return [str(case.run_case.case) for case in round_.cases.order_by("position")]


def results(round_):
    return finish(analyze_round(actor=SYSTEM, round_=round_))


def decisions(round_):
    rows = results(round_).table("certificates").records
    return {row["field"]: (row["decision"], row["reviewed"]) for row in rows}


@pytest.mark.slow
def test_each_field_leaves_once_decided_and_the_round_feeds_no_raking(run, client):
    round_ = certifying(run)
    factories.review_all(round_, disagree={(case, "ecog_status") for case in CASES})
    pairs = Verdict.objects.filter(is_third=False)
    assert decisions(factories.close(round_)) == {
        "sex": ("certified", 8),
        "ecog_status": ("below", 3),
    }
    assert pairs.filter(item__value__field="sex").count() == 16
    assert pairs.filter(item__value__field="ecog_status").count() <= 10
    shares = Counter(pairs.filter(item__value__field="sex").values_list("assignment__seat"))
    assert min(shares.values()) >= 4

    client.force_login(factories.member(run.study, "coordinator"))
    pages = ("results", "results_agreement", "results_disagreements", "round", "adjudication")
    shown = [client.get(reverse(name, args=[run.study_id, round_.pk])).text for name in pages]
    assert "Certified at least 70% accurate in these 20 cases." in shown[0]
    with pytest.raises(CommandError, match="Ask for its certificates"):
        command("analyze", run.study, "accuracy", "--round", round_)
    rows, said = command("analyze", run.study, "certificates", "--round", round_)
    assert (rows[0]["decision"], f"of the run “{run}”" in said) == ("below", True)

    for case in round_.cases.filter(items__outcome="rejected"):
        disputed = item(round_, str(case.run_case.case), "ecog_status")
        settle(actor=SYSTEM, item=disputed, answer="2", revision=0)
    assert not is_random_sample(freeze_reference(actor=SYSTEM, round_=round_))


@pytest.mark.slow
def test_a_split_waits_for_the_third_and_a_decision_can_take_a_certificate_away(run):
    round_ = certifying(run)
    one, two, slow = factories.panel(round_)
    first = in_order(round_)[0]
    while factories.review(round_, one, disagree={(first, "sex")}) + factories.review(round_, two):
        pass
    with transaction.atomic():
        assert decisions(factories.close(round_))["sex"] == ("undecided", 0)
        transaction.set_rollback(True)
    round_.refresh_from_db()

    factories.review_all(round_)
    third = Verdict.objects.get(item=item(round_, first, "sex"), is_third=True)
    assert third.assignment.seat.reviewer == slow
    before = results(factories.close(round_))
    row = before.table("certificates").by_key["sex"]
    assert (row["decision"], row["ac1_low"] < row["ac1"] < row["ac1_high"] < 1) == (
        "certified",
        True,
    )
    assert before.table("agreement").by_key["sex"]["percent_agreement"] == 7 / 8

    settle(actor=SYSTEM, item=third.item, answer="female", revision=0)
    assert why_outdated(before)
    assert decisions(round_)["sex"] == ("undecided", 8)


def test_a_certificate_goes_out_of_date_and_then_says_what_it_does_not_cover():
    run = factories.run(factories.study(cases=4), fields=["sex"])
    round_ = factories.close(factories.review_all(certifying(run)))
    before = results(round_)
    assert "do not cover" not in " ".join(before.notes)
    factories.reports(run.study, "C1", consultation="He is a man.")
    assert why_outdated(before) == ["The reports of some of the run's cases have changed."]
    assert "do not cover the run as it is now" in " ".join(results(round_).notes)


@pytest.mark.slow
def test_it_goes_on_after_a_replacement_and_an_erasure(run, client):
    round_ = certifying(run)
    spare = factories.member(run.study, "reviewer")
    replace_reviewer(actor=SYSTEM, seat=round_.panel.first(), reviewer=spare)
    for case_id in in_order(round_)[:2]:  # which are all that anyone holds
        erase_case(actor=SYSTEM, case=run.study.cases.get(identifier=case_id))
    client.force_login(spare)
    queue = client.get(reverse("queue", args=[round_.panel.last().pk])).text
    assert "Start reviewing" in queue
    assert f"had 1 of at most {round_.cases.count()} case" in queue
    found = results(factories.close(factories.review_all(round_)))
    rows = found.table("certificates").records
    assert {(row["decision"], row["cohort"]) for row in rows} == {("certified", 18)}
    assert "in the 18 cases" in found.notes[0]
    assert "do not cover" not in " ".join(found.notes)


@pytest.mark.slow
def test_an_erasure_does_not_stop_a_test_short_of_errors_that_it_had_counted(run):
    round_ = certifying(run)
    cases = in_order(round_)
    factories.review_all(round_, disagree={(cases[at], "sex") for at in (1, 9, 10, 11)})
    decision, reviewed = decisions(factories.close(round_))["sex"]
    assert (decision, reviewed >= 11) == ("undecided", True)
    # Eight that are right now come first.
    erase_case(actor=SYSTEM, case=run.study.cases.get(identifier=cases[1]))
    row = results(round_).table("certificates").by_key["sex"]
    assert (row["decision"], row["errors"] >= 2) == ("undecided", True)


def test_a_panel_that_was_not_tested_says_so_wherever_its_certificates_go():
    run = factories.run(factories.study(cases=4), fields=["sex"])
    round_ = factories.close(factories.review_all(certifying(run, planted_share=0)))
    [held] = certificates_in(Dataset.current(run.study)).certified
    assert "No planted value was judged" in held.limits
    assert " ".join(results(round_).notes).count("No planted value was judged") == 1


def test_a_marked_reviewer_joins_no_panel_without_planted_values():
    run = factories.run(factories.study(cases=4), fields=["sex"])
    first = factories.close(factories.review_all(certifying(run)))
    first.seats.filter(pk=first.seats.first().pk).update(is_inattentive=True)
    marked, *others = factories.panel(first)
    with pytest.raises(Refused, match="Plant some, or choose another reviewer"):
        certifying(run, [marked, *others], planted_share=0)
    second = certifying(run, [*others, factories.member(run.study, "reviewer")], planted_share=0)
    with pytest.raises(Refused, match="Plant some"):
        replace_reviewer(actor=SYSTEM, seat=second.seats.first(), reviewer=marked)


def test_an_erasure_does_not_hide_that_the_run_has_read_more():
    run = factories.run(factories.study(cases=4), fields=["sex"])
    round_ = factories.close(factories.review_all(certifying(run)))
    erase_case(actor=SYSTEM, case=run.study.cases.get(identifier="C4"))
    factories.reports(run.study, "C5", consultation="He is a man.")
    add_new_cases(actor=SYSTEM, run=run)
    factories.work()
    assert "has read more cases" in " ".join(results(round_).notes)


@pytest.mark.slow
def test_a_reviewer_who_goes_away_with_a_case_holds_up_no_certificate(run, client):
    round_ = certifying(run)
    client.force_login(factories.member(run.study, "coordinator"))
    address = reverse("round", args=[run.study_id, round_.pk])
    page = client.get(address).text
    assert "2 fields are likely to stay undecided" in page
    assert "0 reviews submitted" in page

    _, *present = factories.panel(round_)
    while sum(factories.review(round_, reviewer) for reviewer in present):
        pass
    page = client.get(address).text
    assert (page.count("no longer needed"), page.count("Up to date")) == (1, 2)
    assert "No field needs more verdicts" in page
    assert "undecided" not in page
    assert set(decisions(factories.close(round_)).values()) == {("certified", 8)}


@pytest.mark.slow
def test_carried_verdicts_certify_without_anyone(run):
    first = factories.close(factories.review_all(certifying(run)))
    second = certifying(run, factories.panel(first), carry=True)
    assert not Verdict.objects.filter(item__case__round=second).exists()
    assert decisions(factories.close(second)) == decisions(first)
    assert "tried to certify this run: 1" in " ".join(results(second).notes)


@pytest.mark.slow
def test_no_certificate_rests_on_a_seat_that_was_named(run):
    round_ = factories.review_all(certifying(run))
    round_.seats.filter(pk=round_.seats.first().pk).update(is_inattentive=True)
    rows = results(factories.close(round_)).table("certificates").records
    assert {row["reading"] for row in rows} == {
        "Undecided: it rests on a reviewer who missed the planted values."
    }


def test_no_lower_limit_rests_on_a_marked_seat_whatever_is_decided_or_erased(run, client):
    def limits():
        rows = results(round_).table("certificates").records
        held = certificates_in(Dataset.current(run.study)).tried
        assert [one.accuracy_low for one in held] == [None, None]
        assert [one.field for one in held if one.is_withheld] == ["sex"]
        return {row["field"]: (row["decision"], row["accuracy_low"]) for row in rows}

    round_ = certifying(run)
    _, *others = in_order(round_)
    factories.review_all(round_, disagree={(case, "ecog_status") for case in others})
    round_.seats.exclude(pk=round_.seats.first().pk).update(is_inattentive=True)
    factories.close(round_)
    assert limits() == {"sex": ("undecided", None), "ecog_status": ("below", None)}
    # Of the seven that remain, none is wrong, but they are too few to certify.
    erase_case(actor=SYSTEM, case=run.study.cases.get(identifier=others[5]))
    assert limits() == {"sex": ("undecided", None), "ecog_status": ("below", None)}

    client.force_login(factories.member(run.study, "analyst"))
    page = client.get(reverse("results", args=[run.study_id, round_.pk])).text
    assert "Undecided: it rests on a reviewer who missed the planted values." in page
    assert (page.count("No lower limit"), "Those may be wrong." in page) == (2, True)
    assert "kappa" not in page.lower()


def test_invariant_4_a_third_look_does_not_say_who_disagreed_or_that_anyone_did(
    run, client, monkeypatch
):
    monkeypatch.setattr("reviewapp.reviews.dealing.THIRD_ANYWAY", 1)
    round_ = certifying(run)
    one, two, third = factories.panel(round_)
    client.force_login(third)
    split, seen = {(in_order(round_)[0], "sex")}, set()
    for first, second in [(split, ()), ((), split), ((), ())]:
        with transaction.atomic():
            factories.review(round_, one, disagree=first)
            factories.review(round_, two, disagree=second)
            factories.review(round_, third)
            looking = round_.seats.get(reviewer=third).assignments.get(submitted_at=None)
            assert all(verdict.is_third for verdict in looking.verdicts.all())
            pages = [("review", looking.pk), ("queue", looking.seat_id)]
            text = "".join(client.get(reverse(name, args=[pk])).text for name, pk in pages)
            seen.add(re.sub(r"\b[A-Za-z0-9]{64}\b|/\d+/", "", text))
            transaction.set_rollback(True)
    assert len(seen) == 1


@pytest.mark.slow
def test_even_a_narrow_round_plants_a_value_for_whoever_sees_ten(run):
    round_ = factories.review_all(certifying(run, planted_share=0.001))
    assert [catches.caught for catches in catches_of(round_)] == [1, 1, 1]
    assert decisions(factories.close(round_))["sex"] == ("certified", 8)


@pytest.mark.slow
def test_a_panel_that_catches_nothing_certifies_nothing_though_no_seat_saw_many(run, client):
    round_ = certifying(run, planted_share=0.001)
    while sum(factories.review(round_, one, catches=False) for one in factories.panel(round_)):
        pass
    assert [(one.caught, one.planted) for one in catches_of(round_)] == [(0, 1)] * 3
    assert set(decisions(factories.close(round_)).values()) == {("undecided", 8)}
    assert "cannot be trusted" in " ".join(results(round_).notes)
    assert results(round_).table("certificates").by_key["sex"]["accuracy_low"] is None

    client.force_login(factories.member(run.study, "coordinator"))
    overview = client.get(reverse("study", args=[run.study_id]), headers={"HX-Request": "true"})
    assert "Certified: 0 of the 2 fields tried. Undecided: Sex and " in overview.text
    assert f"The panel of “{round_}” missed too many" in overview.text
    assert overview.context["next_step"].action == "Certify again"
    again = certifying(run, carry=True)
    assert set(decisions(factories.close(factories.review_all(again))).values()) == {
        ("certified", 8)
    }
    assert "nothing shows that this panel would notice" in " ".join(results(again).notes)


@pytest.mark.slow
def test_those_who_missed_the_planted_values_are_proposed_again_only_for_want_of_others(
    run, client
):
    def proposed():
        overview = client.get(reverse("study", args=[study.pk]), headers={"HX-Request": "true"})
        page = client.get(overview.context["next_step"].url)
        return set(page.context["form"]["panel"].value()), page.text

    study, round_ = run.study, certifying(run, planted_share=0.001, name="Void")
    idle = factories.panel(round_)
    while sum(factories.review(round_, one, catches=False) for one in idle):
        pass
    factories.close(round_)
    client.force_login(factories.member(study, "coordinator"))
    panel, page = proposed()
    assert panel == {one.pk for one in idle}
    assert "too few other reviewers" in page
    assert page.count("missed too many planted values in “Void”") == 3
    opening = ("round", study, "open", "--round", "Next", "--run", run.name)
    assert "too few other reviewers" in command(*opening, "--dry-run")[1]
    sharing = ("checking", study, "share", "--values", "1", "--among", idle[0].username)
    assert f"{idle[0]} missed too many planted values in “Void”" in command(*sharing)[1]

    others = [factories.member(study, "reviewer", name=f"Zoe {n}") for n in range(2)]
    checking = reverse("checking", args=[study.pk])
    assert client.get(checking).text.count("missed too many planted values in “Void”") == 3
    panel, page = proposed()
    assert (len(panel), panel > {one.pk for one in others}) == (3, True)
    assert "too few other reviewers" in page
    others.append(factories.member(study, "reviewer", name="Zoe 2"))
    panel, page = proposed()
    assert panel == {one.pk for one in others}
    assert "too few other reviewers" not in page
    assert "left out" in command(*opening)[1]
    assert set(factories.panel(study.rounds.get(name="Next"))) == set(others)

    # Only a round in which they catch planted values clears them.
    factories.close(certifying(run, idle, planted_share=0.001))
    assert set(propose_panel(study).panel) == set(others)
    factories.close(factories.review_all(certifying(run, idle, planted_share=0.001)))
    assert propose_panel(study).words == ""
    assert "planted" not in client.get(checking).text


def test_the_results_say_why_the_certificates_rest_on_fewer_values_than_the_round_has(run):
    factories.close(factories.review_all(factories.open_round(run)))
    analysis = results(factories.close(certifying(run, cap=12, carry=True)))
    rows = analysis.table("certificates").records
    assert [(row["reviewed"], row["carried"]) for row in rows] == [(8, 8)] * 2
    for said in (" ".join(analysis.notes), " ".join(analysis.methods)):
        assert "Of 24 values, 24 were carried over" in said
        assert "rest on 16 of the round's 24 values, 16 of them carried over" in said


def test_it_is_refused_where_nothing_could_come_of_it(run):
    with pytest.raises(Refused, match="three reviewers"):
        certifying(run, [factories.member(run.study, "reviewer")])
    with pytest.raises(Refused, match="not even a flawless field"):
        certifying(run, cap=3)


def test_the_page_forecasts_it_and_opens_it(run, client):
    panel = [factories.member(run.study, "reviewer").pk for _ in range(3)]
    client.force_login(factories.member(run.study, "coordinator"))
    posted = {"run": run.pk, "method": "certifying", "threshold": 70, "seed": 1, "panel": panel}
    preview = client.post(reverse("preview_round", args=[run.study_id]), posted).text
    assert re.search(r"About 3\d from the whole panel", preview)
    posted |= {"name": "Certify", "answer_first": 10}
    page = client.post(reverse("new_round", args=[run.study_id]), posted, follow=True).text
    assert "2 of 2 fields still to be decided" in page
    assert run.rounds.get().planted_share == 0.03


def expected_of(run):
    sampling = Sampling(method=Method.CERTIFYING, threshold=0.7, size=0, seed=1)
    return forecast(run, sampling, draw(run, sampling), panel=3, carry=False)


def test_the_forecast_counts_a_case_once_however_many_fields_it_is_opened_for(run):
    expected = expected_of(run)
    factories.review_all(certifying(run))
    assert expected.cases_each == pytest.approx(Assignment.objects.count() / 3, abs=1.5)


def test_the_pace_is_not_taken_from_the_odd_slow_case_of_a_reviewer_who_did_not_read(run):
    round_ = factories.close(factories.review_all(certifying(run)))
    Assignment.objects.update(seconds=2)
    Assignment.objects.filter(pk=Assignment.objects.first().pk).update(seconds=60)
    assert expected_of(run).hours is None

    round_.seats.first().assignments.update(seconds=60)
    before = expected_of(run).hours
    said = render_to_string("rounds/forecast.html", {"forecast": expected_of(run)})
    assert f"About {before * 60:.0f} minutes in all" in said
    erase_case(actor=SYSTEM, case=run.study.cases.get(identifier=in_order(round_)[0]))
    assert [before, expected_of(run).hours] == pytest.approx([20 / 60] * 2, rel=0.25)
