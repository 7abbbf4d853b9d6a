import io
import os
import zipfile

import openpyxl
import pytest

from reviewapp.errors import Refused
from reviewapp.files import content
from reviewapp.files.reports import read_reports
from reviewapp.files.sources import File, open_path, unpacked
from reviewapp.files.values import read_values
from tests import documents
from tests.factories import rows_of


def zipped(files, **choices):
    return rows_of(documents.zipped(files), "export.zip", **choices)


def from_disk(folder):
    with open_path(folder) as source:
        return list(read_reports(source))


@pytest.mark.parametrize(
    ("name", "case_id", "kind"),
    [
        ("0012_consult.txt", "0012", "consultation"),
        ("AB-0012 - Pathology Report.TXT", "AB-0012", "pathology"),
        ("PathologyReports/0012.txt", "0012", "pathology"),
        ("export/Consultation notes/0012.txt", "0012", "consultation"),
        ("export/0012/pathology.txt", "0012", "pathology"),
        ("0012_path_2.txt", "0012", "pathology"),
        ("0012.txt", "0012", "report"),
        ("0012/Pathology/2019-04-03.txt", "0012", "pathology"),
        ("0012/Pathology/pathology 2019-04-03.txt", "0012", "pathology"),
    ],
)
def test_a_file_is_named_for_its_case_and_kind(name, case_id, kind, tmp_path):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("Hôpital\r\n", "utf-16", newline="")
    for (row,) in (from_disk(tmp_path), zipped({name: "Hôpital"})):
        assert (row["case_id"], row["kind"], row["text"]) == (case_id, kind, "Hôpital")


def test_other_files_are_named_and_system_files_are_passed_over():
    files = dict.fromkeys(["1.txt", "2.pdf", ".DS_Store", "__MACOSX/._1.txt"], "text")
    rows = zipped(files)
    assert [(row.place, bool(row.problem)) for row in rows] == [("1.txt", False), ("2.pdf", True)]


@pytest.mark.parametrize("names", [["1_path.txt", "1_path.html"], ["notes/consult_2.txt"]])
def test_names_that_could_double_a_report_or_mix_up_patients_are_refused(names):
    with pytest.raises(Refused, match="Name each file for its case"):
        zipped(dict.fromkeys(names, "text"))


def test_a_zip_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(content, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(Refused, match="over the limit"):
        zipped({"1.txt": "a" * 20_000})


REPLY = "Sex: Male\nCharlson_Comorbidity_Score: 1 [1 point for COPD]"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.zip", documents.zipped({"0012_summary.txt": REPLY})),
        ("0012.txt", REPLY.encode()),
        ("a.csv", f'case_id,output\n0012,"{REPLY}"'.encode()),
    ],
    ids=["zip", "text", "table"],
)
def test_replies_of_field_name_lines_become_values(name, data, schema):
    with unpacked(File.of(name, data)) as source:
        rows = list(read_values(source, schema))
    assert [(row["case_id"], row["field"], row["value"]) for row in rows] == [
        ("0012", "sex", "Male"),
        ("0012", "charlson_score", "1 [1 point for COPD]"),
    ]


def test_a_file_name_in_windows_1252_names_its_case(tmp_path):
    (tmp_path / os.fsdecode("Hôp1_pathology.txt".encode("cp1252"))).write_text("A report.")
    assert [row["case_id"] for row in from_disk(tmp_path)] == ["Hôp1"]


def test_a_workbook_that_is_damaged_after_its_header_is_refused():
    workbook = openpyxl.Workbook()
    workbook.active.append(["case_id", "text"])
    workbook.active.append(["1", "A report."])
    workbook.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as whole, zipfile.ZipFile(out := io.BytesIO(), "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name).replace(b"</sheetData>", b""))
    with pytest.raises(Refused, match="Save it again"):
        rows_of(out.getvalue(), "reports.xlsx")


def test_the_user_settles_whether_a_file_or_its_folder_names_the_case():
    files = {"0012/Pathology/S19-1.txt": "a", "0013/Pathology/S19-2.txt": "b"}
    with pytest.raises(Refused, match="could be “S19-1” or “0012”"):
        zipped(files)
    assert [row["case_id"] for row in zipped(files, case_from="folder")] == ["0012", "0013"]
    assert [row["case_id"] for row in zipped(files, case_from="file")] == ["S19-1", "S19-2"]


def test_an_unusual_kind_stays_with_its_case():
    rows = zipped({"12_audiogram.txt": "a", "12_path.txt": "b"})
    assert [(row["case_id"], row["kind"]) for row in rows] == [
        ("12", "audiogram"),
        ("12", "pathology"),
    ]


def test_a_zip_of_one_table_is_that_table():
    assert [row["case_id"] for row in zipped({"export/a.csv": "id,text\n7,a"})] == ["7"]


def test_further_words_in_names_neither_split_a_patient_nor_merge_two():
    names = ["12_pathology", "12_pathology_addendum", "12_final_pathology", "12_op_note"]
    assert {row["case_id"] for row in zipped({f"{each}.txt": each for each in names})} == {"12"}
    names = ["12/2020-01-05 biopsy pathology.txt", "13/2020-02-07 biopsy pathology.txt"]
    assert [row["case_id"] for row in zipped(dict.fromkeys(names, "text"))] == ["12", "13"]
