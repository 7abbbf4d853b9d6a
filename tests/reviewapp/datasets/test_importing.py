import pytest
from django.core.exceptions import PermissionDenied

from reviewapp.access.actors import SYSTEM
from reviewapp.datasets.changes import settled_and_marked
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import undo_edit
from reviewapp.errors import Refused
from reviewapp.files.sources import File
from reviewapp.imports.kinds import Edits, Options
from reviewapp.studies.operations import publish_schema
from tests import factories
from tests.datasets import edit, value

pytestmark = pytest.mark.django_db
SIZE = "primary_tumor_size"


@pytest.fixture
def study():
    made = factories.study(cases=2)
    factories.run(made)
    return made


def imported(study, *lines, actor=SYSTEM):
    """The counts of new, unchanged and changed, and why each other row was set aside."""
    kind = Edits(actor, study, Options())
    file = File.of("edits.csv", "\n".join(["case_id,field,value,reason", *lines]).encode())
    summary = kind.store(list(kind.read(file)))
    return tuple(summary.changes), [row.cause for row in summary.set_aside]


def test_files_add_to_each_other_and_repeating_one_adds_nothing(study):
    first = [f"C1,{SIZE},3 cm,Misread", f"C1,{SIZE},30,Twice", "C2,Sex,Not inferred,Not said"]
    assert imported(study, *first) == ((2, 1, 0), [])
    assert imported(study, *first) == ((0, 3, 0), [])
    assert imported(study, "C2,sex,M,Letter", f"C2,{SIZE},>4 cm,Letter") == ((1, 0, 1), [])
    assert study.edits.count() == 4
    assert [value(study, SIZE, case)[0] for case in ("C1", "C2")] == ["30", ">40"]
    assert settled_and_marked(Dataset.current(study)) == []


def test_an_old_file_takes_back_neither_a_later_edit_nor_an_undoing(study):
    rows = [f"C1,{SIZE},30,Misread", "C1,sex,male,Misread"]
    imported(study, *rows)
    edit(study, SIZE, "35")
    undo_edit(actor=SYSTEM, case=study.cases.get(identifier="C1"), key="sex", stamp=None)
    counts, causes = imported(study, *rows)
    assert counts == (0, 0, 0)
    assert ["since been changed" in cause for cause in causes] == [True] * 2
    assert (value(study, SIZE)[0], value(study, "sex")[0]) == ("35", "female")
    assert imported(study, f"C1,{SIZE},30,Measured again") == ((0, 0, 1), [])


def test_a_file_adds_nothing_after_its_field_was_renamed(study):
    imported(study, "C1,PET SUV,7,Misread")
    source = study.schema_version.source
    label = study.schema_version.schema.by_key["pet_suv"].label
    publish_schema(actor=SYSTEM, study=study, source=source.replace("pet_suv", "uptake"))
    assert imported(study, f"C1,{label},7,Misread") == ((0, 1, 0), [])


def test_rows_that_cannot_be_used_are_set_aside_and_the_rest_go_in(study):
    bad = {
        "C9,sex,male,Letter": "no such case",
        "C1,height,180,Letter": "no field",
        f"C1,{SIZE},big,Letter": "is not a number",
        f"C1,{SIZE},,Letter": "blank",
        "C1,sex,unknown,Letter": "gives no answer",
        "C1,sex,male,": "no reason",
        f"C1,sex,male,{'a' * 2001}": "2,000 characters",
        "C2,sex,male,Letter": "different value",
        "C2,sex,female,Letter": "different value",
    }
    counts, causes = imported(study, *bad, "C1,ecog_status,2,Letter")
    assert counts == (1, 0, 0)
    for cause, words in zip(causes, bad.values(), strict=True):
        assert words in cause
    assert (study.edits.count(), study.cases.count()) == (1, 2)
    with pytest.raises(Refused, match="No row can be used"):
        imported(study, "C9,sex,male,Letter")


def test_only_a_coordinator_off_the_panel_imports_and_is_the_author(study):
    coordinator = factories.member(study, "coordinator", "reviewer")
    with pytest.raises(PermissionDenied):
        imported(study, "C1,sex,male,Letter", actor=factories.member(study, "reviewer"))
    imported(study, "C1,sex,male,Letter", actor=coordinator)
    assert study.edits.get().author == coordinator
    others = [factories.member(study, "reviewer") for _ in range(2)]
    factories.open_round(study.runs.get(), [coordinator, *others])
    with pytest.raises(PermissionDenied):
        imported(study, "C2,sex,male,Letter", actor=coordinator)
