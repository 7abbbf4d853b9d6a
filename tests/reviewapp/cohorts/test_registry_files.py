"""Outcomes as registries and spreadsheets write them. The patients are invented."""

import pytest
from django.core.management import CommandError

from reviewapp.errors import Refused
from tests import factories, needs
from tests.commands import command, read_csv
from tests.reviewapp.cohorts.test_outcomes import remarks, stored

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return factories.study(cases=0, name="s")


def survival(study):
    return {case_id: each["OS"] for case_id, each in stored(study).items()}


def test_excels_date_serials_are_dates(study):
    head = "id,Diagnosis date,Last follow-up,Date of death\n"
    factories.outcomes(study, f"{head}A,43831,43861.75,\nB,2020-01-01,43841,43841")
    assert survival(study) == {"A": (30, False), "B": (10, True)}
    assert study.outcome_tables.get().rows.get(case__identifier="B").endpoints["OS"][2] == (
        "2020-01-11"
    )


@pytest.mark.parametrize("dates", ["A,30119,40319,\nB,90119,120119,", "A,21550,21580,"])
def test_other_numbers_are_not_taken_for_serials(study, dates):
    with pytest.raises(Refused, match="not a whole, possible date"):
        factories.outcomes(study, f"id,Diagnosis date,Last follow-up,Date of death\n{dates}")


TWO_TIMES = "id,vital_status,days_to_death,days_to_last_followup\n"


def test_the_dead_have_one_column_of_days_and_the_living_another(study):
    rows = "A,Dead,20,5\nB,Alive,,30\nC,Dead,,7\nD,Alive,9,9\nE,,,4\nF,Dead,9999,\nG,Dead,3,8"
    result = factories.outcomes(study, TWO_TIMES + rows)
    found = survival(study)
    assert (found["A"], found["B"], found["G"]) == ((20, True), (30, False), (3, True))
    assert [each[:2] for each in remarks(result)] == [
        *((case_id, "set_aside") for case_id in "CDEF"),
        ("G", "doubt"),
    ]


def test_without_a_status_a_time_to_death_is_a_death(study):
    factories.outcomes(study, "id,Days to death,Days to last contact\nA,20,\nB,,30")
    assert survival(study) == {"A": (20, True), "B": (30, False)}


def test_a_time_that_only_the_dead_have_does_not_drop_the_living(study, tmp_path):
    (file := tmp_path / "a.csv").write_text(TWO_TIMES + "A,Dead,20,\nB,Alive,,30\nC,Alive,,9")
    arguments = ["import_outcomes", "s", file, "--endpoint", "OS=days_to_death:vital_status"]
    with pytest.raises(CommandError, match="blank for everyone without the event"):
        command(*arguments)
    (tally,), _ = command(*arguments, "--last-seen", "days_to_last_followup")
    assert (tally["kept"], tally["kept_events"]) == ("3", "1")


def test_tcgas_three_header_rows_and_its_words_for_nothing(study):
    lines = [
        "bcr_patient_uuid|bcr_patient_barcode|vital_status|last_contact_days_to|death_days_to|age",
        "bcr_patient_uuid|bcr_patient_barcode|vital_status|days_to_last_followup|days_to_death|yr",
        "CDE_ID:|CDE_ID:2003301|CDE_ID:5|CDE_ID:3008273|CDE_ID:3165475|CDE_ID:2006657",
        "u1|TCGA-XX-0001|Dead|[Not Available]|20|61",
        "u2|TCGA-XX-0002|Alive|30|[Not Applicable]|[Not Evaluated]",
        "u3|TCGA-XX-0003|Alive|40|[Not Applicable]|[Discrepancy]",
    ]
    result = factories.outcomes(study, "\n".join(lines).replace("|", "\t"))
    assert list(survival(study).values()) == [(20, True), (30, False), (40, False)]
    assert remarks(result) == []
    assert [each.get("age") for each in result.outcomes.covariates.values()] == [61, None, None]


def test_the_gdcs_row_for_each_treatment_is_one_patient(study):
    lines = [
        "case_id,case_submitter_id,days_to_death,vital_status,days_to_last_follow_up,sex,therapy",
        "u1,TCGA-XX-0001,20,Dead,'--,male,Radiation",
        "u1,TCGA-XX-0001,20,Dead,'--,male,Drugs",
        "u2,TCGA-XX-0002,'--,Alive,30.0,'--,Drugs",
    ]
    result = factories.outcomes(study, "\n".join(lines))
    assert survival(study) == {"TCGA-XX-0001": (20, True), "TCGA-XX-0002": (30, False)}
    assert result.outcomes.covariates["TCGA-XX-0001"] == {"case_id": "u1", "sex": "male"}
    assert any("therapy differs" in text for *_, text in remarks(result))


@pytest.mark.parametrize(
    "head",
    [
        "PUF_CASE_ID,DX_LASTCONTACT_DEATH_MONTHS,PUF_VITAL_STATUS",
        "Patient ID,Survival months,Vital status recode (study cutoff used)",
        "id,Follow-up (months),Status",
    ],
)
def test_a_registrys_own_headings_give_overall_survival(study, head):
    factories.outcomes(study, f"{head}\nA,12,Dead\nB,24,Alive")
    assert survival(study) == {"A": (365, True), "B": (730, False)}


def test_tcgas_curated_endpoints_need_no_answer():
    file = needs.shared("data/tcga-hnsc/outcomes.csv")
    tallies, said = command("import_outcomes", "s", file, "--unit", "days")
    ones = [sum(row[name] == "1" for row in read_csv(file)) for name in ("OS", "PFI")]
    assert [int(tally["events"]) for tally in tallies] == ones
    assert "“1” means dead" in said
