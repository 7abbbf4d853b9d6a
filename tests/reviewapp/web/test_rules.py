import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from extraction.schema import built_in_source
from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.cohort_requests import describe_cohort
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.sources import Sources
from reviewapp.runs.rules import reapply_rules
from reviewapp.studies.schemas import file_terms
from tests import factories
from tests.small_schema import SMALL, histories, imported_run

pytestmark = pytest.mark.django_db
PAGES = ["run_rules", "run_flags", "run_terms", "run_rule_changes"]


@pytest.fixture
def study(client):
    made = factories.study(cases=2, schema_source=SMALL)
    client.force_login(factories.member(made, "coordinator"))
    return made


@pytest.fixture
def run(study):
    cases = histories("COPD; hairy cell", "hairy cell; <b>alopecia</b>")
    cases["C1"] |= {"site": "tonsil", "p16": "positive", "hpv": "Not inferred"}
    return imported_run(study, cases)


def url(name, run):
    return reverse(name, args=[run.study_id, run.pk])


def filing(*rows):
    data = {"form-TOTAL_FORMS": len(rows), "form-INITIAL_FORMS": len(rows)}
    for number, (term, place) in enumerate(rows):
        data |= {f"form-{number}-term": term, f"form-{number}-place": place}
    return data


def test_corrections_are_counted_listed_and_filtered(client, run):
    page = client.get(url("run_rules", run))
    counts = [(each["name"], each["field"].key, each["count"]) for each in page.context["counts"]]
    assert counts == [("Charlson", "score", 2), ("HPV", "hpv", 1)]
    page = client.get(url("run_rules", run), {"by": "hpv", "field": "hpv"})
    ((correction, _),) = page.context["rows"]
    assert correction.reason in page.text
    assert (
        reverse("run_case", args=[run.study_id, run.pk, correction.value.run_case_id]) in page.text
    )


def test_flags_are_listed_by_source_as_text(client, run):
    page = client.get(url("run_flags", run))
    assert [(each["by"], each["count"]) for each in page.context["counts"]] == [("charlson", 2)]
    assert "alopecia" in page.text
    assert "<b>" not in page.text


def test_a_term_is_filed_and_then_applied(client, run):
    rows = filing(("hairy cell", "blood"), ("alopecia", ""))
    page = client.post(url("run_terms", run), rows, follow=True)
    assert "Published version 2" in page.text
    assert "out of date" in page.text
    assert page.context["unknown"] == 1
    page = client.post(url("apply_rules", run), follow=True)
    assert "2 values changed" in page.text
    assert "out of date" not in page.text
    page = client.post(url("apply_rules", run), {"as_published": "on"}, follow=True)
    assert page.context["run"].rules.as_published


def test_a_refused_filing_keeps_the_other_choices(client, run):
    page = client.post(url("run_terms", run), filing(("hairy cell", "blood"), ("no", "lung")))
    assert "does not name a condition" in page.text
    assert 'value="blood" selected' in page.text
    assert run.study.schema_version.number == 1


def test_an_analyst_reads_but_cannot_file_or_apply(client, run):
    client.force_login(factories.member(run.study, "analyst"))
    page = client.get(url("run_terms", run))
    assert "hairy cell" in page.text
    assert "Apply the current rules" not in page.text
    assert client.post(url("run_terms", run), filing(("hairy cell", "blood"))).status_code == 403
    assert client.post(url("apply_rules", run)).status_code == 403


def test_invariant_4_the_rules_pages_are_shut_to_a_panel(client, run):
    both = factories.member(run.study, "coordinator", "reviewer")
    factories.open_round(run, [both, *(factories.member(run.study, "reviewer") for _ in "ab")])
    client.force_login(both)
    assert {client.get(url(name, run)).status_code for name in PAGES} == {403}
    assert client.post(url("apply_rules", run)).status_code == 403


def test_queries_do_not_grow_with_the_cases(client, study):
    runs = [
        imported_run(study, histories(*["hairy cell; alopecia"] * cases), f"Run of {cases}")
        for cases in (2, 70)
    ]
    file_terms(actor=SYSTEM, study=study, filings={"hairy cell": "blood"})

    def queries(name, run):
        with CaptureQueriesContext(connection) as made:
            assert client.get(url(name, run)).status_code == 200
        return len(made)

    for run in runs:
        reapply_rules(actor=SYSTEM, run=run)
    few, many = ([queries(name, run) for name in PAGES] for run in runs)
    assert few == many


@pytest.mark.parametrize(("schema", "has_rules"), [("head_and_neck", True), ("mobility", False)])
def test_only_a_schema_that_has_rules_is_said_to_correct_by_them(client, schema, has_rules):
    study = factories.study(cases=2, schema_source=built_in_source(schema))
    factories.run(study)
    client.force_login(factories.member(study, "coordinator"))
    cohort = Cohort(SYSTEM, Sources.current(study))
    analysis = describe_cohort(actor=SYSTEM, cohort=cohort, variables=cohort.main_columns)
    factories.work()
    download = client.post(reverse("study_report", args=[study.pk]), {"analysis": analysis.pk})
    report = download.getvalue().decode()
    assert "Values were parsed" in report
    assert ("corrected by the schema" in report) == has_rules
