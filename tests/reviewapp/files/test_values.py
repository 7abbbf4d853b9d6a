import pytest

from tests import factories
from tests.commands import command

pytestmark = pytest.mark.django_db
SCHEMA = """
name = "s"
title = "S"
fields = [{ key = "n", label = "N", type = "number", definition = "N" }]
"""


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.200", "2,5", "3,125"], ["1200", "2.5", "3.125"]),
        (["1,200", "2.5", "3.125"], ["1200", "2.5", "3.125"]),
        (["1 200", "2.6E+01", "６１"], ["1200", "26", "61"]),
        (["2,5", "3.5", "1 200"], ["2.5", "3.5", "1200"]),
        (["#DIV/0!", "NaN", "7"], ["7"]),
    ],
)
def test_a_tables_own_marks_settle_its_numbers(tmp_path, cells, values):
    factories.study(cases=0, name="s", schema_source=SCHEMA)
    rows = [f"C{at};{cell}" for at, cell in enumerate(cells)]
    (tmp_path / "a.csv").write_text("\n".join(["case_id;n", *rows]), "utf-8")
    command("import_values", "s", tmp_path / "a.csv", "--run", "r")
    assert [row["value"] for row in command("export", "s", "values", "--run", "r")[0]] == values
