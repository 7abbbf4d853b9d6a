"""Real reports, and awkward tables, as LibreOffice really saves them."""

import csv
import datetime
import random

import openpyxl
import pytest

from reviewapp.studies.models import Study
from tests import documents, factories, needs
from tests.commands import command, read_csv
from tests.documents import attachment, json_lines, resource

pytestmark = pytest.mark.django_db


def write_table(path, rows):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(rows)
    return path


def every_form(texts, folder, profile):
    (plain := folder / "PathologyReports").mkdir()
    for case_id, text in texts.items():
        (plain / f"{case_id}.txt").write_text(text, "utf-8")
    yield plain
    for suffix in ("pdf", "docx", "rtf", "odt"):
        made = documents.convert(sorted(plain.iterdir()), suffix, folder / suffix, profile=profile)
        named = {f"{each.stem}_pathology.{suffix}": each.read_bytes() for each in made}
        (folder / f"{suffix}.zip").write_bytes(documents.zipped(named))
        yield folder / f"{suffix}.zip"
    rows = [["MRN", "Type", "Report"], *([each, "Pathology", text] for each, text in texts.items())]
    yield from (write_table(folder / f"a.{each}", rows) for each in ("csv", "tsv", "xlsx"))
    lines = {"a.jsonl": [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]} | {
        f"{kind}.ndjson": [
            resource(kind, each, attachment(text.encode())) for each, text in texts.items()
        ]
        for kind in ("DocumentReference", "DiagnosticReport")
    }
    for name, objects in lines.items():
        (folder / name).write_bytes(json_lines(objects))
        yield folder / name


def test_twenty_tcga_reports_give_the_same_values_from_every_format(tmp_path, profile):
    reports = read_csv(needs.shared("data/tcga-hnsc/reports.csv"))
    texts = {row["case_id"]: row["text"] for row in random.Random(0).sample(reports, 20)}
    found = {}
    for path in every_form(texts, tmp_path, profile):
        (counts,), _ = command("import_reports", path.name, path)
        assert (counts["new"], counts["set_aside"]) == ("20", "0"), path.name
        factories.run(Study.objects.get(name=path.name), name="r")
        rows, _ = command("export", path.name, "values", "--run", "r")
        found[path.name] = {(row["case_id"], row["field"]): row["value"] for row in rows}
    clean = found.pop("a.csv")
    assert sum(each != "Not inferred" for each in clean.values()) > 100
    differing = [
        (name, key, value, values[key])
        for name, values in found.items()
        for key, value in clean.items()
        if values[key] != value
    ]
    assert (len(found), differing) == (10, [])


TEXT = 'Hôpital,  3 × 2 cm; "close"\nsecond line'
IDS = ["001017", "1017", "100000", "12E3", "NA", "00042"]


@pytest.mark.parametrize(
    "to",
    [
        "ods",
        "xls",
        "csv:Text - txt - csv (StarCalc):59,34,1",
        "csv:Text - txt - csv (StarCalc):9,34,65535",
    ],
)
def test_a_sheet_as_libreoffice_saves_it_gives_the_clean_rows(to, tmp_path, profile):
    day = datetime.date(2019, 4, 3)
    rows = [["Ward 5"], [], ["Case ID", "Text", "Date"], *([each, TEXT, day] for each in IDS)]
    book = openpyxl.load_workbook(write_table(path := tmp_path / "a.xlsx", rows))
    book.active["A9"], book.active["A9"].number_format = 42, "00000"
    book.save(path)
    (saved,) = documents.convert([path], to, tmp_path, profile=profile)
    found = factories.rows_of(saved.read_bytes(), saved.name)
    assert [(row["case_id"], row["text"], row["date"]) for row in found] == [
        (each, TEXT, "2019-04-03") for each in IDS
    ]


def test_a_synoptic_table_in_a_document_keeps_each_answer_beside_its_label(tmp_path, profile):
    (page := tmp_path / "1_path.html").write_text(
        "<html><meta charset=utf-8><body><p>Hôpital: <b>no</b>de, margin &lt;1 mm</p><table>"
        "<tr><td>Perineural invasion</td><td>present</td></tr></table></body></html>",
        "utf-8",
    )
    made = [
        *documents.convert([page], "odt", tmp_path, profile=profile),
        *documents.convert([page], "docx", tmp_path, profile=profile),
    ]
    for each in [page, *made]:
        (row,) = factories.rows_of(each.read_bytes(), each.name)
        assert "Hôpital: node, margin <1 mm" in row["text"], each.name
        assert "Perineural invasion\tpresent" in row["text"], each.name


def test_a_scan_is_read_by_ocr_and_marked():
    needs.program("tesseract")
    study = factories.study(cases=0)
    done = factories.upload(study, documents.scan(factories.PATHOLOGY[60:]), "7_pathology.pdf")
    report = study.cases.get(identifier="7").reports.get()
    assert (done.by_ocr, report.is_ocr) == (1, True)
    assert "Perineural invasion: present." in report.text


def test_invariant_2_without_tesseract_a_scan_is_named_and_not_read_in_part(monkeypatch):
    monkeypatch.setenv("PATH", "")
    (row,) = factories.rows_of(documents.scan("Margins involved."), "7_pathology.pdf")
    assert "needs Tesseract" in row.problem
