import pytest
from django.urls import reverse

from extraction.values.signs import Sign
from reviewapp.access.actors import SYSTEM
from reviewapp.checking.risks import assess
from reviewapp.checking.weights import MEANINGS
from reviewapp.datasets.adopting import adopt
from reviewapp.datasets.dataset import Dataset
from reviewapp.references.adjudication import settle
from reviewapp.runs.reuse import Reusing
from reviewapp.runs.values import current_flags
from tests import factories, references
from tests.checking import check_all, risks, share
from tests.commands import command
from tests.datasets import edit
from tests.reviewapp.reviews.panels import item
from tests.small_schema import SMALL
from tests.stand_in import running_on

pytestmark = pytest.mark.django_db
NERVES, NODES = "perineural_invasion", "positive_lymph_nodes"
CASES = [f"C{number}" for number in range(1, 31)]


def signs(study):
    rows, _ = command("checking", study.name, "risks")
    return {(row["case_id"], row["field"]): set(row["signs"].split()) for row in rows}


@pytest.fixture
def study():
    made = factories.study(cases=0, schema_source=SMALL)
    factories.values(made, {case: {"site": "tonsil", "p16": "negative"} for case in CASES})
    return made


def test_what_the_reports_show_ranks_the_values_before_any_review():
    study = factories.study(cases=0)
    texts = {
        "plain": "Perineural invasion: absent. Lymph nodes negative for carcinoma (0/12).",
        "silent": "The tumor is a squamous cell carcinoma.",
        "garbled": "PNI: ~~",
        "torn": "Perineural invasion is present. Perineural invasion: absent.\n"
        "Level II: metastatic carcinoma in 2 of 9 lymph nodes.\n"
        "Level III: metastatic carcinoma in 1 of 4 lymph nodes.",
    }
    for case, text in texts.items():
        factories.reports(study, case, pathology=text)
    factories.run(study, fields=[NERVES, NODES])
    risk, seen = risks(study), signs(study)
    assert seen["garbled", NERVES] == {"abstained", "beside_a_cue"}
    assert "rivalled" in seen["torn", NERVES]
    assert seen["torn", NODES] == {"counted", "added_up"}
    assert 0 < risk["silent", NERVES] < risk["plain", NERVES] < risk["garbled", NERVES]
    assert risk["plain", NERVES] < risk["torn", NERVES] < 1


def test_a_models_unsupported_value_that_the_patterns_contradict_is_likely_wrong(stand_in):
    study = factories.study(cases=1)
    stand_in.answers[NERVES] = lambda text: ["absent", []]
    factories.run(study, model=stand_in.model, fields=[NERVES])
    assert signs(study)["C1", NERVES] == {"unsupported", "contradicted"}
    assert risks(study)["C1", NERVES] > 0.5


def test_a_reply_without_details_is_flagged_and_no_riskier(stand_in):
    study = factories.study(cases=0)
    factories.reports(study, "C1", pathology="Perineural invasion is present.")
    stand_in.answers[NERVES] = ["present", 1]
    factories.run(study, model=stand_in.model, fields=[NERVES])
    before = risks(study)
    stand_in.script = [None, running_on('{"perineural":["present",1,"')]  # after the trial call
    again = factories.run(study, model=stand_in.model, fields=[NERVES], reusing=Reusing(True))
    adopt(actor=SYSTEM, source=again)
    assert "without details" in current_flags(again).get().message
    assert risks(study) == before


def test_another_engine_counts_unless_it_differs_more_often_than_not(study):
    before = risks(study)
    other = {case: {"site": "oral tongue", "p16": "negative"} for case in CASES}
    factories.values(study, other | {"C1": {"p16": "positive"}})
    after = risks(study)
    assert after["C2", "p16"] < before["C2", "p16"] < after["C1", "p16"]
    assert after["C2", "site"] == before["C2", "site"]


@pytest.mark.slow
def test_checks_refit_their_own_field_most_and_the_count_of_errors_follows(study):
    before, checker = risks(study), factories.member(study, "reviewer")
    remaining = assess(Dataset.current(study)).remaining()
    assert remaining.expected == pytest.approx(sum(before.values()), abs=0.01)
    share(study, checker, size=10, fields=["site"])
    check_all(study, checker, {(case, "site"): "oral tongue" for case in CASES[:8]})
    after = risks(study)
    assert {after[case, "site"] for case in CASES[:10]} == {0}
    assert after["C30", "site"] > 2 * after["C30", "p16"] > 2 * before["C30", "p16"]
    rows, said = command("checking", study.name, "errors")
    assert list(rows[0].values()) == ["site", "20", f"{20 * after['C30', 'site']:.1f}", "10", "8"]
    assert f"remain: {sum(after.values()):.0f} (95%" in said


def test_unasked_edits_say_where_errors_are_but_not_that_all_the_rest_is_wrong(study):
    before = risks(study)
    for case in CASES[:20]:
        edit(study, "site", "oral tongue", case)
    after = risks(study)
    assert after["C30", "p16"] < before["C30", "site"] < after["C30", "site"] < 0.1


def test_an_adopted_registry_refits_it_and_an_unadopted_one_does_not(study):
    before, given = risks(study), {(case, "site"): "oral tongue" for case in CASES[:10]}
    references.reference(study, given, "For a benchmark")
    assert risks(study) == before
    references.adopted(study, given)
    assert risks(study)["C30", "site"] > 10 * before["C30", "site"]


def test_invariant_4_verdicts_move_no_risk_until_their_round_is_closed():
    study = factories.study(cases=3)
    run = factories.run(study, fields=["sex", NERVES])
    before, round_ = risks(study), factories.open_round(run, size=2)
    first, second = sorted(round_.cases.values_list("run_case__case__identifier", flat=True))
    [third] = {"C1", "C2", "C3"} - {first, second}
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer, disagree={(first, "sex"), (second, "sex")})
    assert risks(study) == before
    factories.close(round_)
    settle(actor=SYSTEM, item=item(round_, second, "sex"), answer="female", revision=0)
    after = risks(study)
    assert (after[first, "sex"], after[second, "sex"], after[first, NERVES]) == (1, 0, 0)
    assert before[third, "sex"] < after[third, "sex"] < 1
    assert assess(Dataset.current(study)).remaining().low == 1

    factories.reports(study, first, imaging="The neck is clear.")
    assert "changed" in signs(study)[first, NERVES]


def test_nobody_is_asked_again_for_an_answer_that_a_panel_has_settled(client):
    study = factories.study(cases=2)
    round_ = factories.open_round(factories.run(study, fields=["sex"]))
    factories.close(factories.review_all(round_, disagree={("C1", "sex"), ("C2", "sex")}))
    settle(actor=SYSTEM, item=item(round_, "C1", "sex"), answer="male", revision=0)
    client.force_login(coordinator := factories.member(study, "coordinator"))
    page = client.get(reverse("checking_risks", args=[study.pk])).text
    assert "already has the right answer for 1 of these errors" in page
    assert "and 1 found wrong, with no right answer yet" in page
    share(study, coordinator)
    assert [str(allotment.case) for allotment in study.allotments.all()] == ["C2"]


def test_every_sign_has_a_weight():
    assert set(MEANINGS) == set(Sign)


def test_a_study_without_values_has_no_errors():
    study = factories.study(cases=0)
    assert command("checking", study.name, "errors") == (
        [],
        "Errors likely to remain: 0 (95% interval 0 to 0).\n",
    )


def test_an_export_gives_the_pages_risks_however_few_cases_it_reads_at_once(study, monkeypatch):
    # Whether a value is rare, and whether the other tool is heard, depends on all the cases.
    rare = {case: {"p16": "positive" if case == "C1" else "negative"} for case in CASES}
    adopt(actor=SYSTEM, source=factories.values(study, rare))
    factories.values(study, {case: {"p16": "positive", "site": "tonsil"} for case in CASES})
    edit(study, "p16", "positive", case_id="C9")
    whole, ids = assess(Dataset.current(study)), factories.ids(study)
    assert "unusual" in signs(study)["C1", "p16"]

    monkeypatch.setattr("reviewapp.checking.sheet.CASES_AT_ONCE", 7)
    assert risks(study) == pytest.approx(
        {(ids[one.case], one.key): one.risk for one in whole.riskiest()} | {("C9", "p16"): 0},
        abs=1e-4,
    )
