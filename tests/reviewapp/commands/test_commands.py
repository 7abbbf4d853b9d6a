from datetime import timedelta

import pytest
from django.core.management import CommandError

from reviewapp.jobs import claims
from reviewapp.studies.models import Study
from tests import factories, needs
from tests.commands import command, read_csv
from tests.stand_in import cut_off, status

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def write(tmp_path):
    def make(text, name="file.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return make


def values(study, run):
    rows, _ = command("export", study, "values", "--run", run)
    return {(row["case_id"], row["field"]): row for row in rows}


def test_the_tcga_reports_import_and_patterns_extracts_them_all():
    path = needs.shared("data/tcga-hnsc/reports.csv")
    (summary,), said = command("import_reports", "tcga", path)
    assert (summary["new"], summary["set_aside"]) == ("315", "28")
    blank = [row["case_id"] for row in read_csv(path) if not row["text"].strip()]
    assert all(f"(case {each}): the report is blank" in said for each in blank)

    (summary,), _ = command("extract", "tcga", "--run", "baseline", "--model", "patterns")
    assert (summary["done"], summary["failed"]) == ("315", "0")
    exported = values("tcga", "baseline")
    assert len({case for case, _ in exported}) == 315
    assert {row["state"] for row in exported.values()} == {"found", "not_inferred"}
    assert all(row["evidence"] for row in exported.values() if row["state"] == "found")


def test_every_worked_value_comes_right_through_import_and_export():
    path = needs.shared("cases/values.csv")
    command("import_values", "other tool", path, "--run", "imported")
    exported = values("other tool", "imported")
    assert {key: (row["value"], row["original"]) for key, row in exported.items()} == {
        (row["case_id"], row["field"]): (row["expected"], row["value"]) for row in read_csv(path)
    }


def test_imported_values_keep_what_cannot_be_read_and_name_what_cannot_be_used(write):
    path = write("case_id,field,value\n1,Sex,=x\n1,sex,male\n1,height,180\n1,pack_years,\n")
    _, said = command("import_values", "s", path, "--run", "r")
    assert [line.split(": ")[1][:14] for line in said.splitlines()[:-1]] == [
        "an earlier row",
        "the schema has",
        "its value is b",
    ]
    (row,) = values("s", "r").values()
    assert (row["state"], row["value"]) == ("unreadable", "'=x")


def test_the_export_has_the_corrected_value_beside_the_original():
    factories.run(factories.study(cases=1, name="s"), name="r")
    row = values("s", "r")["C1", "pack_years"]
    assert list(row)[:6] == ["case_id", "field", "value", "state", "original", "evidence"]
    assert (row["value"], row["original"], row["basis"]) == ("30", "Not inferred", "computed")
    assert "30 years" in row["evidence"]


def test_repeating_extract_resumes_retries_and_extends(stand_in):
    factories.study(cases=3, name="s")
    extract = ["extract", "s", "--run", "r", "--model", stand_in.model, "--fields", "sex,pet_suv"]
    stand_in.script = [None, cut_off]
    (summary,), said = command(*extract, "--limit", 2)
    assert (summary["done"], summary["failed"]) == ("1", "1")
    assert "cut off" in said
    failed = values("s", "r")["C1", "sex"]
    assert (failed["value"], failed["state"]) == ("", "failed")

    assert command(*extract, "--limit", 2)[0][0]["done"] == "2"
    assert command(*extract)[0][0]["done"] == "3"
    assert len(stand_in.requests) == 1 + 3 + 1  # the trial, each case, and the one retry
    with pytest.raises(CommandError, match="--mode 2"):
        command(*extract, "--mode", 1)
    with pytest.raises(CommandError, match="its model is"):
        command("extract", "s", "--run", "r", "--model", "patterns")


def test_extract_says_why_it_waits_for_a_busy_server(stand_in, monkeypatch):
    monkeypatch.setattr(claims, "LEASE", timedelta(seconds=2))
    factories.study(cases=1, name="s")
    stand_in.script = [status(503)]
    (summary,), said = command("extract", "s", "--run", "r", "--model", stand_in.model)
    assert (summary["done"], said.count("is busy")) == ("1", 1)


@pytest.mark.parametrize(
    "words",
    [
        ["extract", "s", "--run", "r", "--model"],
        ["experiment", "s", "--experiment", "e", "--repeats", 2, "--models"],
    ],
)
def test_a_command_ends_when_the_server_stays_busy(stand_in, monkeypatch, settings, words):
    factories.study(cases=1, name="s")
    stand_in.behaviour = status(503)
    monkeypatch.setattr(claims, "LEASE", timedelta(seconds=1))
    settings.OLLAMA_TIMEOUT = 1
    with pytest.raises(CommandError, match=r"Gave up.* is busy"):
        command(*words, stand_in.model)
    monkeypatch.undo()
    stand_in.behaviour, settings.OLLAMA_TIMEOUT = None, 60
    assert command(*words, stand_in.model)[0][0]["failed"] == "0"


def test_the_same_words_resume_a_run_whose_settings_were_adjusted(stand_in):
    factories.reports(factories.study(cases=0, name="s"), "1", **{"operative note": "A man."})
    stand_in.context_length = 8192
    extract = ["extract", "s", "--run", "r", "--model", stand_in.model.upper(), "--fields", "sex"]
    extract += ["--context", 32768, "--kinds", "Operative note, pathology"]
    assert command(*extract)[0] == command(*extract)[0]
    with pytest.raises(CommandError, match="--context 8192"):
        command(*extract, "--context", 4096)
    with pytest.raises(CommandError, match="the default rules"):
        command(*extract, "--as-published")


@pytest.mark.parametrize("option", ["--temperature=nan", "--temperature=-1", "--seed=-1"])
def test_a_setting_that_no_model_can_keep_to_is_refused(stand_in, option):
    study = factories.study(cases=1, name="s")
    with pytest.raises(CommandError, match="from 0 to"):
        command("extract", "s", "--run", "r", "--model", stand_in.model, option)
    assert not study.runs.exists()


def test_a_study_can_have_a_schema_from_a_file(write):
    schema = write(
        'name = "breast"\ntitle = "Breast"\n[[fields]]\nkey = "er"\nlabel = "ER"\n'
        'type = "choice"\ndefinition = "Oestrogen receptor."\ncues = ["ER"]\n'
        'options = [{value = "positive"}, {value = "negative"}]',
        "breast.toml",
    )
    command("import_reports", "b", write("case_id,text\n1,ER: negative."), "--schema", schema)
    command("extract", "b", "--run", "r", "--model", "patterns")
    assert values("b", "r")["1", "er"]["value"] == "negative"


def test_verdicts_in_other_words_and_cases_count_once(write):
    path = write(
        "case_id,field,value,reviewer,verdict\n1,sex,M,Dr A,AGREE\n1,sex,M,dr a,yes\n"
        "1,sex,M,B,disagree\n1,sex,M,B,Agree\n1,sex,M,C,maybe\n1,sex,F,C,Agree\n"
    )
    (summary,), said = command("import_verdicts", "s", path, "--round", "forms")
    assert (summary["reviewers"], summary["verdicts"], summary["set_aside"]) == ("2", "2", "3")
    assert "“maybe” is not Agree" in said


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        (["import_reports"], "name,text\nA,b", "no column named case_id"),
        (["import_reports"], "case_id,text,date\n1,a,03/04/2019", "day or the month"),
        (["import_reports", "--schema", "spleen"], "case_id,text\n1,a", "neither a file nor"),
        (["import_values", "--run", "r"], "case_id,field,value\n1,height,2", "No row can be used"),
        (
            ["import_verdicts", "--round", "r"],
            "case_id,field,value\n1,sex,M",
            "reviewer or verdict",
        ),
    ],
)
def test_a_refused_file_leaves_nothing_behind(write, arguments, text, message):
    with pytest.raises(CommandError, match=message):
        command(arguments[0], "new", write(text), *arguments[1:])
    assert not Study.objects.exists()


def test_a_wrong_name_or_path_gets_one_clear_message(tmp_path):
    factories.study(cases=0, name="Real")
    with pytest.raises(CommandError, match=r"no study named “Reel”\. To choose from: “Real”"):
        command("export", "Reel", "values", "--run", "r")
    with pytest.raises(CommandError, match=r"absent\.csv: No such file"):
        command("import_reports", "Real", tmp_path / "absent.csv")
    with pytest.raises(CommandError, match=r"no folder .*absent\. Make it"):
        command("backup", tmp_path / "absent" / "backup.zip")
    with pytest.raises(CommandError, match="a name of its own"):
        command("split", "Real", "--split", "a=2", "--holdout", "a=1")


def test_invariant_4_not_even_a_command_reads_an_open_round():
    factories.open_round(factories.run(factories.study(cases=1, name="s")), name="open")
    for arguments in (["analyze", "s", "accuracy"], ["export", "s", "reference"]):
        with pytest.raises(CommandError, match="still open"):
            command(*arguments, "--round", "open")
