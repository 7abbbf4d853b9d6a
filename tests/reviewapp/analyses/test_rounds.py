import pytest
from django.core.management import CommandError
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.access.roles import Role
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.analyses.rounds.wording import methods_of, what_it_allows
from reviewapp.analyses.work import finish
from reviewapp.errors import Refused
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.adjudication import settle
from reviewapp.reviews.models import Item, Method
from reviewapp.reviews.sampling import Sampling
from tests import factories
from tests.commands import command, read_csv
from tests.reviewapp.reviews.panels import DISAGREE, agree_with_all, item, small_round, vote

pytestmark = pytest.mark.django_db


def analyze(round_, kind, **options):
    return finish(analyze_round(actor=SYSTEM, round_=round_, **options)).table(kind).by_key


def test_invariant_8_accuracy_is_weighted_and_comes_out_the_same_again():
    study = factories.study(cases=3)
    for number in range(2):
        factories.reports(study, f"P{number}", pathology=factories.PATHOLOGY)
    sampling = Sampling(size=2, seed=1, fields=("sex",))
    reviewer = factories.member(study, "reviewer")
    round_ = factories.open_round(factories.run(study), [reviewer], sampling=sampling)
    factories.review(round_, reviewer, disagree={("P0", "sex"), ("P1", "sex")})
    table = analyze(factories.close(round_), "accuracy")
    assert (table["all"]["accuracy"], table["all"]["n"]) == (pytest.approx(3 / 5), 2)
    assert analyze(round_, "accuracy", as_published=True)["all"]["accuracy"] == 0.5

    rejected = round_.cases.get(run_case__case__identifier__startswith="P").run_case.case
    settle(actor=SYSTEM, item=item(round_, str(rejected), "sex"), answer="male", revision=0)
    assert analyze(round_, "accuracy") == table


def test_sway_sets_own_answers_beside_verdicts_on_the_same_kinds_of_value():
    fields = ("sex", "perineural_invasion", "prior_conditions")
    round_ = small_round(cases=4, panel=2, fields=fields, answer_first_share=0.25)
    first = Item.objects.filter(answer_first=True).first()
    doubted = {(first.case.run_case.case.identifier, first.value.field)}
    one, other = factories.panel(round_)
    factories.review(round_, one, disagree=doubted)
    factories.review(round_, other)
    factories.close(round_)

    rows, _ = command("analyze", round_.study, "sway", "--round", round_)
    assert [(row["measure"], row["count"], row["n"]) for row in rows] == [
        ("own_answer_matched", "3", "4"),
        ("agreed_afterwards", "3", "4"),
        ("agreed_elsewhere", "12", "12"),
        ("sway", "", ""),
    ]
    assert float(rows[-1]["share"]) == 0.25


def test_a_round_without_answers_first_gives_a_reason_in_place_of_sway():
    round_ = factories.close(small_round())
    assert "cannot be measured" in analyze(round_, "sway")["sway"]["note"]


def test_a_practice_round_counts_for_nothing():
    round_ = factories.close(small_round(is_practice=True))
    with pytest.raises(Refused, match="for practice"):
        analyze(round_, "accuracy")


def test_flagged_values_give_agreement_but_no_accuracy():
    study = factories.study(cases=0)
    for case_id in ("A", "B"):
        factories.reports(study, case_id, consultation="He has a 525 pack-year smoking history.")
    flagged = Sampling(size=9, seed=1, method=Method.FLAGGED)
    round_ = agree_with_all(factories.open_round(factories.run(study), sampling=flagged))
    assert analyze(factories.close(round_), "agreement")["pack_years"]["ac1"] == 1
    with pytest.raises(CommandError, match="only flagged values"):
        command("analyze", study, "accuracy", "--round", round_)


def test_the_command_says_what_accuracy_does_not_stand_for():
    chosen = Sampling(seed=1, method=Method.CHOSEN, case_ids=("C1",), fields=("sex",))
    round_ = factories.open_round(factories.run(factories.study(cases=1)), sampling=chosen)
    _, said = command("analyze", round_.study, "accuracy", "--round", factories.close(round_))
    assert "stand for no cohort" in said


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        ({"size": 1}, "were weighted", "chosen"),
        ({"method": Method.CHOSEN, "case_ids": ("C1",)}, "were not weighted", "seed"),
    ],
)
def test_the_methods_claim_weights_only_for_a_drawn_sample(settings, said, unsaid):
    run = factories.run(factories.study(cases=1))
    methods = " ".join(methods_of(factories.open_round(run, sampling=Sampling(seed=1, **settings))))
    assert said in methods
    assert unsaid not in methods


def test_the_methods_of_a_result_as_published_are_the_papers():
    round_ = factories.open_round(factories.run(factories.study(cases=1)))
    methods = " ".join(methods_of(round_, as_published=True))
    assert "blank verdict counted as Disagree. Rates were not weighted" in methods
    assert "resamples" not in methods


def test_the_rules_are_credited_only_where_the_right_answer_is_known():
    study = factories.study(cases=0)
    for case in "ABCD":
        factories.reports(study, case, consultation="Seen today.")
    written = {"charlson_score": "2 [1 point for hypertension, 1 point for COPD]"}
    run = factories.values(study, dict.fromkeys("ABCD", written))
    round_ = agree_with_all(factories.open_round(run))
    vote(round_, "C", "charlson_score", "2", "2")
    vote(round_, "D", "charlson_score", DISAGREE, DISAGREE)
    row = analyze(factories.close(round_), "rules")["charlson_score"]
    counted = ("n", "changed", "mended", "broken", "untold", "right_before", "right_after")
    assert [row[each] for each in counted] == [3, 4, 2, 1, 1, 1, 2]

    settle(actor=SYSTEM, item=item(round_, "D", "charlson_score"), answer="3", revision=0)
    row = analyze(round_, "rules")["charlson_score"]
    assert [row[each] for each in counted] == [4, 4, 2, 1, 0, 1, 2]


def test_disagreement_is_traced_from_pattern_to_cause_to_field(tmp_path):
    round_ = agree_with_all(small_round(cases=3, fields=("sex", "ecog_status", "pack_years")))
    vote(round_, "C1", "sex", DISAGREE, cause="ambiguous_report")
    vote(round_, "C2", "sex", DISAGREE, cause="ambiguous_report")
    vote(round_, "C2", "ecog_status", "2", "2", "2")
    factories.close(round_)
    command("analyze", round_.study, "agreement", "--round", round_, "--out", tmp_path)
    assert [list(row.values())[:4] for row in read_csv(tmp_path / "disagreement.csv")] == [
        ["minority_disagreed", "ambiguous_report", "sex", "2"],
        ["all_disagreed", "no_cause_given", "ecog_status", "1"],
    ]
    assert [row["case_id"] for row in read_csv(tmp_path / "doubted.csv")] == ["C1", "C2", "C2"]
    assert read_csv(tmp_path / "unanimity.csv")[0]["count"] == "6"
    first = read_csv(tmp_path / "reviewers.csv")[0]
    assert (first["reviewer"], first["tp"], first["fp"]) == ("seat 1", "6", "3")
    for name in ("agreement", "reviewers-f1", "reviewers-fnr", "disagreement"):
        assert (tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("low", "high", "ac1", "words"),
    [
        (0.929, 1, 1, "right in at least 92%"),
        (0.55, 0.801, 0.9, "wrong in at least 19%"),
        (0.8, 0.99, 0.2, "would tell if it reaches 90%. The reviewers disagree"),
    ],
)
def test_the_sentence_never_claims_more_than_the_interval(low, high, ac1, words):
    assert words in what_it_allows(low, high, ac1)


@pytest.mark.parametrize(
    ("method", "as_published"),
    [(Method.STRATIFIED, False), (Method.STRATIFIED, True), (Method.CERTIFYING, False)],
)
def test_a_round_whose_cases_were_all_erased_has_results_of_nothing(client, method, as_published):
    run = factories.run(factories.study(cases=1), fields=["sex"])
    round_ = factories.open_round(run, sampling=Sampling(method=method, size=1, seed=1))
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer)
    factories.close(round_)
    erase_case(actor=SYSTEM, case=run.study.cases.get())
    assert not analyze(round_, "doubted", as_published=as_published)

    client.force_login(factories.member(run.study, Role.COORDINATOR))
    page = client.get(reverse("results_agreement", args=[run.study_id, round_.pk])).text
    assert "tables/agreement.csv" in page
    assert "tables/reviewers" not in page
