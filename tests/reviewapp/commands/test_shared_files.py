"""Small files of each awkward kind, from the command to what is stored or extracted."""

import pytest

from tests import needs
from tests.commands import command

pytestmark = pytest.mark.django_db(transaction=True)
SIZE, NO_INVASION = {"primary_tumor_size": "26"}, {"perineural_invasion": "absent"}


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("struck", SIZE),
        ("boxes", NO_INVASION),
        ("note-in-lines.csv", SIZE | NO_INVASION),
        ("pathology.hl7", SIZE | NO_INVASION),
    ],
)
def test_a_file_gives_its_right_values_and_is_unchanged_the_second_time(name, right):
    path = needs.shared(f"cases/files/{name}")
    for counted in ("new", "unchanged"):
        (counts,), _ = command("import_reports", "s", path)
        assert {key: count for key, count in counts.items() if count != "0"} == {counted: "1"}
    command("extract", "s", "--run", "r", "--model", "patterns")
    rows, _ = command("export", "s", "values", "--run", "r")
    assert {row["case_id"] for row in rows} == {"7"}
    assert {row["field"]: row["value"] for row in rows if row["field"] in right} == right
