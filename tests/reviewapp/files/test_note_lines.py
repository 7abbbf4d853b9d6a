import csv
import io
import random
import tracemalloc

import openpyxl
import pytest

from reviewapp.errors import Refused
from reviewapp.files.reports import read_reports
from reviewapp.files.sources import File
from tests import needs
from tests.factories import CONSULTATION, PATHOLOGY, rows_of

HEADER = ["PAT_MRN_ID", "NOTE_ID", "LINE", "NOTE_TEXT"]


def as_csv(rows, **dialect):
    csv.writer(saved := io.StringIO(), **dialect).writerows(rows)
    return saved.getvalue().encode(), "notes.csv"


def as_workbook(rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(saved := io.BytesIO())
    return saved.getvalue(), "notes.xlsx"


def notes(*lines, header=HEADER, **choices):
    rows = rows_of("\n".join([",".join(header), *lines]).encode(), **choices)
    return [row.problem or row["text"] for row in rows]


def test_the_shared_note_in_lines_is_one_report():
    (row,) = rows_of(needs.shared("cases/files/note-in-lines.csv").read_bytes())
    assert row["text"].endswith("no evidence of perineural invasion. Tumor size: 26 mm.")


@pytest.mark.parametrize("save", [as_csv, lambda rows: as_csv(rows, delimiter="\t"), as_workbook])
@pytest.mark.parametrize("width", [1, 7, 40])
def test_notes_that_are_cut_anywhere_and_shuffled_come_back_whole(save, width):
    whole = {("7", "501"): PATHOLOGY, ("7", "502"): CONSULTATION, ("8", "501"): CONSULTATION}
    lines = [
        [*note, at // width + 1, text[at : at + width]]
        for note, text in whole.items()
        for at in range(0, len(text), width)
    ]
    random.Random(width).shuffle(lines)
    rows = rows_of(*save([HEADER, *lines]))
    assert {(row["case_id"], row["report_id"]): row["text"] for row in rows} == whole


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["7,1,1,no ", "7,1,3,invasion"], "line 2 is missing"),
        (["7,1,2,invasion"], "line 1 is missing"),
        (["7,1,1,size 2", "7,1,2,6 mm", "7,1,2,8 mm"], "two different lines 2"),
        (["7,1,1,size 2", "7,1,x,6 mm"], "not a line number"),
        (["7,1,1,size 2", ",1,2,6 mm"], "no case id"),
        (["7,1,1,size 2", "7,1,2,6 mm, wide"], "more cells"),
    ],
)
def test_invariant_2_a_note_that_is_not_whole_is_set_aside(lines, cause):
    *spoilt, other = notes(*lines, "8,2,1,whole")
    assert other == "whole"
    assert spoilt
    assert all(cause in problem for problem in spoilt)


def test_repeated_and_empty_lines_add_nothing():
    assert notes("7,1,1,size 2", "7,1,1,size 2", "7,1,2.0,6 mm", "7,1,3,NULL") == ["size 26 mm"]


def test_a_line_number_is_read_however_a_spreadsheet_wrote_it():
    assert notes("7,1,2E+00,6 mm", "7,1,1.00,size 2") == ["size 26 mm"]
    assert "not a line number" in notes("7,1,one,size 2", "7,1,two,6 mm")[0]
    assert notes("7,,,a", "7,,NULL,b", "8,2,,c") == ["a", "b", "c"]


def test_spaces_that_pad_every_cell_are_not_part_of_a_line():
    assert notes("7, 1, 1, size 2", "7, 1, 2, 6", "7, 1, 3,  mm") == ["size 26 mm"]


def test_lines_that_have_lost_their_spaces_are_asked_about():
    lines = ["7,1,1,Size in cm: 2", "7,1,2,3 nodes are clear.", "7,1,3,Margins are clear."]
    with pytest.raises(Refused, match="Say what goes between"):
        notes(*lines)
    assert notes(*lines, between_lines="newline")[0].startswith("Size in cm: 2\n3 nodes")


def test_without_note_ids_lines_go_by_case_and_a_row_counter_is_passed_over():
    header = ["MRN", "LINE", "TEXT"]
    assert notes("7,2,6 mm", "8,1,b", "7,1,2", header=header) == ["26 mm", "b"]
    assert notes("7,1,a", "7,2,b", "8,3,c", header=header) == ["a", "b", "c"]


def test_memory_does_not_grow_with_the_file():
    def peak(count):
        lines = [[note, note, line, "word " * 400] for line in (2, 1) for note in range(count)]
        data, name = as_csv([HEADER, *lines])
        tracemalloc.start()
        assert sum(not row.problem for row in read_reports(File.of(name, data))) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(3000) < 1.5 * peak(750)


@pytest.mark.parametrize("heading", ["seq", "SEQ_NO", "Segment", "text part", "LINE_ID"])
def test_rows_that_share_an_id_and_are_numbered_in_other_words_raise_a_question(heading):
    header, lines = ["mrn", "note_id", heading, "text"], ["7,5,2,6 mm.", "7,5,1,Size 2"]
    with pytest.raises(Refused, match=f"{heading} may number"):
        notes(*lines, header=header)
    assert notes(*lines, header=header, columns={"line": heading}) == ["Size 26 mm."]
    assert notes(*lines, header=header, columns={"line": ""}) == ["6 mm.", "Size 2"]
    assert notes("7,5,1,First.", "7,6,2,Second.", header=header) == ["First.", "Second."]
