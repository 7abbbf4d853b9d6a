"""The overview's next step and what it calls out of date, and the navigation by stages."""

import pytest
from bs4 import BeautifulSoup
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.again import compute_again
from reviewapp.checking.sharing import share_checks
from reviewapp.datasets.adopting import adopt
from reviewapp.datasets.changes import read_again
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.adjudication import settle
from reviewapp.references.operations import freeze_reference
from reviewapp.reviews.models import Method
from reviewapp.reviews.sampling import Sampling
from reviewapp.runs.operations import pause_run, resume_run
from tests import factories
from tests.datasets import edit
from tests.reviewapp.analyses import studies
from tests.reviewapp.reviews.panels import item, small_round

pytestmark = pytest.mark.django_db
HTMX = {"HX-Request": "true"}


def url(name, study, *ids):
    return reverse(name, args=[study.pk, *ids])


def sign_in(client, study, *roles):
    client.force_login(user := factories.member(study, *roles))
    return user


def next_action(client, study):
    page = client.get(url("study", study), headers=HTMX)
    for step in page.context["steps"]:
        assert not step.url or client.get(step.url).status_code == 200, step
    return page.context["next_step"] and page.context["next_step"].action


def counted_overview(client, study):
    """As it is once its counts are in."""
    return client.get(url("study", study), headers=HTMX).context


def concerns(client, study):
    found = counted_overview(client, study)["standing"].concerns
    for concern in found:
        assert client.get(concern.url).status_code == 200, concern
    return " ".join(concern.words for concern in found)


def links(response, navigation):
    found = BeautifulSoup(response.text, "html.parser").select(f"nav.{navigation} a")
    return [f"[{link.text}]" if link.get("aria-current") else link.text for link in found]


def test_the_overview_leads_from_an_empty_study_to_an_exported_dataset(client):
    def action():
        return client.get(url("study", study)).context["next_step"].action

    study = factories.study(cases=0)
    coordinator = sign_in(client, study, "coordinator")
    assert next_action(client, study) == "Upload reports"
    factories.reports(study, "C1", pathology=factories.PATHOLOGY)
    assert action() == "Start a run"
    run = factories.run(study, fields=["sex"], finish=False)
    assert action() == "Watch the run"
    pause_run(actor=SYSTEM, run=run)
    assert action() == "See the run"
    resume_run(actor=SYSTEM, run=run)
    factories.work()
    assert action() == "Add people"
    panel = [factories.member(study, "reviewer") for _ in range(3)]
    factories.close(factories.open_round(run, panel))
    assert action() == "Start certifying"

    round_ = factories.open_round(run, panel[:1])
    assert action() == "Follow the round"
    factories.review(round_, panel[0], disagree={("C1", "sex")})
    assert action() == "Close the round"
    factories.close(round_)
    assert action() == "Finish the round"
    settle(actor=SYSTEM, item=item(round_, "C1", "sex"), answer="male", revision=0)
    freeze_reference(actor=SYSTEM, round_=round_)

    step = client.get(url("study", study)).context["next_step"]
    assert client.get(step.url).context["form"]["method"].value() == Method.CERTIFYING
    certifying = factories.open_round(
        run, panel, sampling=Sampling(method=Method.CERTIFYING, size=0, threshold=0.9, seed=1)
    )
    assert client.get(url("study", study)).context["next_step"].title == "Certify the fields"
    factories.review_all(certifying)
    factories.close(certifying)
    assert action() == "See the certificates"
    freeze_reference(actor=SYSTEM, round_=certifying)
    assert action() == "Check the riskiest"

    freeze_dataset(actor=coordinator, study=study)
    assert action() == "Export version 1"
    client.get(url("export_dataset", study))
    assert action() == "Export version 1"
    client.get(url("export_version", study, 1))
    assert next_action(client, study) == "Analyse survival"
    edit(study, "sex", "female")
    assert action() == "Freeze a version"
    freeze_dataset(actor=coordinator, study=study)
    assert action() == "Export version 2"


def test_checks_that_wait_are_followed_and_the_report_is_the_last_step_of_each_version(client):
    def write_up():
        results = client.get(url("study_report", study)).context["results"]
        factories.work()
        client.post(url("study_report", study), {"analysis": results[0].analysis.pk})

    def export_a_version():
        version = freeze_dataset(actor=SYSTEM, study=study).version
        client.get(url("export_version", study, version.number))

    round_ = small_round(cases=2, panel=1, size=1)
    study, (reviewer,) = round_.study, factories.panel(round_)
    factories.review(round_, reviewer)
    freeze_reference(actor=SYSTEM, round_=factories.close(round_))
    coordinator = sign_in(client, study, "coordinator")
    share_checks(actor=SYSTEM, study=study, people=[coordinator], size=1, fields=[])
    assert "Follow the checks" in client.get(url("study", study), headers=HTMX).text

    export_a_version()
    write_up()
    assert next_action(client, study) is None

    edit(study, "sex", "female", "C2")
    export_a_version()
    step = counted_overview(client, study)["next_step"]
    assert (step.title, "before version 2 was frozen" in step.summary) == ("Write it up", True)
    write_up()
    assert counted_overview(client, study)["next_step"] is None

    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C2"))
    write_up()
    overview = counted_overview(client, study)
    assert (overview["next_step"].title, overview["steps"][-1].done) == (
        "Freeze the dataset",
        False,
    )
    export_a_version()
    assert counted_overview(client, study)["next_step"].title == "Write it up"


def test_no_step_is_offered_until_it_is_known_and_then_only_one_stands_out(client):
    def offered(selector, **asked):
        page = BeautifulSoup(client.get(url("study", study), **asked).text, "html.parser")
        return [link.text for link in page.select(selector)]

    study = factories.study(cases=0)
    coordinator = sign_in(client, study, "coordinator")
    assert offered(".primary") == ["Upload reports"]
    factories.reports(study, "C1", pathology=factories.PATHOLOGY)
    factories.run(study, fields=["sex"])
    share_checks(actor=SYSTEM, study=study, people=[coordinator], size=1, fields=[])
    factories.reports(study, "C2", pathology=factories.PATHOLOGY)

    assert offered(".next a") == ["Open your checks"]
    assert offered(".primary, #course a, #course [aria-current]") == []
    assert offered("#next[hx-swap-oob] .primary", headers=HTMX) == ["See what needs another look"]
    assert "See the cases" in offered("#course[hx-swap-oob] a", headers=HTMX)


def test_a_panel_that_is_too_small_to_certify_is_offered_a_sample(client):
    study = factories.run(factories.study(cases=1), fields=["sex"]).study
    sign_in(client, study, "coordinator", "reviewer")
    assert next_action(client, study) == "Add people"
    assert "Draw a sample" in client.get(url("study", study), headers=HTMX).text


def test_an_analyst_is_offered_only_what_they_can_open(client):
    study = factories.study(cases=1)
    sign_in(client, study, "analyst")
    assert next_action(client, study) == "Start a run"
    assert "A coordinator does this." in client.get(url("study", study), headers=HTMX).text


@pytest.mark.django_db(transaction=True)
def test_what_is_out_of_date_comes_and_goes_with_its_cause(client):
    study = factories.study(cases=2)
    factories.run(study, fields=["sex"])
    freeze_dataset(actor=SYSTEM, study=study)
    sign_in(client, study, "coordinator")
    assert concerns(client, study) == ""

    factories.reports(study, "C1", pathology="A man with a tumour.")
    assert "1 case with changed reports" in concerns(client, study)
    read_again(actor=SYSTEM, study=study)
    assert concerns(client, study) == ""
    factories.work()
    assert "since version 1 was frozen" in concerns(client, study)
    freeze_dataset(actor=SYSTEM, study=study)
    edit(study, "sex", "male", "C2")
    freeze_dataset(actor=SYSTEM, study=study)
    assert concerns(client, study) == ""

    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C2"))
    assert "was withdrawn" in concerns(client, study)


@pytest.mark.django_db(transaction=True)
def test_a_corrected_report_leads_back_through_reading_and_freezing(client):
    def action():
        return counted_overview(client, study)["next_step"].action

    study = factories.study(cases=2)
    run, reviewer = factories.run(study, fields=["sex"]), factories.member(study, "reviewer")
    round_ = factories.open_round(run, [reviewer], sampling=Sampling(size=1, seed=1))
    factories.review(round_, reviewer)
    freeze_reference(actor=SYSTEM, round_=factories.close(round_))
    freeze_dataset(actor=SYSTEM, study=study)
    sign_in(client, study, "coordinator")
    client.get(url("export_version", study, 1))
    assert action() == "Analyse survival"
    assert counted_overview(client, study)["instead"].title == "Write it up"

    unreviewed = study.cases.exclude(pk__in=round_.cases.values("run_case__case")).get()
    factories.reports(study, unreviewed.identifier, pathology=f"{factories.PATHOLOGY} Signed.")
    assert action() == "See what needs another look"
    assert "Next: bring the values" in client.get(url("study", study), headers=HTMX).text
    read_again(actor=SYSTEM, study=study)
    factories.work()
    assert action() == "Freeze a version"
    assert not freeze_dataset(actor=SYSTEM, study=study).is_new
    assert action() == "Analyse survival"


@pytest.mark.django_db(transaction=True)
def test_saving_an_edit_as_it_is_does_not_leave_the_version_out_of_date(client):
    study = factories.study(cases=1)
    factories.run(study, fields=["sex"])
    edit(study, "sex", "female")
    freeze_dataset(actor=SYSTEM, study=study)
    factories.reports(study, "C1", pathology="A woman with a tumour.")
    read_again(actor=SYSTEM, study=study)
    factories.work()
    edit(study, "sex", "female")
    sign_in(client, study, "coordinator")
    assert "since version 1 was frozen" in concerns(client, study)

    assert not freeze_dataset(actor=SYSTEM, study=study).is_new
    assert concerns(client, study) == ""
    assert "Version 1 was frozen on" in client.get(url("study", study)).text
    edit(study, "sex", "male")
    assert "since version 1 was frozen" in concerns(client, study)


def test_a_round_in_which_no_value_had_two_verdicts_leads_back_to_certifying(client):
    study = factories.study(cases=3)
    sampling = Sampling(method=Method.CERTIFYING, size=0, threshold=0.6, seed=1)
    panel = [factories.member(study, "reviewer") for _ in range(3)]
    round_ = factories.open_round(factories.run(study, fields=["sex"]), panel, sampling=sampling)
    assert factories.review(round_, panel[0])
    factories.close(round_)
    sign_in(client, study, "coordinator")
    assert next_action(client, study) == "Start certifying"


def test_a_round_that_was_closed_before_it_decided_anything_leads_back_to_certifying(client):
    study = factories.study(cases=6)
    sampling = Sampling(method=Method.CERTIFYING, size=0, threshold=0.9, seed=1)
    panel = [factories.member(study, "reviewer") for _ in range(3)]
    round_ = factories.open_round(factories.run(study, fields=["sex"]), panel, sampling=sampling)
    for reviewer in panel:
        factories.review(round_, reviewer)
    factories.close(round_)
    sign_in(client, study, "coordinator")
    step = counted_overview(client, study)["next_step"]
    assert step.action == "Certify again"
    assert step.summary == "Certified: 0 of the 1 field tried. Undecided: Sex."
    assert concerns(client, study) == ""


@pytest.mark.django_db(transaction=True)
def test_the_overview_counts_the_certificates_and_says_when_the_run_has_left_them(client):
    def certifying():
        steps = counted_overview(client, study)["steps"]
        return [step for step in steps if "certif" in step.title.lower()][-1]

    study = factories.study(cases=3)
    sampling = Sampling(method=Method.CERTIFYING, size=0, threshold=0.6, seed=1)
    panel = [factories.member(study, "reviewer") for _ in range(3)]
    run = factories.run(study, fields=["sex"])
    sign_in(client, study, "coordinator")
    first = counted_overview(client, study)["next_step"]
    assert (first.title, first.is_optional) == ("Certify the fields", False)
    assert client.get(first.url).context["form"]["method"].value() == Method.CERTIFYING
    round_ = factories.open_round(run, panel, sampling=sampling)
    assert certifying().action == "Follow the round"
    factories.review_all(round_)
    assert certifying().action == "Close the round"
    factories.close(round_)
    assert certifying().done
    assert certifying().summary == "Certified: 1 of the 1 field tried, at 60%."
    assert next_action(client, study) == "Freeze the reference"
    freeze_reference(actor=SYSTEM, round_=round_)
    assert next_action(client, study) == "Check the riskiest"

    factories.reports(study, "C4", pathology="A man with a tumour.")
    assert "at 60%, in 3 of the 4 cases" in certifying().summary
    factories.reports(study, "C1", pathology="A man with a tumour.")
    assert (certifying().done, certifying().action) == (False, "Certify again")
    assert "The certificate of Sex is out of date." in concerns(client, study)

    adopt(actor=SYSTEM, source=(second := factories.run(study, fields=["sex"])))
    assert "not the one adopted" in certifying().summary
    form = client.get(certifying().url).context["form"]
    assert (form["run"].value(), form["threshold"].value()) == (second.pk, 60)


@pytest.mark.django_db(transaction=True)
def test_invariant_13_the_overview_counts_the_results_that_are_out_of_date(client, few_imputations):
    study = studies.study()
    model = studies.model(study)
    sign_in(client, study, "analyst")
    assert "result" not in concerns(client, study)
    adopt(actor=SYSTEM, source=factories.values(study, studies.values(5), name="Second"))
    assert "1 result used something that has since changed" in concerns(client, study)
    compute_again(actor=SYSTEM, analysis=model)
    assert "result" not in concerns(client, study)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("roles", [["reviewer"], ["reviewer", "coordinator"]])
def test_invariant_4_the_panel_is_not_given_what_was_kept_for_others(client, roles):
    study = factories.study(cases=1)
    run, member = factories.run(study, fields=["sex"]), factories.member(study, *roles)
    factories.open_round(run, [member])
    sign_in(client, study, "coordinator")
    assert "Cases" in client.get(url("study", study), headers=HTMX).text
    client.force_login(member)
    assert not client.get(url("study", study), headers=HTMX).text.strip()


def test_the_navigation_shows_the_stages_and_the_pages_of_the_current_one(client):
    study = factories.study(cases=1)
    sign_in(client, study, "coordinator")
    for page in ("dataset_edits", "import_edits"):
        response = client.get(url(page, study))
        stages = ["Overview", "Prepare", "Extract", "Review", "[Dataset]", "Analyse", "People"]
        assert links(response, "stages") == stages
        assert links(response, "tabs") == ["Values", "Checking", "[Edits]", "Versions and export"]

    sign_in(client, study, "reviewer")
    response = client.get(url("schema", study))
    assert links(response, "stages") == ["Overview", "[Schema]", "Dataset"]
    assert links(response, "tabs") == []


def test_a_refusal_within_a_study_leads_back_to_it(client):
    study, other = factories.study(cases=0), factories.study(cases=0, name="Secret study")
    sign_in(client, study, "reviewer")
    for address, status in ((url("runs", study), 403), (url("schema_version", study, 9), 404)):
        response = client.get(address)
        assert (response.status_code, "Back to the study" in response.text) == (status, True)
    response = client.get(url("runs", other))
    assert response.status_code == 404
    assert "Go to your studies" in response.text
    assert "Secret study" not in response.text
