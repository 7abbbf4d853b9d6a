"""The overview once a study has had several rounds, and its inputs have changed since."""

import pytest
from bs4 import BeautifulSoup

from reviewapp.access.actors import SYSTEM
from reviewapp.datasets.adopting import adopt
from reviewapp.datasets.changes import read_again
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.disputes import disputed_in
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.datasets.wording import sources_in_words
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.adjudication import exclude, settle
from reviewapp.references.operations import draft_reference, freeze_reference
from reviewapp.reviews.certificates import certificates_of
from reviewapp.reviews.models import Item, Method
from reviewapp.reviews.sampling import Sampling
from tests import factories
from tests.datasets import edit
from tests.reviewapp.reviews.panels import item
from tests.reviewapp.web.test_overview import HTMX, concerns, counted_overview, sign_in, url

pytestmark = [pytest.mark.django_db, pytest.mark.slow]
FIELDS = ["sex", "ecog_status", "smoking_history"]


@pytest.fixture
def run(client):
    run = factories.run(factories.study(cases=5), name="First", fields=FIELDS)
    sign_in(client, run.study, "coordinator")
    return run


def certifying(run, *fields, seed=1, size=0):
    sampling = Sampling(
        method=Method.CERTIFYING, threshold=0.5, size=size, seed=seed, fields=fields
    )
    return factories.open_round(run, sampling=sampling)


def first_case(round_):
    return round_.cases.order_by("position").first().run_case.case


def finish(round_):
    factories.close(factories.review_all(round_))
    freeze_reference(actor=SYSTEM, round_=round_)
    return round_


def next_step(client, study):
    return counted_overview(client, study)["next_step"]


def tally(client, study):
    steps = counted_overview(client, study)["steps"]
    return next(step.summary for step in steps if step.title == "Certify the fields")


def ticked(client, address):
    form = client.get(address).context["form"]
    return form["run"].value(), form["field_keys"].value()


def test_a_marked_edit_waits_for_the_round_and_then_comes_next(run, client):
    study = run.study
    edit(study, "sex", "Female")
    factories.reports(study, "C1", consultation="He is a man.")
    assert "1 case with changed reports" in next_step(client, study).summary
    read_again(actor=SYSTEM, study=study)
    factories.work(run)
    round_ = certifying(run, "ecog_status")
    assert next_step(client, study).action == "Follow the round"
    finish(round_)
    assert next_step(client, study).summary == "1 edited or reviewed value to check."


def test_a_field_that_an_erasure_left_undecided_is_named_and_offered_a_round(run, client):
    study, first = run.study, finish(certifying(run))
    finish(certifying(run, "sex", "smoking_history", seed=2))
    adopt(actor=SYSTEM, source=(second := factories.run(study, fields=["sex"])))
    assert tally(client, study) == "Certified: 2 of the 3 fields tried, at 50%. Out of date: Sex."

    erase_case(actor=SYSTEM, case=first_case(first))
    finish(certifying(run, "smoking_history"))
    assert "Sex is out of date." in concerns(client, study)
    assert "ECOG" not in concerns(client, study)
    assert "another round could decide it" in next_step(client, study).summary
    assert ticked(client, next_step(client, study).url) == (second.pk, ["sex"])
    client.get(url("results", study, first.pk))
    factories.work()
    results = BeautifulSoup(client.get(url("results", study, first.pk)).text, "html.parser")
    assert "Undecided: a case has been erased, and it needs more" in results.text
    again = results.find("a", string="Certify again")["href"]
    assert ticked(client, again) == (run.pk, ["ecog_status"])

    finish(certifying(second))
    assert "2 of the 3 fields tried, at 50%. Undecided: ECOG" in tally(client, study)
    assert ticked(client, next_step(client, study).url) == (run.pk, ["ecog_status"])
    versions = client.get(url("versions", study)).text
    assert "The overview</a> leads" in versions
    assert "cases. Open another round." in versions
    finish(certifying(run, "ecog_status"))
    assert tally(client, study) == "Certified: 3 of the 3 fields tried, at 50%."
    assert next_step(client, study).action == "Check the riskiest"


def test_a_field_that_was_too_close_to_tell_is_named_and_holds_nothing_up(run, client):
    finish(certifying(run, "sex", "smoking_history"))
    round_ = certifying(run, "ecog_status", size=3)
    wrong = first_case(round_).identifier, "ecog_status"
    factories.close(factories.review_all(round_, disagree={wrong}))
    settle(actor=SYSTEM, item=item(round_, *wrong), answer="4", revision=0)
    freeze_reference(actor=SYSTEM, round_=round_)
    assert "Undecided: ECOG" in tally(client, run.study)
    assert next_step(client, run.study).action == "Check the riskiest"
    again = f"{url('new_round', run.study)}?method=certifying&run={run.pk}"
    assert ticked(client, again) == (run.pk, ["ecog_status"])


def test_only_a_field_that_has_a_tie_is_told_to_settle_it(run):
    round_ = certifying(run, "sex")
    one, other, _ = factories.panel(round_)
    factories.review(round_, one)
    factories.review(round_, other, disagree={(f"C{n}", "sex") for n in range(1, 6)})
    [certificate] = certificates_of(actor=SYSTEM, round_=factories.close(round_))
    assert "Settle its ties" in certificate.in_words


def test_lapsed_certificates_and_their_round_come_before_a_new_version(run, client):
    study = run.study
    finish(certifying(run, "sex"))
    freeze_dataset(actor=SYSTEM, study=study)
    client.get(url("export_version", study, 1))
    adopt(actor=SYSTEM, source=(second := factories.run(study, fields=["sex"])))
    overview = counted_overview(client, study)
    assert overview["next_step"].action == "Certify again"
    assert overview["instead"].title == "Freeze the dataset"

    round_ = certifying(second)
    assert next_step(client, study).action == "Follow the round"
    freeze_dataset(actor=SYSTEM, study=study)
    assert next_step(client, study).action == "Export version 2"
    factories.review_all(round_)
    assert next_step(client, study).action == "Close the round"


@pytest.mark.django_db(transaction=True)
def test_a_round_that_needs_no_more_verdicts_is_to_be_closed_though_someone_holds_a_case(
    run, client, monkeypatch
):
    study, round_ = run.study, certifying(run, "sex")
    absent, *present = factories.panel(round_)
    assert next_step(client, study).action == "Follow the round"
    while sum(factories.review(round_, reviewer) for reviewer in present):
        pass
    step = next_step(client, study)
    assert (step.action, "needs more verdicts" in step.summary) == ("Close the round", True)
    monkeypatch.delattr("reviewapp.reviews.progress.courses_of")  # it is not worked out again
    assert next_step(client, study) == step
    assert "Has a case that is no longer needed" in client.get(step.url).text

    study.memberships.create(user=absent, role="coordinator")
    client.force_login(absent)
    assert "Has a case to judge" in (page := client.get(step.url).text)
    assert "need" not in page + client.get(url("study", study)).text


def test_a_field_below_the_threshold_gets_advice_that_holds_nothing_up(run, client):
    def advice():
        page = BeautifulSoup(client.get(url("study", study), headers=HTMX).text, "html.parser")
        card = page.select_one("[aria-labelledby=weakness]")
        return card and {link.text: link["href"] for link in card.select("a")}

    study, round_ = run.study, certifying(run, "sex", "ecog_status")
    factories.close(factories.review_all(round_, disagree={(f"C{n}", "sex") for n in range(1, 6)}))
    for dispute in draft_reference(actor=SYSTEM, round_=round_).disputes:
        wrong = Item.objects.get(pk=dispute.item_id)
        settle(actor=SYSTEM, item=wrong, answer="Not inferred", revision=0)
    freeze_reference(actor=SYSTEM, round_=round_)
    assert next_step(client, study).action == "Check the riskiest"

    links = advice()
    assert client.get(links["Try another model"]).context["form"]["field_keys"].value() == ["sex"]
    assert "Change the schema" in client.get(links["Change the definition"]).text
    form = client.get(links["Check all its values"]).context["form"]
    assert (form["keys"].value(), form["size"].value()) == (["sex"], 5)
    sign_in(client, study, "analyst")
    assert advice() == {}

    adopt(actor=SYSTEM, source=factories.run(study, fields=["sex"]))
    assert advice() is None
    assert next_step(client, study).action == "Certify again"


def abandoned(run):
    """A round that rejected one value, and then a finished one of another field."""
    round_ = certifying(run, "sex")
    case = first_case(round_).identifier
    factories.close(factories.review_all(round_, disagree={(case, "sex")}))
    finish(certifying(run, "ecog_status"))
    return round_, case


@pytest.mark.django_db(transaction=True)
def test_a_rejected_value_of_an_earlier_round_is_led_to_until_it_has_left_the_dataset(run, client):
    study, (round_, case) = run.study, abandoned(run)
    step = next_step(client, study)
    assert step.url == url("results", study, round_.pk)
    assert f"still has 1 value that the panel of “{round_}” disputed" in step.summary
    assert (step.action, "Settle its disputes" in step.summary) == ("Finish the round", True)
    settle(actor=SYSTEM, item=item(round_, case, "sex"), answer="Not inferred", revision=0)
    step = next_step(client, study)
    assert (step.action, "Settle" in step.summary) == ("Freeze the reference", False)
    button = BeautifulSoup(client.get(step.url).text, "html.parser").select_one(".next button")
    assert button.text == step.action
    exclude(actor=SYSTEM, item=item(round_, case, "sex"), reason="Unclear.", revision=1)
    assert next_step(client, study) != step
    settle(actor=SYSTEM, item=item(round_, case, "sex"), answer="Not inferred", revision=2)
    assert next_step(client, study) == step
    freeze_reference(actor=SYSTEM, round_=round_)
    assert next_step(client, study).action == "Check the riskiest"
    assert sources_in_words(Dataset.current(study)).count("the references “") == 1


@pytest.mark.parametrize("change", ["edit", "run", "report"])
def test_a_dispute_that_is_not_of_the_datasets_value_is_left_alone(run, change):
    study, (round_, case) = run.study, abandoned(run)
    assert disputed_in(Dataset.current(study)) == {round_: 1}
    if change == "edit":
        edit(study, "sex", "Not inferred", case)
    elif change == "run":
        adopt(actor=SYSTEM, source=factories.values(study, {case: {"sex": "Not inferred"}}))
    else:
        factories.reports(study, case, pathology=f"{factories.PATHOLOGY} Signed.")
        read_again(actor=SYSTEM, study=study)
        factories.work()
    assert not disputed_in(Dataset.current(study))


def test_what_a_practice_round_rejected_is_not_in_dispute(run):
    round_ = factories.open_round(run, size=1, is_practice=True)
    factories.close(factories.review_all(round_, disagree={(first_case(round_).identifier, "sex")}))
    assert not disputed_in(Dataset.current(run.study))
