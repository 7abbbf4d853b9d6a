import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewapp.files.delimited import FRAGMENT, RUNS_IN, RUNS_ON, SPILLS, SWALLOWS
from tests import factories


def problems(text):
    return [row.problem for row in factories.rows_of(text.encode(), "reports.csv")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "case_id,kind,text\n1,path,Biopsy\n\nMargins involved\nNodes clear\n2,path,Whole",
            [RUNS_ON, FRAGMENT, FRAGMENT, ""],
        ),
        ("case_id,text\n1,Biopsy\nTongue, left side\n2,Whole", [RUNS_ON, FRAGMENT, ""]),
        ("case_id\ttext\nP1\tWhole\nP2\tBiopsy\nMargins involved", ["", RUNS_ON, FRAGMENT]),
        (
            "id,text,date\n1,Biopsy\nMargins involved,2019-01-02\n2,Whole,2019-01-03",
            [RUNS_ON, FRAGMENT, ""],
        ),
        ("text,case_id\nWhole,1\nBiopsy\nMargins involved,2", ["", FRAGMENT, RUNS_IN]),
        ("case_id,text,ward\n1,No invasion, but margins involved,\n2,Whole,B", [SPILLS, ""]),
        ('case_id,text\n11,"Close margin\n12,Benign\n13,Called close"\n14,Whole', [SWALLOWS, ""]),
    ],
)
def test_text_that_was_not_quoted_is_never_imported_in_part(text, expected):
    assert problems(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "case_id, text\n1, Whole\nA2, Whole",
        "case_id,text,date\n1,Whole\nAB,Whole,2019-01-02\n3,Whole",
        "case_id,text\n1,Whole\n2\n3,Whole",
        'case_id,text\n1,"Parts:\n1, tongue\n2, neck"\n2,"Cells:\n1,000 counted"',
        'case_id,text\n0012,"Parts:\n1,tongue\n2,neck"\nExported by the registry',
        "case_id,text\n1,Whole\n\n(1 row affected)",
        'case_id,text\n1017,Benign\nNA,"Tongue, left"',
        'name,case_id,text\n"Roe, A",17,Benign\n"Doe, B",B4,Benign',
        "case_id,text,date\nX-4P-AA8J,Benign\nX-BB-4217,Benign",
    ],
)
def test_whole_rows_are_not_doubted(text):
    assert set(problems(text)) == {""}


@given(
    st.lists(st.tuples(st.text("Aa1-", min_size=1), st.from_regex(r"a[a ,;\"]*", fullmatch=True))),
    st.permutations([0, 1, 2]),
    st.sampled_from(",;\t"),
)
def test_no_row_of_a_properly_saved_file_is_doubted(rows, order, separator):
    table = [("case_id", "text", "name"), *((*row, "Roe, A") for row in [("1", "a"), *rows])]
    csv.writer(out := io.StringIO(), delimiter=separator).writerows(
        [row[at] for at in order] for row in table
    )
    assert problems(out.getvalue()) == [""] * (len(rows) + 1)


@pytest.mark.django_db
@pytest.mark.parametrize("footer", ["Total,2", "Grand total:,2", "(2 rows),x", "TOTAL 2 cases,x"])
def test_a_footer_makes_no_case(footer):
    study = factories.study(0)
    factories.upload(study, f"case_id,text\n1,One\n2,Two\n{footer}")
    assert sorted(study.cases.values_list("identifier", flat=True)) == ["1", "2"]
