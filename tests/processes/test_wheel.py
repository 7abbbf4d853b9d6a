"""The wheel, installed away from the checkout, does the whole job."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest

from tests import factories, needs
from tests.installation import Installation
from tests.stand_in import StandIn


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "-w", "-o", folder, needs.ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def program(wheel, tmp_path_factory):
    venv = tmp_path_factory.mktemp("elsewhere")
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    pins = needs.ROOT / "constraints.txt"
    subprocess.run(
        [venv / "bin/pip", "install", "-q", "--no-compile", "-c", pins, wheel], check=True
    )
    return venv / "bin/chartquorum"


def test_the_wheel_holds_three_packages(wheel):
    tops = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if "dist-info" not in top} == {
        "analytics",
        "extraction",
        "reviewapp",
    }


def test_the_commands_go_from_reports_to_a_corrected_dataset(program, tmp_path):
    site = Installation(tmp_path, program=program)
    (tmp_path / "reports").mkdir()
    for case in ("001", "002"):
        (tmp_path / "reports" / f"{case}_pathology.txt").write_text(factories.PATHOLOGY)
    site.table("import_reports", "s", "reports")
    site.table("extract", "s", "--run", "r", "--model", "patterns", "--fields", "pathological_tnm")
    values = site.table("export", "s", "values", "--run", "r")
    assert [row["value"] for row in values] == ["T2N0", "T2N0"]

    rows = [
        f"{row['case_id']},{row['field']},{row['value']},{reviewer},{verdict}"
        for row, verdicts in zip(values, ["yyn", "yyy"], strict=True)
        for reviewer, verdict in zip("ABC", verdicts, strict=True)
    ]
    (tmp_path / "verdicts.csv").write_text(
        "\n".join(["case_id,field,value,reviewer,verdict", *rows])
    )
    site.table("import_verdicts", "s", "verdicts.csv", "--round", "forms")
    assert site.table("analyze", "s", "accuracy", "--round", "forms")[0]["accuracy"] == "1.0"
    assert site.table("analyze", "s", "agreement", "--round", "forms")[0]["items"] == "2"
    site.table("export", "s", "reference", "--round", "forms", "--case-ids", "--zip", "forms.zip")
    site.table("import_reference", "elsewhere", "forms.zip")
    reference = site.table("export", "elsewhere", "reference", "--reference", "forms", "--case-ids")
    assert [(row["case_id"], row["value"], row["agree"]) for row in reference] == [
        ("001", "T2N0", "2"),
        ("002", "T2N0", "3"),
    ]
    site.table("analyze", "s", "report", "--out", "out")
    assert "Figure 1." in (tmp_path / "out" / "study-report.html").read_text()

    (tmp_path / "edits.csv").write_text(
        "case_id,field,value,reason\n002,pathological_tnm,T3N0,Addendum"
    )
    site.table("import_edits", "s", "edits.csv")
    site.table("dataset", "s", "freeze")
    frozen = site.table("export", "s", "dataset", "--version", 1)
    assert [(row["value"], row["source"]) for row in frozen if row["value"]] == [
        ("T2N0", "reviewed"),
        ("T3N0", "edited"),
    ]


def test_the_demo_keeps_to_its_own_data_and_serve_starts_empty(program, tmp_path):
    with (
        StandIn() as ollama,
        Installation(tmp_path, program=program, OLLAMA_HOST=ollama.host) as site,
    ):
        (tmp_path / "left.csv").write_text("case_id,text\n1,A man.\n")
        visitor = Installation(tmp_path, CHARTQUORUM_DATA=str(tmp_path / "data" / "example"))
        visitor.table("import_reports", "Left by a visitor", "left.csv")

        url, greeting = site.serve("demo", "--cases", 8, "--reset")
        with httpx.Client(base_url=url, trust_env=False, follow_redirects=True) as client:
            page = client.get("/")
            assets = re.findall(r'"(/static/[^"]+)"', page.text)
            assert len(assets) > 3
            assert {client.get(each).status_code for each in assets} == {200}
            form = {
                "username": "coordinator",
                "password": re.search(r"coordinator +(\w+)", greeting)[1],
                "csrfmiddlewaretoken": client.cookies["csrftoken"],
            }
            assert "Synthetic" in client.post(page.url, data=form).text
            assert "AC1" in client.get("/studies/1/rounds/1/results/").text
            assert ollama.model in client.get("/studies/1/runs/new/").text
        assert re.search(r"administrator +\w{16} ", greeting)

        files = Path(re.search(r"are in (.+)", greeting)[1])
        assert sorted(each.name for each in files.iterdir()) == ["outcomes.csv", "reports.csv"]

        url, greeting = site.serve()
        assert f"{url}/setup/?code=" in greeting
        assert "first administrator" in httpx.get(f"{url}/setup/", trust_env=False).text
