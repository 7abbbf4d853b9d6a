"""New names are no new rules, and new rules cost only what they change."""

import re
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from extraction.editing.fields import FieldEdit, save_field
from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.outdated import as_result, why_outdated
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.datasets.adopting import adopt, apply_current_rules
from reviewapp.datasets.certificates import certificates_in
from reviewapp.datasets.dataset import Dataset
from reviewapp.reviews.coverage import what_it_is_of
from reviewapp.runs import rules
from reviewapp.runs.models import Correction
from reviewapp.studies.operations import publish_schema
from reviewapp.studies.schemas import file_terms
from reviewapp.web.datasets.sources import behind_the_rules
from tests import factories
from tests.commands import command
from tests.datasets import edit
from tests.errands import held_back
from tests.reviewapp.analyses.studies import described
from tests.reviewapp.datasets.test_certificates import certify
from tests.reviewapp.web.test_waiting import outcome
from tests.small_schema import SMALL, imported_run

pytestmark = pytest.mark.django_db
CASE = {"site": "tonsil", "p16": "positive", "conditions": "COPD"}
CASE |= {"hpv": "Not inferred", "score": "Not inferred"}
CASES = dict.fromkeys(["C1", "C2", "C3"], CASE)
OTHER_SITE = SMALL.replace('surrogate_sites = ["tonsil"]', 'surrogate_sites = ["oral tongue"]')
LOST = "Certificates that would no longer hold: HPV. "


@pytest.fixture
def round_():
    return certify(imported_run(factories.study(cases=3, schema_source=SMALL), CASES))


@pytest.fixture
def study(round_):
    return round_.study


def publish(study, source):
    publish_schema(actor=SYSTEM, study=study, source=source)


def apply(study, source=None):
    if source:
        publish(study, source)
    apply_current_rules(actor=SYSTEM, study=study)


def outdated(study):
    certificates = certificates_in(Dataset.current(study))
    assert len(certificates.certified) + len(certificates.outdated) == len(CASE)
    return [one.label for one in certificates.outdated]


def test_new_names_ask_for_no_rules_and_applying_them_anyway_costs_nothing(study):
    fields = study.schema_version.schema.by_key
    stain = replace(FieldEdit.of(fields["p16"]), key="p16_ihc", label="p16 stain")
    site = FieldEdit.of(fields["site"])
    site = replace(site, options=(site.options[0], replace(site.options[1], value="oropharynx")))
    publish(study, save_field(save_field(SMALL, "p16", stain).source, "site", site).source)
    assert study.schema_version.schema.rules.hpv.surrogate_sites == ("oropharynx",)
    assert behind_the_rules(Dataset.current(study)) == []
    apply(study)
    assert outdated(study) == []


def test_other_rules_cost_the_fields_that_they_change_until_they_are_taken_back(round_, study):
    result = analyze_round(actor=SYSTEM, round_=round_)
    apply(study, OTHER_SITE)
    assert outdated(study) == ["HPV"]
    round_.run.refresh_from_db()
    assert "values of HPV. The certificates of those fields" in [*what_it_is_of(round_)][-1]
    assert "values of HPV" in " ".join(why_outdated(result))
    apply(study, SMALL)
    assert outdated(study) == []
    assert not why_outdated(result)


def test_a_field_that_other_rules_changed_goes_by_its_present_label(study, client):
    edit(study, "hpv", "negative")
    renamed = replace(FieldEdit.of(study.schema_version.schema.by_key["hpv"]), label="Virus")
    apply(study, save_field(OTHER_SITE, "hpv", renamed).source)
    (lost,) = certificates_in(Dataset.current(study)).outdated
    assert lost.reading.endswith("have changed values of Virus.")
    client.force_login(factories.member(study, "coordinator"))
    for page in ("dataset", "dataset_edits"):
        assert "Virus of C1" in client.get(reverse(page, args=[study.pk])).text


def test_a_result_keeps_its_warning_under_other_rules_and_a_new_one_has_none():
    run = imported_run(study := factories.study(cases=3, schema_source=SMALL), CASES)
    certify(run, "hpv", disagree={(case, "hpv") for case in CASES})
    before = described(study, "hpv")
    apply(study, OTHER_SITE)
    assert as_result(before).warnings
    assert not as_result(described(study, "hpv")).warnings


def test_other_rules_that_change_no_value_cost_nothing(study):
    file_terms(actor=SYSTEM, study=study, filings={"hairy cell": "blood"})
    assert (
        "No certificate would be lost" in command("dataset", study, "apply_rules", "--dry-run")[1]
    )
    apply(study)
    assert outdated(study) == []


def test_a_rule_that_is_removed_costs_the_field_that_it_corrected(study):
    publish(study, SMALL[: SMALL.index("[rules.charlson]")])
    assert "hold: Charlson score. " in command("dataset", study, "apply_rules")[1]
    assert outdated(study) == ["Charlson score"]


def test_another_release_costs_the_fields_that_it_computes_otherwise(study, monkeypatch):
    Correction.objects.filter(value__field="score", value__run_case__case__identifier="C2").update(
        text="7"
    )
    monkeypatch.setattr(rules, "RULES_VERSION", rules.RULES_VERSION + 1)
    assert "hold: Charlson score. " in command("dataset", study, "apply_rules")[1]
    assert outdated(study) == ["Charlson score"]


def test_the_command_says_beforehand_what_it_costs(study):
    publish(study, OTHER_SITE)
    assert command("dataset", study, "apply_rules", "--dry-run")[1].startswith(LOST)
    assert outdated(study) == []
    assert command("dataset", study, "apply_rules")[1].startswith(LOST)
    assert outdated(study) == ["HPV"]


def test_the_page_asks_first_and_again_if_the_cost_has_changed(study, client):
    client.force_login(factories.member(study, "coordinator"))
    url = reverse("apply_dataset_rules", args=[study.pk])
    publish(study, OTHER_SITE)
    page = client.post(url)
    assert LOST in page.text
    publish(study, OTHER_SITE.replace("points = 1", "points = 3"))
    page = client.post(url, {"agreed": page.context["stamp"]})
    assert "Nothing was done" in page.text
    assert "hold: HPV, Charlson score. " in page.text
    assert outdated(study) == []
    assert client.post(url, {"agreed": page.context["stamp"]}).status_code == 302
    assert outdated(study) == ["HPV", "Charlson score"]


def test_a_run_asks_first_for_the_published_rule_set(client):
    study = factories.study(cases=3, schema_source=SMALL)
    run = imported_run(study, CASES | {"C3": CASE | {"site": "oral tongue"}})
    certify(run)
    client.force_login(factories.member(study, "coordinator"))
    url = reverse("apply_rules", args=[study.pk, run.pk])
    page = client.post(url, {"as_published": "on"})
    assert LOST in page.text
    assert 'name="as_published"' in page.text
    client.post(url, {"as_published": "on", "agreed": page.context["stamp"]})
    assert outdated(study) == ["HPV"]
    assert client.post(url).status_code == 302
    assert outdated(study) == []


def test_rules_that_join_two_runs_are_said_to_put_a_certificate_at_risk(study):
    other = imported_run(study, {case: {"conditions": "COPD; gout"} for case in CASES}, "Other")
    adopt(actor=SYSTEM, source=other)
    file_terms(actor=SYSTEM, study=study, filings={"gout": "blood"})
    assert "Charlson score" not in outdated(study)
    assert "come from one run: Charlson score." in command("dataset", study, "apply_rules")[1]
    assert "Charlson score" in outdated(study)


def test_invariant_13_other_rules_outdate_only_the_results_that_they_can_reach(study):
    edit(study, "conditions", "gout")
    site, hpv, score = (described(study, key) for key in ("site", "hpv", "score"))
    file_terms(actor=SYSTEM, study=study, filings={"gout": "blood"})
    apply(study)  # which changes the edited case's score, and no stored correction
    assert [bool(why_outdated(one)) for one in (site, hpv, score)] == [False, False, True]
    apply(study, OTHER_SITE)
    assert [bool(why_outdated(one)) for one in (site, hpv, score)] == [False, True, False]


@pytest.mark.django_db(transaction=True)
def test_the_corrections_are_compared_once_and_again_after_other_rules(study):
    apply(study, OTHER_SITE)
    assert outdated(study) == ["HPV"]
    with CaptureQueriesContext(connection) as queries:
        assert outdated(study) == ["HPV"]
    assert not any("runs_correction" in query["sql"] for query in queries)
    apply(study, SMALL)
    assert outdated(study) == []


@pytest.mark.django_db(transaction=True)
def test_a_large_study_asks_first_too(study, client, monkeypatch):
    client.force_login(factories.member(study, "coordinator"))
    url = reverse("apply_dataset_rules", args=[study.pk])
    publish(study, OTHER_SITE)
    with held_back(monkeypatch) as go_on:
        go_on.set()
        page = outcome(client, client.post(url))
        assert LOST in page.text
        assert outdated(study) == []
        outcome(
            client, client.post(url, {"agreed": re.search(r"agreed. value=.(\w+)", page.text)[1]})
        )
    assert outdated(study) == ["HPV"]
