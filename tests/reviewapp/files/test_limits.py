"""Small files that ask for much, and large ones that are refused before they are read."""

import io

import openpyxl
import pytest
from bs4 import Tag
from django.test import Client

from extraction.editing.drafts import read_draft
from extraction.schema import parse_schema
from extraction.schema.mistakes import SchemaError
from reviewapp.access.tokens import create_token
from reviewapp.cohorts.outcomes.mapping import parse_mapping
from reviewapp.errors import Refused
from reviewapp.files import content, grids
from reviewapp.files.reports import read_reports
from reviewapp.files.sources import File
from tests import documents, factories
from tests.factories import rows_of


def ods(*rows):
    """Each row is how often it is repeated, and its cells."""
    cell = "<table-cell><p>{}</p></table-cell>"
    lines = "".join(
        f'<table-row number-rows-repeated="{times}">{"".join(map(cell.format, cells))}</table-row>'
        for times, *cells in [(1, "case_id", "text"), *rows]
    )
    sheet = f'<document><spreadsheet><table name="a">{lines}</table></spreadsheet></document>'
    return documents.zipped({"content.xml": sheet})


@pytest.mark.parametrize(
    "row", [(999_999, "1", "a" * 30_000), (10**12, "1", "a"), (999_999, "1", "a")], ids=range(3)
)
def test_a_row_that_is_repeated_past_a_limit_is_refused_before_any_is_read(row):
    data = ods(row)
    assert len(data) < 1000
    with pytest.raises(Refused, match="over the limit"):
        next(read_reports(File.of("a.ods", data)))


def test_repeats_within_the_limits_are_read():
    rows = rows_of(ods((2, "1", "a"), (10**12,), (1, "2", 'b<s c="999999999"/>c')), "a.ods")
    assert [row["text"].split() for row in rows] == [["a"], ["a"], ["b", "c"]]


def test_one_long_text_in_many_cells_counts_each_time(monkeypatch):
    monkeypatch.setattr(content, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(Refused, match="over the limit"):
        rows_of(ods((200, "1", "a" * 1000)), "a.ods")


def xlsx(rows):
    book = openpyxl.Workbook()
    for row in [["case_id", "text"], *rows]:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("a.csv", lambda count: b"case_id,text\n" + b'1,"a\nb"\n\n' * count),
        ("a.jsonl", lambda count: b'{"case_id": 1, "text": "a"}\n' * count),
        ("a.xlsx", lambda count: xlsx([["1", "a"]] * count)),
        ("a.ods", lambda count: ods(*[(1, "1", "a")] * count)),
    ],
)
def test_one_row_too_many_is_refused_before_any_is_read(name, written, monkeypatch):
    for module in (content, grids):
        monkeypatch.setattr(module, "MAX_ROWS", 40)
    assert len(rows_of(written(40), name)) == 40
    with pytest.raises(Refused, match="limit of 40 rows"):
        next(read_reports(File.of(name, written(41))))


@pytest.mark.parametrize("depth", [600, 5000])
@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
@pytest.mark.parametrize(("opening", "closing"), ["[]", ('{"a":', "}")])
def test_json_that_is_nested_too_deep_is_refused(name, depth, opening, closing):
    line = f'{{"case_id": 1, "text": {opening * depth}1{closing * depth}}}'
    with pytest.raises(Refused, match="nested over the limit"):
        rows_of(line.encode(), name)


@pytest.mark.parametrize("read", [parse_schema, read_draft, parse_mapping])
@pytest.mark.parametrize(
    "source",
    [
        f"a = {'[' * 600}{']' * 600}",
        f"a = {'{a=' * 600}1{'}' * 600}",
        f"[[fields]]\ntype{'.a' * 600}=1",
    ],
    ids=["lists", "tables", "keys"],
)
def test_so_is_toml(read, source):
    with pytest.raises((SchemaError, Refused), match="nested over the limit"):
        read(source)


@pytest.mark.django_db
def test_and_a_request_to_the_api():
    study = factories.study(cases=0)
    token = create_token(actor=factories.member(study, "coordinator"), name="Test")
    api = Client(headers={"Authorization": f"Bearer {token}"})
    for depth in (600, 50_000):
        body = f'{{"reports": {"[" * depth}{"]" * depth}}}'
        reply = api.post(f"/api/studies/{study.pk}/reports/", body, "application/json")
        assert reply.status_code == 400


def test_a_pages_lines_are_read_without_searching_among_their_neighbours(monkeypatch):
    """Finding a tag's place among its siblings, for each of them, takes quadratic time."""
    monkeypatch.setattr(Tag, "index", None)
    (row,) = rows_of(b"<b>A</b> line<br>" * 2000, "7_pathology.html")
    assert row["text"] == "\n".join(["A line"] * 2000)
