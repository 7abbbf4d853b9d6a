import io
import math
import tempfile

import openpyxl
import pytest

from reviewapp.errors import Refused
from reviewapp.files import writing
from reviewapp.files.excel import xlsx_sheets
from reviewapp.files.sources import File
from reviewapp.files.writing import Table, csv_lines, csv_pieces, workbook


def test_a_workbook_keeps_text_that_looks_like_its_own_markup():
    texts = [
        "<r><t>x</t></r>",
        "{=1+1}",
        "http://a.example",
        " a\r\nb ",
        "007",
        "_x0041_",
        "ax005F_",
    ]
    book = workbook({"sheet": Table(texts, [])})
    assert list(xlsx_sheets(File.of("a.xlsx", book))["sheet"]()) == [texts]


def test_a_workbook_leaves_blank_what_it_cannot_hold():
    book = workbook({"sheet": Table(list("abcde"), [[math.nan, math.inf, "a\x00b", 0, 2.5]])})
    _, row = openpyxl.load_workbook(io.BytesIO(book)).active.values
    assert row == (None, None, "a b", 0, 2.5)


@pytest.mark.parametrize("what", ["rows", "columns"])
def test_a_workbook_that_is_too_large_is_refused_and_leaves_no_file(what, monkeypatch, tmp_path):
    monkeypatch.setattr(writing, f"SHEET_{what.upper()}", 2)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(Refused, match=f"more {what}"):
        workbook({"sheet": Table(list("abc"), [[1, 2, 3]] * 3)})
    assert not list(tmp_path.iterdir())


def test_pieces_of_csv_hold_every_line():
    table = Table(["a"], [[number] for number in range(2 * writing.LINES_AT_ONCE)])
    assert "".join(csv_pieces(table)) == "".join(csv_lines(table))
