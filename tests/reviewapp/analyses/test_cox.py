import csv
import io
import subprocess
import zipfile

import docx
import numpy as np
import pytest
from django.core.management import CommandError

from benchmarks.bootstrap import simulate
from reviewapp.audit.models import Subject
from tests import factories, needs
from tests.commands import command
from tests.reviewapp.analyses.studies import address

pytestmark = pytest.mark.django_db
MODEL = ["cox", "--endpoint", "OS", "--variables", "age,perineural_invasion"]


@pytest.fixture
def study():
    """Of 200 cases, 50 lack their PNI, 4 have it only suspected, and few have a smoking history."""
    cases, study = simulate(200, hazard=0.02).rename_axis("id"), factories.study(cases=0)
    cases["ward"] = np.where(cases["t34"], "=east", "NA\"); stop('west")
    factories.outcomes(study, cases[["months", "event", "age", "ward"]].to_csv())
    pni = np.where(cases["hpv"], "absent", "present").astype(object)
    pni[:50], pni[50:54] = "Not inferred", "suspected"
    smoking = ["never", "current"] * 15 + ["Not inferred"] * 170
    values = zip(cases.index, pni, smoking, strict=True)
    factories.values(
        study, {str(at): {"perineural_invasion": a, "smoking_history": b} for at, a, b in values}
    )
    return study


def test_gaps_are_imputed_and_complete_cases_stand_beside_them(study):
    rows, _ = command("analyze", study, *MODEL, "--strata", "ward")
    assert list(rows[0]) == ["method", "term", "n", "events", "hr", "low", "high"]
    pni = "perineural_invasion: Present vs Absent"
    assert [(row["method"], row["term"], row["n"]) for row in rows] == [
        ("imputed", "age", "196"),
        ("imputed", pni, "196"),
        ("complete_cases", "age", "146"),
        ("complete_cases", pni, "146"),
    ]
    analysis = study.analyses.get()
    assert analysis.table("flow").rows[-1][1:] == [
        "No usable Perineural invasion",
        4,
        196,
        "Suspected: 4",
    ]
    assert analysis.table("missing").rows == [
        ["OS", "Perineural invasion", 50, 196, "Not inferred: 50"]
    ]
    assert "stratified by ward was fitted to 196 cases" in analysis.methods[-1]
    assert "imputed 40 times" in analysis.methods[-1]

    alone, _ = command("analyze", study, *MODEL, "--strata", "ward", "--complete-cases")
    assert alone == rows[2:]
    assert "imputed" not in study.analyses.first().methods[-1]


def test_a_sparse_variable_has_a_reason_in_place_of_its_ratio(study):
    rows, said = command("analyze", study, "cox", "--variables", "smoking_history")
    assert [(row["method"], bool(row["hr"])) for row in rows] == [
        ("imputed", False),
        ("complete_cases", True),
    ]
    assert "Smoking is too sparse: 30 of 200 cases have a value" in said


def test_strata_must_be_groups_that_are_not_in_the_model(study):
    for strata, words in [("age", "age is a number"), ("perineural_invasion", "not both")]:
        with pytest.raises(CommandError, match=words):
            command(
                "analyze", study, "cox", "--variables", "perineural_invasion", "--strata", strata
            )


def test_a_sparse_variable_is_not_ticked_and_a_well_filled_one_stands_in(client, study):
    client.force_login(factories.member(study, "coordinator"))
    page = client.get(address("survival", study))
    assert page.context["form"].initial["variables"] == ["column:age", "perineural_invasion"]
    assert "Too sparse: 30 of 200 cases have a value, and imputing the rest needs 25%." in page.text
    assert "146 of 196" in page.text
    assert "Models leave out the 4 with Suspected." in page.text
    form = {"do": "cox", "endpoints": "OS", "variables": "column:age", "seed": 0}
    client.post(address("survival", study), form | {"strata": "column:ward"})
    assert study.analyses.get().request.strata == ("column:ward",)


def in_r(folder, table):
    """The rows of a table that model.R leaves."""
    code = f'invisible(capture.output(source("model.R"))); write.csv({table}, row.names = FALSE)'
    ran = subprocess.run(
        [needs.program("Rscript"), "-e", code], cwd=folder, capture_output=True, text=True
    )
    assert not ran.returncode, ran.stderr
    return list(csv.DictReader(io.StringIO(ran.stdout)))


def numbers(rows, *columns):
    return [float(row[column]) for row in rows for column in columns]


@pytest.mark.usefixtures("few_imputations")
def test_r_fits_the_same_model_to_the_downloaded_rows(client, study, tmp_path):
    ours, _ = command("analyze", study, *MODEL, "--strata", "ward")
    client.force_login(factories.member(study, "coordinator"))
    download = client.get(address("analysis_model", study, study.analyses.get().pk))
    zipfile.ZipFile(io.BytesIO(download.getvalue())).extractall(tmp_path)
    assert (
        Subject.objects.filter(event__action="analysis.export").values("case_id").distinct().count()
        == 196
    )
    theirs = in_r(tmp_path, "ratios")
    assert [row["method"] for row in theirs] == [row["method"] for row in ours]
    columns = ("n", "events", "hr", "low", "high")
    assert numbers(theirs, *columns) == pytest.approx(numbers(ours, *columns), rel=1e-5)


@pytest.mark.usefixtures("without_figures", "few_imputations")
@pytest.mark.parametrize("method", [[], ["--as-published"]])
def test_r_gives_the_same_test_of_added_value(study, tmp_path, method):
    models = ["--base", "age,ward", "--added", "perineural_invasion"]
    ours, _ = command("analyze", study, "survival", *models, *method, "--out", tmp_path)
    if not method:
        ours += study.analyses.get().table("complete-cases").records
        assert numbers(ours, "n") == [196, 146]
        assert "pooled by Meng and Rubin's D3" in study.analyses.get().methods[-1]
    (folder,) = tmp_path.glob("survival-model*")
    expected = numbers(ours, "lrt_chi2", "lrt_p")
    assert numbers(in_r(folder, "tests"), "chi2", "p") == pytest.approx(expected, rel=1e-4)


def test_a_table_goes_to_word_as_shown_and_says_when_it_is_out_of_date(client, study):
    rows, _ = command("analyze", study, "cox", "--variables", "ward")
    factories.outcomes(study, "id,os_months,os_event\n0,5,1")
    client.force_login(factories.member(study, "coordinator"))
    where = address("analysis_table", study, study.analyses.get().pk, "hazard-ratios", "docx")
    document = docx.Document(io.BytesIO(client.get(where).getvalue()))
    heading, line = ([cell.text for cell in row.cells] for row in document.tables[0].rows)
    assert heading == ["Variable", "Events", "All cases (200)", "p"]
    assert line[0] == "ward: =east vs NA\"); stop('west"
    assert line[2] == "{:.2f} ({:.2f} to {:.2f})".format(*numbers(rows[:1], "hr", "low", "high"))
    *_, ratio, p = document.tables[0].columns
    assert ratio.width > 2 * p.width
    texts = [paragraph.text for paragraph in document.paragraphs]
    assert "Out of date. Newer outcomes have been imported." in texts
