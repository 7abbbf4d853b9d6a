import csv
import datetime
import io
from unicodedata import normalize

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewapp.errors import Refused
from reviewapp.files import content, tables
from reviewapp.files.accents import accent_caution
from reviewapp.files.sources import File
from reviewapp.files.writing import Table, csv_lines
from tests.factories import rows_of

TEXT = 'Hôpital, 3 × 2 cm; "close"\nsecond line'
IDS = ["001017", "1017", "100000", "12E3", "NA"]
ROWS = [["case_id", "kind", "text"], *([each, "pathology", TEXT] for each in IDS)]


def saved(rows=ROWS, *, encoding="utf-8", **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue().encode(encoding)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return book


def read(data, name="reports.csv"):
    if isinstance(data, openpyxl.Workbook):
        data.save(out := io.BytesIO())
        data, name = out.getvalue(), "reports.xlsx"
    return rows_of(data, name)


@pytest.mark.parametrize(
    "data",
    [
        saved(),
        saved(encoding="windows-1252"),
        saved(encoding="utf-16", delimiter="\t"),
        saved(encoding="utf-8-sig"),
        saved(delimiter=";"),
        saved().replace(b" ", "\xa0".encode()),
        normalize("NFD", saved().decode()).encode(),
        saved(delimiter="|", quoting=csv.QUOTE_ALL),
        saved(lineterminator="\n").replace(b"\n", b"\r\n"),
        saved(lineterminator="\n").replace(b"\n", b"\r"),
        saved([["Export of 3 May, by ward"], [], *ROWS, [], ["", "", ""]]),
        b"sep=;\r\n" + saved(delimiter=";"),
        saved([[" Case ID", "KIND ", "Report text"], *ROWS[1:]]),
        saved([[row[2], "note", row[0], row[1]] for row in ROWS]),
        saved([*ROWS[:3], ROWS[0], *ROWS[3:]]),
        workbook([["Notes on this file"]], [["Title"], [], *ROWS]),
    ],
    ids=lambda _: "",
)
def test_a_file_as_people_save_it_gives_the_clean_rows(data):
    assert [[row["case_id"], row["kind"], row["text"]] for row in read(data)] == ROWS[1:]


def test_a_workbook_gives_ids_and_dates_as_they_are_shown():
    book = workbook([["case_id", "text", "date"], [17, "a", datetime.date(2019, 4, 3)], [18, "b"]])
    book.worksheets[1]["A2"].number_format = "00000"
    assert [(row["case_id"], row["date"]) for row in read(book)] == [
        ("00017", "2019-04-03"),
        ("18", ""),
    ]


@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\0\xa0")), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_comes_back_whole(texts, delimiter, encoding):
    rows = [["case_id", "text"], *([f"C{number}", text] for number, text in enumerate(texts))]
    found = read(saved(rows, delimiter=delimiter, encoding=encoding))
    assert [row["text"] for row in found] == [normalize("NFC", text).strip() for text in texts]


@given(
    st.binary(max_size=200),
    st.sampled_from(
        ["a.csv", "a.xlsx", "a.zip", "a.xls", "a.ods", "a.jsonl", "a.pdf", "a.docx", "a.rtf"]
    ),
    st.booleans(),
)
def test_any_bytes_are_read_or_refused(data, name, with_header):
    try:
        assert read(b"case_id,text\n" * with_header + data, name)
    except Refused as refusal:
        assert str(refusal).endswith(".")  # noqa: PT017


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "holds no table"),
        (b"name,text\nA,b", "no column named case_id\\."),
        (b"case_id,text\n", "no rows"),
        (b"case_id,text,Text\n1,a,b", "Two columns are named text"),
        (b'case_id,text\n1,fine\n2,"never closed\n3,lost', "after row 2 is not closed"),
    ],
)
def test_a_problem_with_the_file_is_named(data, cause):
    with pytest.raises(Refused, match=cause):
        read(data)


def test_invariant_2_text_that_spills_over_its_cell_is_not_cut_short():
    spilt, whole = read(b"case_id,text\n1,no invasion, but margins involved\n2,whole")
    assert "more cells" in spilt.problem
    assert not whole.problem


def test_a_file_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(content, "MAX_FILE_BYTES", 100)
    with pytest.raises(Refused, match="over the limit"):
        read(saved())


def test_text_is_never_written_as_a_formula():
    lines = csv_lines(Table(["a"], [["=x"], ["+ve"], ["-"], ["@x"], ["-2.5"], ["-2+3"]]))
    assert "".join(lines).split("\n")[1:-1] == ["'=x", "'+ve", "'-", "'@x", "-2.5", "'-2+3"]


def test_rows_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 4)
    with pytest.raises(Refused, match="limit of 4 rows"):
        read(saved())


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252", "utf-16"])
def test_an_accent_far_into_a_large_file_is_read(encoding):
    rows = [["case_id", "text"], *([number, "a" * 999] for number in range(2100)), ["Z", TEXT]]
    assert read(saved(rows, encoding=encoding))[-1]["text"] == TEXT


def test_every_sheet_of_reports_is_read_or_named():
    one, other = [["id", "text"], ["1", "a"]], [["id", "note"], ["1", "b"]]
    book = workbook(one, one, other)
    for sheet, title in zip(book.worksheets[1:], ["Pathology", "Consults", "Odd"], strict=True):
        sheet.title = title
    assert [(row.place, row["kind"], bool(row.problem)) for row in read(book)] == [
        ("sheet Pathology, row 2", "pathology", False),
        ("sheet Consults, row 2", "consultation", False),
        ("sheet Odd", "", True),
    ]


def test_json_lines_keep_numbers_as_written_and_keys_that_come_late():
    first, second = read(
        b'{"id": 12E3, "text": "a"}\n\n{"id": 1.10, "text": "b", "date": "x"}', "a.jsonl"
    )
    assert (first["case_id"], second["case_id"], second["date"], second.place) == (
        "12E3",
        "1.10",
        "x",
        "row 3",
    )


@pytest.mark.parametrize("encoding", ["cp850", "cp437", "mac-roman"])
def test_an_ms_dos_or_macintosh_csv_is_not_misread_without_a_word(encoding):
    with pytest.raises(Refused, match="Name its encoding"):
        read(saved([["case_id", "text"], ["1", "at 38 °C"]], encoding=encoding))
    table = "case_id,text\n1,Hôpital".encode(encoding)
    assert "Name its encoding" in accent_caution(File.of("a.csv", table))


@pytest.mark.parametrize("suffix", [".xlsb", ".fods", ".doc"])
def test_a_format_that_is_not_read_is_named_and_not_blamed_on_its_encoding(suffix):
    with pytest.raises(Refused, match=f"A {suffix} file cannot be read here"):
        read(b"\xd0\xcf\x11\xe0\x81", f"0012_pathology{suffix}")


def test_ordinary_windows_text_is_not_taken_for_another_code_page():
    text = "“Close” margin – patient’s 3 × 2 cm, 38 °C, 5 µm; „größer“, 3 øvre, niño, Tylenol™ …"
    (row,) = read(saved([["case_id", "text"], ["1", text]], encoding="windows-1252"))
    assert row["text"] == text


@pytest.mark.parametrize("encoding", ["cp437", "mac-roman"])
def test_a_bound_in_another_code_page_does_not_become_another_sign(encoding):
    with pytest.raises(Refused, match="Name its encoding"):
        read(saved([["case_id", "text"], ["1", "margin ≤ 1 mm"]], encoding=encoding))
