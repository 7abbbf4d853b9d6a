"""A sheet of reports that was saved as a web page or a document."""

import openpyxl
import pytest

from reviewapp.files.printouts import is_table_of_cases
from tests import documents, needs
from tests.commands import read_csv
from tests.factories import rows_of

ROWS = [["0012", "pathology", "Size: 26 mm\nMargins clear"], ["0013", "consultation", "Seen."]]


def page(header, rows):
    cells = ["".join(f"<td>{cell}</td>" for cell in row) for row in [header, *rows]]
    return ("<html><table><tr>" + "<tr>".join(cells).replace("\n", "<br>") + "</table>").encode()


def cells_of(rows):
    return [[row["case_id"], row["kind"], row["text"]] for row in rows]


def test_a_sheet_saved_as_html_is_a_table_and_as_pdf_is_named(tmp_path, profile):
    book = openpyxl.Workbook()
    for row in [["Ward 5"], ["Case ID", "Kind", "Text"], *ROWS]:
        book.active.append(row)
    book.save(path := tmp_path / "2021_pathology.xlsx")
    (html,), (pdf,) = (
        documents.convert([path], to, tmp_path, profile=profile) for to in ("html", "pdf")
    )
    assert cells_of(rows_of(html.read_bytes(), html.name)) == ROWS
    zipped = documents.zipped({html.name: html.read_bytes(), "7_pathology.txt": "Words."})
    for row in (rows_of(pdf.read_bytes(), pdf.name)[0], rows_of(zipped, "a.zip")[0]):
        assert "a table of several cases" in row.problem


@pytest.mark.parametrize("name", ["a.html", "a.htm", "a.xls"])
@pytest.mark.parametrize("count", [1, 2])
def test_a_web_page_of_rows_is_a_table_whatever_it_is_named(name, count):
    assert cells_of(rows_of(page(["MRN", "Type", "Report"], ROWS[:count]), name)) == ROWS[:count]


def test_merged_cells_leave_the_others_in_their_columns():
    table = b"""<table><tr><td colspan=2>Ward<tr><th>ward<th>case_id<th>kind<th>text
        <tr><td rowspan=2>5<td>1<td>a<td>One<tr><td colspan=2>2<td>Two</table>"""
    assert cells_of(rows_of(table, "a.html")) == [["1", "a", "One"], ["2", "", "Two"]]


@pytest.mark.parametrize(
    "text",
    [
        "Patient MRN Report Date\n0012 55512 Final 2021-03-01\nSize 26 mm\n12 nodes\n14 blocks",
        "ID\tSite\tDiagnosis\nA1\tTongue\tCarcinoma\nA2\tNeck\tBenign\nA3\tLip\tBenign",
        "Patient history\n2019 biopsy\n2020 resection\n2021 recurrence",
        "Case summary\n1 Tongue\n2 Neck\n3 Lip",
        "Study\tResult\n2021-03-01\tClear\n2021-04-01\tClear\n2021-05-01\tClear",
    ],
)
def test_a_table_or_a_list_within_one_report_is_not_taken_for_several(text):
    assert not is_table_of_cases(text)


@pytest.mark.parametrize("path", ["tcga-hnsc/reports.csv", "sample-notes/consultations.csv"])
def test_nor_is_any_public_report(path):
    texts = [row["text"] for row in read_csv(needs.shared(f"data/{path}"))]
    assert texts
    assert not any(map(is_table_of_cases, texts + [text.replace(". ", "\n") for text in texts]))
