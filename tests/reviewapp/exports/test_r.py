"""The export for R, loaded by R itself."""

import io
import json
import os
import re
import subprocess
import zipfile

import pytest

from reviewapp.access.actors import SYSTEM
from reviewapp.datasets.freezing import freeze_dataset
from tests import factories, needs
from tests.commands import command
from tests.datasets import edit

pytestmark = pytest.mark.django_db
HOSTILE = '"); file.create("ran"); ("`x` \\n é 年 <b>'
SCHEMA = f"""
name = "small"
title = "Small"
[[fields]]
key = "grade"
label = {json.dumps(f"={HOSTILE}")}
type = "choice"
definition = "One line.\\nAnd \\"another\\"."
options = [{{ value = "zero" }}, {{ value = "NA" }}, {{ value = {json.dumps(HOSTILE)} }}]
[[fields]]
key = "size"
label = "Size"
type = "number"
unit = "mm"
definition = "The size."
[[fields]]
key = "size_state"
label = "Note"
type = "text"
definition = "Its key is that of an added column."
[[fields]]
key = "stage"
label = "Stage"
type = "tnm"
mcode = "pathological_tnm"
definition = "The stage."
[[fields]]
key = "function"
label = "Habits"
type = "multiple_choice"
definition = "Its key is a word of R."
options = [{{ value = "tobacco" }}, {{ value = "alcohol" }}]
[[fields]]
key = "seen"
label = "Seen"
type = "date"
definition = "The date."
"""
VALUES = {
    "007": {"size": ">4 cm", "stage": "ypT2 cN1", "function": "alcohol", "seen": "2021-03-10"},
    "1E3": {"size": "12.5", "grade": "zero", "seen": "2021-03", "size_state": f"={HOSTILE}"},
    "=1+1": {"size": "Not inferred", "size_state": "'=kept"},
    "NA": {"size": "big", "grade": HOSTILE},
}
# Each column as JSON. A text goes as its code points, which no locale can alter.
DESCRIBE = """
source(commandArgs(TRUE), chdir = TRUE)
points <- function(x) if (is.na(x)) "null" else sprintf("[%s]", toString(utf8ToInt(x)))
texts <- function(xs) sprintf("[%s]", toString(vapply(as.character(xs), points, "")))
for (name in names(dataset)) {
  x <- dataset[[name]]
  about <- c(name, class(x), attr(x, "label"), attr(x, "units"))
  cat(sprintf("[%s,%s,%s]\n", texts(about), texts(levels(x)), texts(x)))
}
"""


@pytest.fixture
def study():
    made = factories.study(cases=0, name="s", schema_source=SCHEMA)
    factories.values(made, VALUES, f"run {HOSTILE}")
    edit(made, "size", "12.25", "1E3")
    return made


def unpacked(folder, *what):
    command("export", "s", *what, "--format", "r", "--out", folder / "r.zip")
    zipfile.ZipFile(folder / "r.zip").extractall(folder / "export")
    return folder / "export"


def in_r(folder, locale="C.UTF-8"):
    """By column: its class, label and any unit; its levels; and its cells. Then what R said."""
    (folder.parent / "describe.R").write_text(DESCRIBE)
    done = subprocess.run(
        [needs.program("Rscript"), "--vanilla", "describe.R", folder / "load.R"],
        cwd=folder.parent,
        env={"PATH": os.environ["PATH"], "LC_ALL": locale},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr
    columns = {}
    for line in done.stdout.splitlines():
        (name, *about), levels, cells = (
            [text and "".join(map(chr, text)) for text in texts] for texts in json.loads(line)
        )
        columns[name] = about, levels, cells
    return columns, done.stderr


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_r_loads_it_labelled_and_hostile_text_stays_text(study, tmp_path, locale):
    columns, said = in_r(unpacked(tmp_path, "dataset"), locale)
    cells = {name: column[2] for name, column in columns.items()}
    assert cells["case_id"] == list(VALUES)
    assert columns["grade"] == (
        *(["factor", f"={HOSTILE}"], ["zero", "NA", HOSTILE], [None, "zero", None, HOSTILE]),
    )
    assert cells["size_state"] == [None, f"={HOSTILE}", "'=kept", None]
    assert not list(tmp_path.rglob("ran"))

    assert columns["size"] == (["numeric", "Size", "mm"], [], ["40", "12.25", None, None])
    assert cells["size_bound"] == ["more_than", "exact", None, None]
    assert cells["size_state_2"] == ["found", "found", "not_inferred", "unreadable"]
    assert cells["size_source"] == ["raw", "edited", "raw", "raw"]
    assert "only bounds, by size_bound: 1" in said
    stage = ["stage", "stage_t", "stage_n", "stage_m", "stage_in_full"]
    assert [cells[name][0] for name in stage] == ["yT2N1", "T2", "N1", None, "ypT2 cN1"]
    assert [cells[f"function_{habit}"][:2] for habit in ("tobacco", "alcohol")] == [
        *(["FALSE", None], ["TRUE", None])
    ]
    assert (cells["seen"][:2], cells["seen_day"][:2]) == (
        *(["2021-03-10", "2021-03"], ["2021-03-10", None]),
    )
    assert columns["seen_day"][0][0] == "Date"


def test_a_cohort_loads_with_its_outcomes(study, tmp_path):
    factories.outcomes(study, "id,OS months,OS,2nd arm\n007,1.5,1,=x\n1E3,3,0,y\n")
    columns, _ = in_r(unpacked(tmp_path, "cohort"))
    assert columns["os_months"] == (["numeric", "OS_months"], [], ["1.5", "3", None, None])
    assert columns["field_2nd_arm"][:2] == (["factor", "2nd arm"], ["=x", "y"])


@pytest.mark.parametrize("thing", ["dataset", "cohort"])
@pytest.mark.parametrize("form", ["xlsx", "r", "redcap", "fhir"])
def test_each_format_with_room_names_its_runs_and_any_newer_one(tmp_path, thing, form):
    study = factories.study(cases=1, name="s")
    for name in ("Adopted run", "Newer run"):
        factories.values(study, {"C1": {"sex": "F"}}, name)
    command("export", "s", thing, "--format", form, "--out", tmp_path / "out")
    archive = zipfile.ZipFile(io.BytesIO((tmp_path / "out").read_bytes()))
    said = b"".join(map(archive.read, archive.namelist()))
    assert re.search(rb"Values come from the run \S+Adopted run", said)
    assert re.search(rb"not in it: \S+Newer run", said)


def test_the_docs_recompute_a_versions_hash_from_its_export(study, tmp_path, monkeypatch):
    factories.reports(study, "Unread", pathology="A tumour.")
    version = freeze_dataset(actor=SYSTEM, study=study).version
    edit(study, "size", "1", "007")
    page = (needs.ROOT / "docs/exporting.md").read_text()
    (code,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(unpacked(tmp_path, "dataset", "--version", "1"))
    exec(code, names := {})
    assert names["digest"].hexdigest() == version.digest
