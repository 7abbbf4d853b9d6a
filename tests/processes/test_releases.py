"""What each release stored still opens. The samples are of the example's synthetic patients."""

import zipfile
from pathlib import Path

import pytest

from extraction.schema import parse_schema
from tests.commands import read_csv
from tests.installation import Installation
from tests.needs import ROOT

PANEL_HASH = "0b1f00231ec0ad43b386f72aa100f0c8c3e5cc0da615496d112e312d4375dd3f"
REFERENCES = """
    from reviewapp.references.models import Reference
    for reference in Reference.objects.filter(name="Simulated panel"):
        print(reference.version, reference.digest)
"""
EXAMPLE = "Head and neck example"
# A release has those that it could print.
PRINTED_BY = {
    "values.csv": ["export", EXAMPLE, "values", "--run", "Baseline"],
    "versions.csv": ["dataset", EXAMPLE, "versions"],
    "version.csv": ["export", EXAMPLE, "dataset", "--version", 2],
    "certificates.csv": ["dataset", EXAMPLE, "certificates", 2],
    "timeline.csv": ["export", "Follow-up example", "timeline"],
}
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
    for file in filter(Path.exists, map(stored.joinpath, PRINTED_BY)):
        then, now = read_csv(file), site.table(*PRINTED_BY[file.name])
        assert [{name: row[name] for name in then[0]} for row in now] == then

    site.table("import_reference", "Elsewhere", stored / "reference.zip")
    assert answers("Elsewhere") == answers(EXAMPLE) != {}


@each_release
def test_a_schema_opens(stored):
    with zipfile.ZipFile(stored / "reference.zip") as exported:
        assert len(parse_schema(exported.read("schema.toml").decode()).fields) == 30


def test_a_dataset_shows_what_the_first_release_s_cohort_showed(tmp_path):
    """Its study has bounds, two runs, a registry with part of a stage, and a simulated panel."""

    def exported(*what, like):
        rows = site.table("export", study, *what)
        return [{name: row[name] for name in like[0]} for row in rows]

    stored, study = ROOT / "tests" / "released" / "0.1.0", "Synthetic sources"
    site = Installation(tmp_path)
    site.table("restore", stored / "sources-backup.zip")
    then = read_csv(stored / "sources-wide.csv")
    assert exported("values", "--run", "First", "--format", "wide", like=then) == then
    then = read_csv(stored / "sources-cohort.csv")
    # That release dropped the y of the run's T, and called the T the registry's.
    then[1] |= {"pathological_tnm": "yT1N2b", "pathological_tnm_source": "raw"}
    assert exported("cohort", like=then) == then

    # Its answers have not changed, so it is not frozen again, and they still give its hash.
    site.table(
        "export", study, "reference", "--round", "Simulated panel", "--zip", tmp_path / "a.zip"
    )
    site.table("import_reference", "Elsewhere", tmp_path / "a.zip")
    assert site.run(REFERENCES).split() == ["1", PANEL_HASH] * 2

    site.table("dataset", study, "apply_rules")
    now = site.table("export", study, "cohort")
    assert (now[0]["charlson_score"], now[2]["hpv_status"]) == ("3", "positive")
