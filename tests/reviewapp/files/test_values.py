import pytest
from django.core.management import CommandError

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


@pytest.mark.parametrize("heading", ["patient_id", "MRN"])
def test_invariant_10_a_records_number_and_a_patients_id_raise_a_question(tmp_path, heading):
    study = factories.study(cases=0, name="s", schema_source=SCHEMA)
    (table := tmp_path / "a.csv").write_text(f"record_id,{heading},n\n1,2,5\n2,9,6")
    with pytest.raises(CommandError, match=f"record_id or {heading}"):
        command("import_values", "s", table, "--run", "r")
    command("import_values", "s", table, "--run", "r", "--column", f"case_id={heading}")
    assert {case.identifier for case in study.cases.all()} == {"2", "9"}
    table.write_text(f"record_id,{heading},n\n2,2,5\n9,9,6")
    assert command("import_values", "s", table, "--run", "same")[0][0]["new"] == "2"


def test_a_wide_row_without_a_case_is_set_aside_once(tmp_path):
    (table := tmp_path / "a.csv").write_text("id,sex,pack_years\n1,M,5\n,F,6")
    assert command("import_values", "s", table, "--run", "r")[0][0]["set_aside"] == "1"
