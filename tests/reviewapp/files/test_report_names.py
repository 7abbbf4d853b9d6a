import pytest

from reviewapp.errors import Refused
from reviewapp.files.dates import DateOrder, DateReader
from tests import documents
from tests.commands import command
from tests.factories import rows_of


def read(*names, **choices):
    rows = rows_of(documents.zipped({name: name for name in names}), "export.zip", **choices)
    dates = DateReader(rows, columns=["date"], order=DateOrder.DAY_FIRST)
    return {
        row.place: row.problem or f"{row['case_id']} {row['kind']} {dates.read(row['date']) or '-'}"
        for row in rows
    }


FORMS = {
    "0021_MRI": "0021 radiology -",
    "0021_biopsy": "0021 pathology -",
    "0022-biopsy": "0022 pathology -",
    "0022.biopsy": "0022 pathology -",
    "0023MRI": "0023 radiology -",
    "0023 CT neck": "0023 radiology -",
    "0023_PET-CT_2": "0023 radiology -",
    "0023_left_tongue_biopsy": "0023 pathology -",
    "0023_CT-guided biopsy": "0023 pathology -",
    "0023_radiology_consult": "0023 consultation -",
    "0023_ENT_clinic_letter": "0023 consultation -",
    "0023_OpNote": "0023 operation -",
    "0023_DischargeSummary": "0023 discharge -",
    "0023_surgicalpathologyreport": "0023 pathology -",
    "0023_note": "0023 report -",
    "0023 (1)": "0023 report -",
    "0023 - Copy": "0023 report -",
    "0023_path_S19-1234": "0023 pathology -",
    "0024_20190301_consult": "0024 consultation 2019-03-01",
    "0024-20190301-consult": "0024 consultation 2019-03-01",
    "0024_consult_2019_03_01": "0024 consultation 2019-03-01",
    "0024_consult_20190301_143000": "0024 consultation 2019-03-01",
    "0024_201903011430_consult": "0024 consultation 2019-03-01",
    "0024_consult_01.03.2019": "0024 consultation 2019-03-01",
    "0024_1Mar2019_consult": "0024 consultation 2019-03-01",
    "0024 consult March 1, 2019": "0024 consultation 2019-03-01",
    "2019-03-01 0024 consult": "0024 consultation 2019-03-01",
    "20190301_0024_consult": "0024 consultation 2019-03-01",
    "0024/20190301_consult": "0024 consultation 2019-03-01",
    "0024/2019-03-01/consult": "0024 consultation 2019-03-01",
    "2019-03-01/0024_consult": "0024 consultation -",
    "20190301_consult": "20190301 consultation -",
    "pathology_0025": "0025 pathology -",
    "MRI report - AB-0025": "AB-0025 radiology -",
    "0026/MRI": "0026 radiology -",
    "0026/note": "0026 report -",
    "0026/audiogram": "0026 audiogram -",
    "0026/MRI/scan 2": "0026 radiology -",
    "0026/0026_biopsy": "0026 pathology -",
    "0026_MRI/report": "0026 radiology -",
    "batch 1/0026_biopsy": "0026 pathology -",
    "HN_001_path": "HN_001 pathology -",
    "Patient 7 - consult": "Patient 7 consultation -",
    "CT-001_path": "CT-001 pathology -",
    "CT001": "CT001 report -",
    "01-0027_path": "01-0027 pathology -",
    "Smith_path": "Smith pathology -",
    "TCGA-4P-AAYF": "TCGA-4P-AAYF report -",
    "TCGA-CT-4074": "TCGA-CT-4074 report -",
    "TCGA-BA-4074.0A1B2C3D-1111-2222-3333-20190301ABCD": "TCGA-BA-4074 report -",
}


@pytest.mark.parametrize("name", FORMS)
def test_the_ordinary_forms_of_a_name_are_read(name):
    assert read(f"{name}.txt") == {f"{name}.txt": FORMS[name]}


@pytest.mark.parametrize(
    "name",
    [
        *("README", "read me 2", "0021/README", "export/LICENSE", "todo list", "pathology"),
        *("scan0001", "IMG_2041", "Document1", "Untitled 3"),
    ],
)
def test_a_file_that_names_no_case_is_set_aside(name):
    found = read(f"{name}.txt", "0021_MRI.txt")
    assert found["0021_MRI.txt"] == "0021 radiology -"
    assert "case" in found[f"{name}.txt"]


@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("0021_1_pathology", {"start": "0021", "file": "0021_1"}),
        ("0021_S19-1234", {"start": "0021", "file": "0021_S19-1234"}),
        ("001_NYU_path", {"start": "001", "file": "001_NYU"}),
        ("0022-zettel", {"start": "0022", "file": "0022-zettel"}),
        ("0012/S19-1", {"folder": "0012", "file": "S19-1"}),
        ("0012/0013_path", {"folder": "0012", "file": "0013"}),
        ("notes/consult_2", {"file": "2"}),
    ],
)
def test_invariant_10_an_import_never_guesses_whose_a_file_is(name, cases):
    with pytest.raises(Refused, match="could be"):
        read(f"{name}.txt")
    for case_from, case in cases.items():
        assert read(f"{name}.txt", case_from=case_from)[f"{name}.txt"].split()[0] == case


def test_another_file_of_the_case_settles_where_its_id_ends():
    found = read("0021_path.txt", "0021_2.txt", "0021_S19-1_path.txt", "0021-zettel.txt")
    assert {said.split()[0] for said in found.values()} == {"0021"}


@pytest.mark.django_db
def test_a_dry_run_lists_each_file_with_its_case_kind_and_date(tmp_path):
    names = ["0021_MRI", "0021_biopsy", "0024_20190301_consult", "0022-biopsy", "README"]
    (tmp_path / "a.zip").write_bytes(documents.zipped({f"{name}.txt": name for name in names}))
    (counts,), said = command("import_reports", "s", tmp_path / "a.zip", "--dry-run")
    assert (counts["new"], counts["set_aside"]) == ("4", "1")
    assert "0024_20190301_consult.txt: case 0024, consultation, 2019-03-01" in said
