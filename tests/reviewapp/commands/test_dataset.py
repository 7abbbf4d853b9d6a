"""The dataset from the command line."""

import shlex

import pytest
from django.core.management import CommandError

from tests import factories, references
from tests.commands import command
from tests.datasets import edit
from tests.stand_in import cut_off

pytestmark = pytest.mark.django_db(transaction=True)
SIZE = "primary_tumor_size"


@pytest.fixture
def study():
    made = factories.study(cases=2, name="my study")
    factories.run(made, name="first")
    return made


@pytest.fixture
def write(tmp_path):
    def make(text):
        (tmp_path / "file.csv").write_text(text, "utf-8")
        return tmp_path / "file.csv"

    return make


def exported(*options, with_risks=False):
    """A risk moves with whatever else is learnt, so it is left out of comparisons."""
    rows, _ = command("export", "my study", "dataset", *options)
    blank = {} if with_risks else {"risk": ""}
    return {(row["case_id"], row["field"]): row | blank for row in rows}


def shown(key, case_id="C1"):
    row = exported()[case_id, key]
    return row["value"], row["source"]


def test_the_export_has_each_value_with_its_bound_and_its_true_source(study):
    references.adopted(study, {("C1", "pathological_tnm"): "cN1"})
    edit(study, SIZE, "over 4 cm", actor=factories.member(study, "coordinator", name="Ada"))
    rows = exported(with_risks=True)
    assert list(rows["C1", SIZE].items()) == [
        *{"case_id": "C1", "field": SIZE, "value": ">40", "state": "found"}.items(),
        *{"source": "edited", "risk": "0.0", "in_full": ">40"}.items(),
        *{"part_sources": "", "given_by": "Ada"}.items(),
    ]
    assert 0 < float(rows["C1", "pathological_tnm"].pop("risk")) < 1
    assert list(rows["C1", "pathological_tnm"].values())[2:] == [
        *("T2N1", "found", "raw", "pT2 cN1", "T: raw; N: registry", "Registry, version 1; first")
    ]
    assert shown("pack_years") == ("30", "corrected")
    assert rows["C2", "pet_suv"]["value"] == "Not inferred"


def test_story_corrected_conditions_are_exported_beside_the_score_that_follows(study, write):
    (conditions,) = [study.schema_version.schema.rules.charlson.conditions]
    score = study.schema_version.schema.rules.charlson.score
    before = int(shown(score)[0])
    listed = "COPD; heart failure; dementia; myocardial infarction"
    path = write(f"case_id,field,value,reason\nC1,{conditions},{listed},In the clinic's letter\n")
    command("import_edits", "my study", path)
    assert shown(conditions)[1] == "edited"
    assert shown(score) == (str(before + 3), "corrected")
    (cohort, _), _ = command("export", "my study", "cohort")
    assert cohort[score] == str(before + 3)

    rows, _ = command("dataset", "my study", "undo_edit", "C1", conditions)
    assert {row["field"]: row["value"] for row in rows}[score] == str(before) == shown(score)[0]
    (listed,), _ = command("dataset", "my study", "edits", "--case", "C1")
    assert (listed["reason"], listed["status"]) == ("In the clinic's letter", "undone")
    with pytest.raises(CommandError, match="no edit to undo"):
        command("dataset", "my study", "undo_edit", "C1", conditions)


def test_story_a_registry_stays_out_until_it_is_adopted_and_can_be_taken_out(study, write):
    before = exported()
    path = write(f"case_id,field,value\nC1,{SIZE},30\nForeign,{SIZE},9\n")
    _, said = command("import_reference", "my study", path, "--reference", "The registry")
    (advised,) = [line for line in said.splitlines() if "chartquorum adopt" in line]
    adopting = shlex.split(advised)[1:]
    assert exported() == before

    changes, said = command(*adopting, "--dry-run")
    assert [(row["case_id"], row["before"], row["after"]) for row in changes] == [
        *(("C1", "25", "30"), ("Foreign", "", "9"))
    ]
    assert "Nothing was changed" in said
    assert "would join the dataset and the cohort: Foreign." in said
    assert exported() == before

    made, said = command(*adopting)
    assert made == changes
    assert "1 case with no reports here joined the dataset" in said
    assert command(*adopting)[0] == []
    assert shown(SIZE) == ("30", "registry")
    _, said = command("import_reference", "my study", path, "--reference", "The registry")
    assert "not in the dataset" not in said

    command("import_reference", "my study", write("case_id,sex\nC1,M"), *adopting[2:])
    assert len(command(*adopting, "--undo", "--dry-run")[0]) == 2
    assert shown(SIZE)[0] == "30"
    command(*adopting, "--undo")
    assert exported() == before
    listed, _ = command("adopt", "my study", "--list")
    assert [(row["name"], row["adopted_by"], bool(row["undone_at"])) for row in listed] == [
        *(("The registry", "(system)", True), ("first", "(by itself)", False))
    ]
    with pytest.raises(CommandError, match="not in the dataset"):
        command(*adopting, "--undo")


def test_story_running_one_field_again_loses_no_other(study, stand_in):
    before = exported()
    stand_in.answers["sex"] = lambda text: ["male", [1]]
    again = ["my study", "--run", "again"]
    _, said = command("extract", *again, "--model", stand_in.model, "--fields", "sex")
    assert "chartquorum adopt 'my study' --run again" in said
    assert exported() == before
    for thing in ("dataset", "cohort"):
        _, said = command("export", "my study", thing)
        assert "the run “first”" in said
        assert "not in it: “again”" in said
    assert {key for _, key in exported("--run", "again")} == {"sex"}

    with pytest.raises(CommandError, match="gives no field pack_years"):
        command("adopt", *again, "--fields", "pack_years")
    with pytest.raises(CommandError, match="names no field"):
        command("adopt", *again, "--fields", ",")
    command("adopt", *again, "--fields", "sex")
    after = exported()
    assert after.keys() == before.keys()
    assert {key for key in after if after[key] != before[key]} == {("C1", "sex"), ("C2", "sex")}
    assert "not in it" not in command("export", "my study", "dataset")[1]


def test_adopting_a_run_says_that_it_is_unfinished_or_has_failed_values(study, stand_in):
    factories.run(study, name="waiting", finish=False)
    _, said = command("adopt", "my study", "--run", "waiting", "--dry-run")
    assert "has read 0 of 2 cases" in said
    assert "failed" not in said

    stand_in.script += [None]
    stand_in.behaviour = cut_off
    again = ["my study", "--run", "again"]
    command("extract", *again, "--model", stand_in.model, "--fields", "sex")
    _, said = command("adopt", *again, "--dry-run")
    assert "failed values, which come in too: 2." in said
    assert "unfinished" not in said


def test_rules_that_were_published_since_are_applied_when_asked(study):
    source = study.schema_version.source
    factories.operations.publish_schema(
        actor=factories.SYSTEM, study=study, source=source + "\n# Revised\n"
    )
    command("dataset", "my study", "apply_rules")
    assert study.runs.get().rules.schema_version.number == 2


def test_freezing_comparing_and_exporting_a_version(study):
    with pytest.raises(CommandError, match="not been frozen"):
        exported("--version", "1")
    before = exported()
    (first,), _ = command("dataset", "my study", "freeze")
    again, said = command("dataset", "my study", "freeze")
    assert again == [first]
    assert "Nothing has changed" in said

    edit(study, SIZE, "31")
    (change,), _ = command("dataset", "my study", "differences", "1")
    assert list(change.values())[:7] == ["C1", SIZE, "value", "25", "31", "raw", "edited"]
    command("dataset", "my study", "freeze")
    assert command("dataset", "my study", "differences", "1", "2")[0] == [change]
    assert [row["version"] for row in command("dataset", "my study", "versions")[0]] == ["2", "1"]

    factories.run(study, name="later")
    assert exported("--version", "1", with_risks=True) == before
    _, said = command("export", "my study", "dataset", "--version", "1")
    assert first["sha256"] in said
    assert "“first”" in said
    assert "“later”" in said


def test_edits_need_a_study_and_a_dry_run_stores_none(study, write):
    path = write(f"case_id,field,value,reason\nC1,{SIZE},31,Misread\nC9,{SIZE},31,Misread\n")
    with pytest.raises(CommandError, match="no study named"):
        command("import_edits", "other", path)
    (counts,), said = command("import_edits", "my study", path, "--dry-run")
    assert (counts["new"], counts["set_aside"]) == ("1", "1")
    assert "no such case" in said
    assert not study.edits.exists()
