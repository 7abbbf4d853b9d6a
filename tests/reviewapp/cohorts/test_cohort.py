import io

import openpyxl
import pytest
from django.core.cache import caches
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.editions import mixed_editions
from reviewapp.cohorts.filters import Condition, store_filter
from reviewapp.cohorts.sources import Sources
from reviewapp.privacy.erasure import erase_case
from reviewapp.runs.operations import add_new_cases
from tests import factories, references
from tests.commands import command
from tests.reviewapp.reviews.panels import agree_with_all, vote

pytestmark = pytest.mark.django_db


def cohort_of(study, *conditions):
    stored = store_filter(actor=SYSTEM, study=study, conditions=conditions) if conditions else None
    return Cohort(SYSTEM, Sources.current(study, filter_=stored))


def levels(study, written, key, field=None):
    factories.values(study, {f"C{at}": {field or key: each} for at, each in enumerate(written)})
    cohort = cohort_of(study)
    return list(map(cohort.columns[key].cell, cohort.cases))


def test_each_value_is_the_best_there_is_and_says_where_it_came_from():
    study = factories.study(cases=2)
    written = {"sex": "female", "charlson_score": "2 [1 point for hypertension, 1 point for COPD]"}
    run = factories.values(
        study, dict.fromkeys(["C1", "C2", "C3"], written | {"clinical_tnm": "T2N0"})
    )
    sampling = factories.Sampling(size=2, seed=1, fields=("sex",))
    round_ = agree_with_all(factories.open_round(run, sampling=sampling))
    vote(round_, "C1", "sex", "male", "male")
    references.frozen(factories.close(round_))
    references.adopted(study, {("C1", "sex"): "female", ("C3", "clinical_tnm"): "N1"})
    first, _, third = command("export", study, "cohort")[0]
    assert (first["sex"], first["sex_source"]) == ("male", "reviewed")
    assert (first["charlson_score"], first["charlson_score_source"]) == ("1", "corrected")
    assert (third["clinical_tnm"], third["clinical_tnm_source"]) == ("T2N1", "raw")
    assert third["clinical_tnm_part_sources"] == "T: raw; N: registry"
    assert (third["sex_source"], third["n_stage_group"]) == ("raw", "N1")


@pytest.mark.parametrize(
    ("key", "field", "written", "expected"),
    [
        (
            "t_stage",
            "clinical_tnm",
            ["Tis", "T1b", "T4aN0", "TX", "N1"],
            ["T0-1", "T0-1", "T4", *["In no group"] * 2],
        ),
        (
            "pack_years",
            None,
            ["0", "20", "20.5", "41", "Not inferred"],
            ["0", "1-20", "21-40", "Over 40", "Not inferred"],
        ),
        (
            "treatment_type",
            "treatment_recommendations",
            [
                "IMRT with cisplatin",
                "Radiotherapy; chemotherapy declined",
                "Resection, no radiation",
            ],
            ["Chemoradiotherapy", "Radiotherapy", "Surgery"],
        ),
    ],
)
def test_the_schema_groups_values(key, field, written, expected):
    assert levels(factories.study(cases=0), written, key, field) == expected


def test_the_default_schema_has_the_papers_twenty_variables_and_codings(schema):
    variables = schema.cohort.variables
    assert len(variables) == 20
    assert variables["charlson_score"].model_levels == ("0-1", "2 or more")
    assert variables["smoking_history"].model_levels == ("Never", "Ever")


def test_a_tables_own_columns_are_typed_and_grouped_as_the_schema_would():
    study = factories.study(cases=0)
    rows = [f"C{n},1,1,{50 + n},T{n % 4 + 1},{'aAb'[n % 3]},{n * 9},{n % 2}" for n in range(9)]
    head = "id,OS days,OS,Age,cT,Arm,Smoking PY,sex"
    factories.outcomes(study, "\n".join([head, *rows, "X,1,1,>90,TX,na,na,"]))
    cohort = cohort_of(study)
    assert cohort.named("age").cell(cohort.cases[-1]) == "Unreadable"
    assert cohort.named("t_stage").counts(cohort.cases) == {
        "T0-1": 3,
        "T2": 2,
        "T3": 2,
        "T4": 2,
        "In no group": 1,
    }
    assert cohort.named("Arm").counts(cohort.cases) == {"a": 6, "b": 3, "No value": 1}
    assert not cohort.named("Smoking PY").levels
    assert cohort.named("pack_years").cell(cohort.cases[3]) == "21-40"
    assert not cohort.named("sex").levels  # nothing says whether 1 is male


def test_a_filter_is_saved_and_its_export_has_just_those_cases_as_text(client):
    study = factories.study(cases=0)
    plans = ["=x", "+ve", "3/12 scan"]
    factories.values(
        study,
        {f"{n:03}": {"sex": "MF"[n < 19], "follow_up_plans": plans[n % 3]} for n in range(30)},
    )
    client.force_login(factories.member(study, "analyst"))
    address = reverse("cohort", args=[study.pk])
    page = client.post(address, {"sex-levels": "Female", "name": "Women"}, follow=True)
    assert "19 of 30 cases" in page.text
    assert len(command("export", study, "cohort", "--filter", "Women")[0]) == 19
    query = {"filter": study.filters.get().pk}
    book = client.get(reverse("export_cohort", args=[study.pk]), query | {"as": "xlsx"}).getvalue()
    _, *rows = openpyxl.load_workbook(io.BytesIO(book)).active.iter_rows()
    assert (len(rows), rows[0][0].value, rows[0][2].value) == (19, "000", "=x")
    assert {cell.data_type for row in rows for cell in row} == {"s"}

    page = client.post(address, {"field": "follow_up_plans", "mentions": "SCAN"}, follow=True)
    assert "10 of 30 cases" in page.text
    assert "SCAN" not in page.redirect_chain[0][0]


def test_a_range_keeps_its_ends_and_no_missing_value():
    study = factories.study(cases=0)
    factories.outcomes(study, "id,OS days,OS,Age\nA,1,1,49\nB,1,1,50\nC,1,1,60\nD,1,1,")
    cohort = cohort_of(study, Condition(on="column:Age", label="Age", low=50, high=60))
    assert [factories.ids(study)[each] for each in cohort.cases] == ["B", "C"]


def test_mixed_editions_are_pointed_out():
    study = factories.study(cases=0)
    factories.reports(study, "A", pathology="pT2 N0 (AJCC 7th edition)")
    assert not list(mixed_editions(cohort_of(study)))
    factories.reports(study, "B", pathology="Stage pT1 N1, AJCC 8")
    (note,) = mixed_editions(cohort_of(study))
    assert "7th in 1, 8th in 1" in note


def test_ids_names_and_dates_are_no_variables_and_odd_scales_get_a_unit_that_suits():
    study = factories.study(cases=0)
    groups = ["1", "2", "3", "3", "4a"] * 3
    rows = [
        f"C{n},{n + 1},1,{7_700_000 + n},Jane {n},2020-01-0{n % 2 + 1},{group},0.00{n % 7}"
        for n, group in enumerate(groups)
    ]
    factories.outcomes(study, "\n".join(["id,OS days,OS,chart,who,seen,Group,ADC", *rows]))
    columns = cohort_of(study).columns
    assert {key: len(each.levels) for key, each in columns.items()} == {
        "column:Group": 4,
        "column:ADC": 0,
    }
    (row,), _ = command("analyze", study, "univariate", "--variables", "ADC")
    assert (row["contrast"], 0.1 < float(row["hr"]) < 10) == ("ADC, per 0.001", True)


def test_a_changed_report_changes_the_pages_cautions(client):
    study = factories.study(cases=0)
    for case in "AB":
        factories.reports(study, case, pathology="pT2 N0 (AJCC 7th edition)")
    client.force_login(factories.member(study, "analyst"))
    address = reverse("cohort", args=[study.pk])
    assert "7th in 1" not in client.get(address).text
    factories.reports(study, "B", pathology="Stage pT1 N1, AJCC 8")
    assert "7th in 1" in client.get(address).text


@pytest.mark.slow
def test_the_page_reads_the_values_once_until_they_change(client):
    study = factories.study(cases=2)
    run = factories.run(study, limit=1)
    client.force_login(factories.member(study, "analyst"))

    def reads_values(**ticked):
        with CaptureQueriesContext(connection) as queries:
            address = reverse("cohort", args=[study.pk])
            client.post(address, ticked, follow=True) if ticked else client.get(address)
        return any('"runs_value"."text"' in each["sql"] for each in queries)

    def sexes():
        cohort = cohort_of(study)
        return list(cohort.columns["sex"].cells_of(cohort.cases))

    assert [reads_values(), reads_values()] == [True, False]
    assert not reads_values(**{"sex-levels": "Female"})
    assert sexes() == ["Female", "No value"]
    add_new_cases(actor=SYSTEM, run=run)
    factories.work()
    assert sexes() == ["Female", "Female"]
    references.adopted(study, {("C1", "sex"): "male"})
    assert sexes() == ["Male", "Female"]
    factories.outcomes(study, "id,OS days,OS,Age\nC1,1,1,49\nC2,1,1,50")
    assert len(cohort_of(study).columns["column:Age"].cells) == 2
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C2"))
    factories.reports(study, "C3", pathology="Another patient.")
    assert len(cohort_of(study).columns["column:Age"].cells) == 1


def test_a_bound_stays_one_through_a_review_and_falls_in_the_band_beyond_it():
    study = factories.study(cases=3)
    written = {"C1": ">40", "C2": "40", "C3": "<1"}
    run = factories.values(study, {case: {"pack_years": each} for case, each in written.items()})

    def exported():
        rows, _ = command("export", study, "cohort")
        return [(row["pack_years"], row["pack_years_group"]) for row in rows]

    assert exported() == [(">40", "Over 40"), ("40", "21-40"), ("<1", "1-20")]
    round_ = agree_with_all(factories.open_round(run))
    vote(round_, "C3", "pack_years", "5", "5")
    references.frozen(factories.close(round_))
    assert exported() == [(">40", "Over 40"), ("40", "21-40"), ("5", "1-20")]


def test_a_cohort_that_is_read_in_batches_is_the_same(monkeypatch):
    study = factories.study(cases=0)
    ages = {f"C{number}": 40 + number % 7 for number in range(9)}
    factories.values(study, {case: {"pack_years": str(age)} for case, age in ages.items()})
    rows = (f"{case},{age},1,{age}" for case, age in ages.items())
    factories.outcomes(study, "\n".join(["id,OS days,OS,Age", *rows]))
    whole, exported = cohort_of(study).columns, command("export", study.name, "cohort")

    caches["kept"].clear()
    monkeypatch.setattr("reviewapp.bulk.MANY_KEYS", 2)
    for module in ("cohorts.reading", "datasets.snapshots"):
        monkeypatch.setattr(f"reviewapp.{module}.CASES_AT_ONCE", 4)
    assert cohort_of(study).columns == whole
    assert command("export", study.name, "cohort") == exported
