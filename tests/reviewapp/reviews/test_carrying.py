from dataclasses import replace

import pytest

from extraction.editing.fields import FieldEdit, save_field
from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.outdated import why_outdated
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.analyses.work import finish
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.adjudication import disputes_of, settle
from reviewapp.references.operations import freeze_reference
from reviewapp.reviews.models import Item, Verdict
from reviewapp.reviews.sampling import Sampling
from reviewapp.studies.operations import publish_schema
from tests import factories
from tests.commands import command
from tests.reviewapp.reviews.panels import AGREE, DISAGREE, agree_with_all, item, small_round, vote

pytestmark = pytest.mark.django_db
FIELDS = ("sex", "ecog_status")


@pytest.fixture
def first():
    """Two women of ECOG 1, says the run. The panel says that C1's is 2."""
    round_ = agree_with_all(small_round())
    vote(round_, "C1", "ecog_status", "2", "2", AGREE)
    return factories.close(round_)


def again(earlier, run=None, **options):
    run = run or factories.run(earlier.study, fields=FIELDS)
    sampling, panel = Sampling.repeating(earlier, seed=2), factories.panel(earlier)
    return factories.open_round(run, panel, sampling=sampling, **{"carry": True} | options)


def asked(round_):
    verdicts = Verdict.objects.filter(item__case__round=round_)
    return set(verdicts.values_list("item__case__run_case__case__identifier", "item__value__field"))


def results(round_):
    return finish(analyze_round(actor=SYSTEM, round_=round_))


def change(study, old_key, **edits):
    edit = replace(FieldEdit.of(study.schema_version.schema.by_key[old_key]), **edits)
    source = save_field(study.schema_version.source, old_key, edit).source
    publish_schema(actor=SYSTEM, study=study, source=source)
    study.refresh_from_db()


@pytest.mark.slow
def test_only_a_new_definition_and_new_reports_are_asked_about_and_counted_in_agreement(first):
    change(first.study, "sex", definition="As recorded at birth.")
    factories.reports(first.study, "C2", consultation=f"{factories.CONSULTATION} Seen again.")
    second = again(first)
    assert asked(second) == {("C1", "sex"), ("C2", "sex"), ("C2", "ecog_status")}

    analysis = results(factories.close(factories.review_all(second)))
    total = analysis.table("accuracy").by_key["all"]
    assert (total["n"], total["accuracy"]) == (4, 0.75)
    assert analysis.table("agreement").by_key["all"]["items"] == 3
    assert f"1 were carried over and not asked again: 1 from “{first}”" in " ".join(analysis.notes)


@pytest.mark.slow
def test_a_settled_answer_scores_a_changed_value_and_can_be_overruled_for_both_rounds(
    first, client
):
    written = {"C1": {"ecog_status": "2", "sex": "male"}, "C2": {"ecog_status": "1"}}
    second = factories.close(again(first, factories.values(first.study, written)))
    assert asked(second) == set()
    assert results(second).table("accuracy").by_key["all"]["accuracy"] == pytest.approx(2 / 3)
    reference = freeze_reference(actor=SYSTEM, round_=second)
    assert list(reference.answers.values_list("value", "status")) == [
        ("female", "carried"),
        ("2", "carried"),
        ("1", "accepted"),
    ]
    client.force_login(factories.member(first.study, "coordinator"))
    base = f"/studies/{first.study_id}/rounds/{second.pk}"
    assert "carried over" in client.get(f"{base}/results/").text

    before = [results(first), results(second)]
    settle(actor=SYSTEM, item=item(second, "C1", "sex"), answer="male", revision=0)
    assert all(map(why_outdated, before))
    assert reference.has_newer_decisions
    assert results(second).table("accuracy").by_key["all"]["accuracy"] == 1
    assert results(first).table("accuracy").by_key["all"]["accuracy"] == 0.5


@pytest.mark.slow
def test_verdicts_and_decisions_follow_a_renamed_field_and_option():
    first = agree_with_all(small_round(cases=1, fields=("sex",)))
    vote(first, "C1", "sex", "male", DISAGREE)
    study = factories.close(first).study
    options = FieldEdit.of(study.schema_version.schema.by_key["sex"]).options
    renamed = tuple(replace(one, value="man") if one.value == "male" else one for one in options)
    change(study, "sex", key="gender", options=renamed)
    second = factories.close(again(first, factories.run(study, fields=["gender"])))
    [dispute] = disputes_of(actor=SYSTEM, round_=second)
    assert [one.proposed for one in dispute.objections] == ["", "man"]
    settle(actor=SYSTEM, item=dispute.item, answer="man", revision=0)
    answers = [disputes_of(actor=SYSTEM, round_=one)[0].answer for one in (first, second)]
    assert answers == ["male", "man"]


def test_free_text_in_other_words_is_asked_about():
    first = factories.close(agree_with_all(small_round(cases=1, fields=("prior_conditions",))))
    run = factories.values(first.study, {"C1": {"prior_conditions": "emphysema; hypertension"}})
    assert asked(again(first, run)) == {("C1", "prior_conditions")}


@pytest.mark.parametrize("earlier", [{"panel": 1}, {"is_practice": True}, {"is_open": True}])
def test_nothing_is_carried_from_one_reviewer_from_practice_or_from_an_open_round(earlier):
    is_open = earlier.get("is_open")
    first = agree_with_all(small_round(cases=1, **({} if is_open else earlier)))
    if not is_open:
        factories.close(first)
    sampling = Sampling(size=1, seed=1, fields=FIELDS)
    assert len(asked(factories.open_round(first.run, sampling=sampling, carry=True))) == 2


def test_cases_that_were_added_since_get_a_stratum_so_the_weights_stand_for_the_cohort():
    run = factories.run(factories.study(cases=6), fields=FIELDS)
    first = factories.close(agree_with_all(factories.open_round(run, size=2)))
    for case_id in "WXYZ":
        factories.reports(run.study, case_id, consultation=factories.CONSULTATION)
    second = again(first)
    assert sum(1 / case.probability for case in second.cases.all()) == pytest.approx(10)
    assert len({case_id for case_id, _ in asked(second)} & set("WXYZ")) == 2
    assert len(asked(second)) == 4


def test_erasing_a_case_takes_what_was_carried_with_it(first):
    second = factories.close(again(first))
    erase_case(actor=SYSTEM, case=first.study.cases.get(identifier="C1"))
    assert Item.objects.count() == 4
    assert results(second).table("accuracy").by_key["all"]["accuracy"] == 1


def test_the_command_certifies_unless_it_is_given_a_size_or_too_small_a_panel(first):
    def drawn(*options):
        opening = "round", first.study, "open", "--round", "two", "--run", first.run, "--dry-run"
        return command(*opening, *options)[1]

    assert "until each field is certified" in drawn()
    assert "stratified" in drawn("--cases", "2")
    assert "stratified" in drawn("--panel", factories.panel(first)[0].username)


def test_the_command_forecasts_opens_closes_and_settles(first):
    study = first.study
    factories.run(study, name="new", fields=[*FIELDS, "pack_years"])
    first.cases.first().assignments.update(seconds=360, submitted_at=first.closed_at)
    opening = "round", study, "open", "--round", "two", "--run", "new", "--same-cases-as", first
    [expected], _ = command(*opening, "--dry-run")
    assert [expected[name] for name in ("values", "carried", "verdicts")] == ["6", "4", "6"]
    # Six openings at 180 seconds, and six verdicts at 90.
    assert (float(expected["hours"]), study.rounds.count()) == (pytest.approx(0.45), 1)

    command(*opening)
    factories.review_all(study.rounds.get(name="two"))
    command("round", study, "close", "--round", "two")
    command("round", study, "settle", "--round", "two", "C1", "ecog_status", "--answer", "3")
    [dispute], _ = command("round", study, "disputes", "--round", "two")
    assert list(dispute.values()) == ["C1", "ecog_status", "1", "adjudicated", "3", "1", "2", "0"]
