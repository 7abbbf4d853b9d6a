"""What each release stored still opens. The samples are of the example's synthetic patients."""

import zipfile

import pytest

from extraction.schema import parse_schema
from tests.commands import read_csv
from tests.installation import Installation
from tests.needs import ROOT

each_release = pytest.mark.parametrize(
    "stored", sorted((ROOT / "tests" / "released").iterdir()), ids=lambda folder: folder.name
)


@each_release
def test_a_backup_and_an_exported_reference_open_whole(tmp_path, stored):
    def answers(study):
        whole = ["--reference", "Simulated panel", "--case-ids", "--doubtful", "keep"]
        rows = site.table("export", study, "reference", *whole)
        return {(row["case_id"], row["field"]): row["value"] for row in rows}

    site = Installation(tmp_path)
    site.table("restore", stored / "backup.zip")
    then = read_csv(stored / "values.csv")
    now = site.table("export", "Head and neck example", "values", "--run", "Baseline")
    assert [{name: row[name] for name in then[0]} for row in now] == then

    site.table("import_reference", "Elsewhere", stored / "reference.zip")
    assert answers("Elsewhere") == answers("Head and neck example") != {}


@each_release
def test_a_schema_opens(stored):
    with zipfile.ZipFile(stored / "reference.zip") as exported:
        assert len(parse_schema(exported.read("schema.toml").decode()).fields) == 30
