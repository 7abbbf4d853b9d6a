import random

import pytest
from django.urls import reverse

from extraction.parsing import parse_value
from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.outdated import as_result
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.analyses.work import finish
from reviewapp.references.adjudication import disputes_of, settle
from reviewapp.references.operations import freeze_reference
from reviewapp.reviews.models import Plant, Verdict
from reviewapp.reviews.planting import mistaken
from reviewapp.reviews.sampling import Sampling
from reviewapp.reviews.tables import verdict_table
from reviewapp.runs.models import Value
from tests import factories
from tests.reviewapp.reviews.panels import AGREE, agree_with_all, item, small_round, vote

pytestmark = pytest.mark.django_db
FIVE = ("sex", "ecog_status", "pack_years", "primary_tumor_size", "perineural_invasion")


def results(round_):
    return finish(analyze_round(actor=SYSTEM, round_=round_))


def test_a_planted_value_is_one_that_the_field_allows_and_never_the_real_one():
    fields, chance = factories.study(0).schema_version.schema.by_key, random.Random(0)
    reals = {
        "sex": ["male"],
        "ecog_status": ["0", "4"],
        "primary_tumor_size": ["25", "2.5", ">40", "0"],
        "pack_years": ["30", "1"],
        "pathological_tnm": ["T4a N2b", "pT2 cN0 M0", "TX"],
    }
    for key, written in reals.items():
        for real in (parse_value(fields[key], text).content for text in written):
            planted = {mistaken(fields[key], real, chance) for _ in range(40)}
            assert len(planted) > 1
            for content in planted:
                assert not content.matches(real)
                assert parse_value(fields[key], content.answer).content.matches(content)


def test_invariant_4_a_planted_value_is_told_only_once_judged_and_the_real_one_follows(client):
    round_ = small_round(cases=5, panel=1, fields=("primary_tumor_size",), planted_share=0.2)
    plant = Plant.objects.get()
    assignment, stand_in = plant.assignment, plant.assignment.verdicts.get()
    client.force_login(reviewer := assignment.seat.reviewer)
    assert "wrong on purpose" in client.get(reverse("queue", args=[assignment.seat_id])).text
    page = client.get(address := reverse("review", args=[assignment.pk])).text
    assert f">{plant.answer}" in page
    assert ">25 mm" not in page
    assert "plant" not in page.lower()

    save, submit = (reverse("save_verdict", args=[stand_in.pk]), f"{address}submit/")
    assert client.post(submit, {"revisions": 0}).status_code == 400
    saved = client.post(save, {"verdict": "disagree", "proposed": "25", "revision": 0}).json()
    assert saved["stored"]["problem"] == ""
    assert client.post(submit, {"revisions": 1}).json()["next"] == address
    page = client.get(address).text
    assert "was planted, and you caught it" in page
    assert ">25 mm" in page

    # A page that still shows the planted value can neither judge the real one nor submit.
    assert client.post(save, {"verdict": "disagree", "revision": 0}).status_code == 404
    assert client.post(submit, {"revisions": 1}).json()["revealed"] == 1
    factories.review(round_, reviewer)
    assert verdict_table(actor=SYSTEM, round_=factories.close(round_))["agrees"].all()


def test_several_planted_values_are_told_of_together(client):
    round_ = small_round(cases=1, panel=1, fields=FIVE, planted_share=0.2)
    assignment = Plant.objects.get().assignment
    other = assignment.verdicts.filter(item__value__field__in=["sex", "ecog_status"])
    other = other.exclude(item=assignment.plants.get().item).first()
    assignment.plants.create(item=other.item, answer="Not inferred")
    factories.review(round_, reviewer := assignment.seat.reviewer, submit=False)
    client.force_login(reviewer)
    address = reverse("review", args=[assignment.pk])
    client.post(f"{address}submit/", {"revisions": len(FIVE)})
    assert "had 2 planted values. Judge the real ones" in client.get(address).text


def test_a_small_round_announces_the_greater_share_that_it_plants(client):
    round_ = small_round(cases=4, panel=1, fields=FIVE, planted_share=0.03)
    seat = round_.seats.get()
    assert (Plant.objects.count(), Verdict.objects.count()) == (2, 20)
    client.force_login(seat.reviewer)
    share = "bout 3%, or up to 10% in a short queue"
    assert share in client.get(reverse("queue", args=[seat.pk])).text
    client.force_login(factories.member(round_.study, "coordinator"))
    assert share in client.get(reverse("round", args=[round_.study_id, round_.pk])).text


def test_no_value_is_planted_whose_detail_would_have_to_be_hidden():
    study = factories.study(cases=0)
    for number in range(10):
        size = "3.8 x 2.4 cm" if number else "2.5 cm"
        factories.reports(study, f"C{number}", pathology=f"Tumor size: {size}.")
    run = factories.run(study, fields=["primary_tumor_size"])
    factories.open_round(run, planted_share=0.2)
    assert [plant.item.value.text for plant in Plant.objects.all()] == ["25"] * 3


def test_no_value_is_planted_from_which_a_rule_derived_another_on_the_screen():
    study = factories.study(cases=0)
    for number in range(10):
        stated = "" if number else " Karnofsky 80."
        factories.reports(study, f"C{number}", consultation=f"ECOG 1.{stated}")
    run = factories.run(study, fields=["ecog_status", "karnofsky_status"])
    factories.open_round(run, planted_share=0.2)
    cases = Plant.objects.values_list("item__case__run_case__case__identifier", flat=True)
    assert set(cases) == {"C0"}

    alone = Sampling(size=10, seed=1, fields=("ecog_status",))
    round_ = factories.open_round(run, sampling=alone, planted_share=0.2)
    assert Plant.objects.filter(item__case__round=round_).count() == 6


@pytest.mark.parametrize(
    ("other", "said"),
    [("karnofsky_status", {"basis": "inferred"}), ("sex", {"detail": "a man of ECOG 1"})],
)
def test_nor_is_one_that_a_model_derived_another_from_or_quoted(other, said):
    study = factories.study(cases=0)
    for number in range(5):
        factories.reports(study, f"C{number}", consultation="Sex: male. ECOG 1. Karnofsky 80.")
    run = factories.run(study, fields=["ecog_status", other])
    Value.objects.filter(field=other).update(**said)
    factories.open_round(run, planted_share=0.2)
    assert not Plant.objects.filter(item__value__field="ecog_status").exists()


def test_a_verdict_on_a_planted_value_does_not_count_when_the_round_closes_early():
    round_ = small_round(cases=5, panel=1, fields=("primary_tumor_size",), planted_share=0.2)
    factories.review(round_, *factories.panel(round_), submit=False)
    agrees = verdict_table(actor=SYSTEM, round_=factories.close(round_))["agrees"]
    assert (agrees.sum(), agrees.isna().sum(), Plant.objects.get().is_caught) == (4, 1, True)


@pytest.mark.slow
def test_a_seat_that_agrees_with_everything_is_named_and_outvotes_nobody():
    round_ = small_round(cases=10, fields=FIVE, planted_share=0.03)
    careful, other, idle = factories.panel(round_)
    factories.review(round_, careful, disagree={("C1", "sex")})
    factories.review(round_, other)
    factories.review(round_, idle, catches=False)
    analysis = results(factories.close(round_))
    caught = [(row["caught"], row["is_inattentive"]) for row in analysis.table("catches").records]
    assert caught == [(5, False), (5, False), (0, True)]
    assert analysis.table("accuracy").by_key["all"]["accuracy"] == pytest.approx(49 / 50)
    [warning] = as_result(analysis).warnings
    assert warning.startswith("Seat 3 caught 0 of 5")
    assert "Seat 3" not in " ".join(as_result(analysis).remarks)

    [dispute] = disputes_of(actor=SYSTEM, round_=round_)
    assert dispute.is_unsettled
    settle(actor=SYSTEM, item=dispute.item, answer="female", revision=0)
    assert results(round_).table("accuracy").by_key["all"]["accuracy"] == 1
    answers = freeze_reference(actor=SYSTEM, round_=round_).answers
    assert len(set(answers.values_list("field", "value", "reviewed_value"))) == len(FIVE)


@pytest.mark.slow
def test_with_no_two_attentive_seats_accuracy_is_not_trusted_and_nothing_is_carried():
    round_ = small_round(cases=10, panel=1, fields=FIVE, planted_share=0.03)
    factories.review(round_, *factories.panel(round_), catches=False)
    assert "cannot be trusted" in " ".join(results(factories.close(round_)).notes)
    later = factories.open_round(
        round_.run, [factories.member(round_.study, "reviewer")], carry=True
    )
    assert Verdict.objects.filter(item__case__round=later, item__value__field="sex").count() == 10


@pytest.mark.slow
def test_a_lone_disagree_can_be_settled_and_accuracy_follows(client):
    round_ = agree_with_all(small_round(cases=1))
    vote(round_, "C1", "sex", AGREE, "male", AGREE)
    first = freeze_reference(actor=SYSTEM, round_=factories.close(round_))
    client.force_login(factories.member(round_.study, "coordinator"))
    address = reverse("adjudicate", args=[round_.study_id, round_.pk, item(round_, "C1", "sex").pk])
    assert address in client.get(reverse("adjudication", args=[round_.study_id, round_.pk])).text
    client.post(address, {"take": "male", "revision": 0})

    assert first.has_newer_decisions
    assert freeze_reference(actor=SYSTEM, round_=round_).answers.get(field="sex").value == "male"
    assert results(round_).table("accuracy").by_key["all"]["accuracy"] == 0.5
    as_published = finish(analyze_round(actor=SYSTEM, round_=round_, as_published=True))
    assert as_published.table("accuracy").by_key["all"]["accuracy"] == 1
