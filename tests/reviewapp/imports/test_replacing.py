"""An import is sure which report a row replaces, or it asks."""

import cProfile
import datetime
import pstats
import re

import pytest
from django.core.management import CommandError
from django.urls import reverse

from reviewapp.audit.models import Subject
from reviewapp.files.sources import File
from reviewapp.imports import operations
from reviewapp.imports.kinds import Options
from reviewapp.studies.models import Case, Report
from tests import documents, factories, needs
from tests.commands import command

pytestmark = pytest.mark.django_db

TONGUE = "Left tongue glossectomy: squamous cell carcinoma of 26 mm with clear margins."
NECK = "Left neck dissection: 2 of 31 nodes hold carcinoma without extranodal extension."
AMENDED = NECK.replace("2 of", "3 of")


@pytest.fixture
def take(tmp_path):
    def take(*lines, options=()):
        (tmp_path / "a.csv").write_text("\n".join(lines), "utf-8")
        (counts,), take.said = command("import_reports", "s", tmp_path / "a.csv", *options)
        return tuple(int(counts[name]) for name in ("new", "unchanged", "changed", "set_aside"))

    return take


def current(*fields):
    rows = Report.objects.filter(is_current=True).order_by("pk")
    return list(rows.values_list(*fields or ["text"], flat=len(fields) < 2))


def test_a_corrected_report_without_an_id_is_asked_about_and_replaces_the_one_chosen(take):
    take("id,text", f"1,{TONGUE}", f"1,{NECK}")
    corrected = ["id,text", f"1,{AMENDED}", "2,Another patient."]
    with pytest.raises(CommandError, match=r"row 2 \(case 1\).*--if-unsure"):
        take(*corrected)
    assert current() == [TONGUE, NECK]

    take(*corrected, options=["--dry-run"])
    assert "[-2-]{+3+} of 31" in take.said
    assert Subject.objects.filter(case_id=Case.objects.get().pk).exists()
    closest = re.search(r"--answer (\w+=\d+)", take.said)[1]
    for counts in [(1, 0, 1, 0), (0, 2, 0, 0)]:
        assert take(*corrected, options=["--answer", closest]) == counts
        assert sorted(current()) == sorted([TONGUE, AMENDED, "Another patient."])


@pytest.mark.parametrize(
    ("answer", "texts"),
    [("replace", [TONGUE, AMENDED]), ("add", [TONGUE, NECK, AMENDED]), ("skip", [TONGUE, NECK])],
)
def test_one_answer_can_be_given_to_every_question(take, answer, texts):
    take("id,text", f"1,{TONGUE}", f"1,{NECK}")
    take("id,text", f"1,{AMENDED}", options=["--if-unsure", answer])
    assert current() == texts


def test_of_two_rows_only_the_closer_replaces_a_report(take):
    take("id,text", f"1,{NECK}")
    take("id,text", f"1,{TONGUE}", f"1,{AMENDED}", options=["--if-unsure", "replace"])
    assert current("text", "version") == [(TONGUE, 1), (AMENDED, 2)]


def test_an_answer_to_no_row_or_one_report_for_two_rows_is_refused(take):
    take("id,text", f"1,{NECK}")
    both = ["id,text", f"1,{TONGUE}", f"1,{AMENDED}"]
    with pytest.raises(CommandError, match="No row"):
        take(*both, options=["--answer", "abc=add"])
    take(*both, options=["--dry-run"])
    answers = [f"--answer={answer}" for answer in re.findall(r"--answer (\w+=\d+)", take.said)]
    with pytest.raises(CommandError, match="another row"):
        take(*both, options=answers)
    assert current() == [NECK]


STORED = "1,pathology,2020-01-05,,biopsy"
WITH_ID = "1,pathology,2020-01-05,S1,biopsy"


@pytest.mark.parametrize(
    ("stored", "row"),
    [
        ("1,pathology,,,biopsy", "1,pathology,,,resection"),
        ("1,pathology,,NULL,biopsy", "1,pathology,,NULL,resection"),
        ("1,pathology,,0,biopsy", "1,pathology,,0,resection"),
        (STORED, "1,pathology,2020-01-05,,resection"),
        (STORED, "1,,,,resection"),
        (STORED, "1,pathology,2020-05-01,,biopsy"),
        (WITH_ID, "1,pathology,,,resection"),
        (WITH_ID, "1,radiology,,S1,scan"),
        (WITH_ID, "2,pathology,2020-01-05,S1,biopsy"),
        (STORED, "001,pathology,2020-01-05,,biopsy"),
        (WITH_ID, f"{WITH_ID}\n1,pathology,2020-01-05,S1,addendum"),
        (f"{WITH_ID}\n1,pathology,2020-01-05,S1,part B", "1,pathology,,S1,part B amended"),
        (f"{STORED}\n3,,,,other", "2,pathology,2020-01-05,,biopsy\n3,,,,other"),
    ],
)
def test_invariant_10_an_import_never_guesses_which_report_to_replace(take, stored, row):
    take(header := "id,kind,date,report_id,text", stored)
    before = current("pk")
    with pytest.raises(CommandError, match="--if-unsure"):
        take(header, row)
    assert current("pk") == before


@pytest.mark.parametrize(
    ("stored", "row", "counts", "now"),
    [
        (STORED, "1,pathology,2020-03-01,,resection", (1, 0, 0), None),
        (STORED, "1,consultation,2020-01-05,,letter", (1, 0, 0), None),
        (STORED, "1,pathology,2020-01-05,S2,resection", (1, 0, 0), None),
        (STORED, "2,pathology,2020-01-05,,biopsy", (1, 0, 0), None),
        (WITH_ID, "1,pathology,2020-01-05,S2,biopsy", (1, 0, 0), None),
        (WITH_ID, "1,,,,biopsy", (0, 1, 0), WITH_ID),
        (STORED, "1,ｐａｔｈ,,,biopsy", (0, 1, 0), STORED),
        ("1,report,,501,biopsy", "1,,,501.0,biopsy", (0, 1, 0), "1,report,,501,biopsy"),
        (STORED, WITH_ID, (0, 0, 1), WITH_ID),
        (STORED, "1,radiology,,,biopsy", (0, 0, 1), "1,radiology,2020-01-05,,biopsy"),
        (
            WITH_ID,
            "1,radiology,2020-05-01,S1,biopsy",
            (0, 0, 1),
            "1,radiology,2020-05-01,S1,biopsy",
        ),
        (WITH_ID, "1,,,S1,amended", (0, 0, 1), "1,pathology,2020-01-05,S1,amended"),
    ],
)
def test_where_it_is_sure_it_does_not_ask(take, stored, row, counts, now):
    take(header := "id,kind,date,report_id,text", stored)
    assert take(header, row)[:3] == counts
    rows = current("case__identifier", "kind", "date", "label", "text")
    assert [",".join(str(cell or "") for cell in row) for row in rows] == (
        [now] if now else [stored, row]
    )
    assert take(header, row)[:3] == (0, 1, 0)


def test_the_same_text_under_two_accession_numbers_is_two_reports(take):
    rows = ["id,Accession #,text", "1,S1,Benign.", "1,S2,Benign."]
    assert (take(*rows), take(*rows)) == ((2, 0, 0, 0), (0, 2, 0, 0))


@pytest.mark.parametrize(
    "nothing", ["NULL", "Null", "\\N", "N/A", "NA", "nan", "None", "-", "<NA>"]
)
def test_null_and_its_kin_are_no_kind_date_or_id(take, nothing):
    assert take("id,text,kind,date,index_date,report_id", "1,a" + f",{nothing}" * 4)[0] == 1
    assert current("kind", "date", "label", "case__index_date") == [("report", None, "", None)]


@pytest.mark.parametrize("never", ["0000-00-00", "1900-01-01 00:00:00.000", "12/31/9999"])
def test_a_date_that_a_database_writes_for_none_is_none(take, never):
    take("id,text,date", f"1,a,{never}")
    assert current("date") == [None]


def test_a_changed_index_date_is_a_change(take):
    take("id,text,index_date", "1,a,2020-01-05", "1,b,2020-01-05", "2,c,2020-01-05")
    changed = ["id,text,index_date", "1,a,2020-05-01", "1,b,2020-05-01", "2,c,2020-01-05"]
    assert take(*changed, options=["--dry-run"]) == (0, 2, 1, 0)
    assert "case 1 changes from 2020-01-05 to 2020-05-01" in take.said
    assert (take(*changed), take(*changed)) == ((0, 2, 1, 0), (0, 3, 0, 0))


def test_an_old_file_does_not_undo_a_correction(take):
    take(header := "id,report_id,text", "1,S1,first")
    take(header, "1,S1,second")
    with pytest.raises(CommandError, match="earlier version"):
        take(header, "1,S1,first")
    take(header, "1,S1,first", options=["--if-unsure", "replace"])
    assert current("text", "version") == [("first", 3)]


def test_a_corrected_case_id_moves_the_report_when_that_is_the_answer(take):
    take(header := "id,report_id,text", "12,S1,biopsy")
    assert take(header, "21,S1,biopsy", options=["--if-unsure", "replace"]) == (0, 0, 1, 0)
    assert current("case__identifier") == ["21"]
    assert take(header, "12,S1,biopsy") == (0, 0, 0, 1)
    assert "moved to another case" in take.said


def test_one_answer_for_all_moves_no_report_on_its_text_alone(take):
    take("id,text", "1,Benign.", "2,Other.")
    with pytest.raises(CommandError, match="Another case"):
        take("id,text", "3,Benign.", "2,Other.", options=["--if-unsure", "replace"])


def test_a_laboratorys_corrected_result_is_a_new_version(tmp_path):
    final = needs.shared("cases/files/pathology.hl7")
    (corrected := tmp_path / "a.hl7").write_bytes(final.read_bytes().replace(b"26 mm", b"36 mm"))
    for path in (final, corrected):
        command("import_reports", "s", path)
    ((text, version),) = current("text", "version")
    assert ("36 mm" in text, version) == (True, 2)


def test_a_table_gives_ids_to_reports_that_came_as_files(take):
    factories.upload(factories.study(cases=0, name="s"), TONGUE, "0021_biopsy_2.txt")
    assert take("id,report_id,text", f"0021,S19-1,{TONGUE}") == (0, 0, 1, 0)


@pytest.mark.parametrize(
    "row",
    [
        "1,,,Note {n} {edition}",
        "1,,S{n},Note {n} {edition}",
        "1,{day},,Same",
        "{edition}{n},,,Same",
    ],
)
def test_matching_grows_no_faster_than_the_file(row):
    def calls(count):
        study, profile = factories.study(cases=0), cProfile.Profile()
        for edition in (1, 2):
            days = (
                datetime.date(2000 + edition * 5, 1, 1) + datetime.timedelta(n)
                for n in range(count)
            )
            rows = [row.format(n=n, edition=edition, day=day) for n, day in enumerate(days)]
            table = "\n".join(["id,date,report_id,text", *rows])
            profile.runcall(factories.upload, study, table, if_unsure="add")
        return pstats.Stats(profile).total_calls

    assert calls(150) < 3.3 * calls(50)


def test_a_files_name_is_no_report_id(tmp_path):
    def send(name, text):
        (tmp_path / "a.zip").write_bytes(documents.zipped({name: text}))
        command("import_reports", "s", tmp_path / "a.zip")

    send("0021_biopsy.txt", "first")
    with pytest.raises(CommandError, match="--if-unsure"):
        send("0021_biopsy.txt", "second")
    send("0021_biopsy_2.txt", "second")
    assert current() == ["first", "second"]


class Preview:
    def __init__(self, client, study, table):
        actor, file = factories.member(study, "coordinator"), File.of("a.csv", table.encode())
        begun = operations.begin_import(
            actor=actor, study=study, kind="reports", file=file, options=Options()
        )
        client.force_login(actor)
        self.client, self.address = client, reverse("import", args=[study.pk, begun.pk])
        self.page = client.get(self.address)

    def press(self, button, *answers, **choices):
        form = self.page.context["form"]
        posted = {field.name: field.value() or "" for field in form} | choices | {button: ""}
        posted |= {field.name: answer for field, answer in zip(form.answers, answers, strict=False)}
        self.page = self.client.post(self.address, posted, follow=True)
        return self.page.text


def test_the_preview_shows_the_difference_and_imports_nothing_until_it_is_answered(client):
    study = factories.study(cases=0)
    factories.upload(study, f"id,text\n1,{TONGUE}\n1,{NECK}")
    preview = Preview(client, study, f"id,text\n1,{AMENDED} <b>")
    assert "<del>2</del><ins>3</ins> of 31" in preview.page.text
    assert "&lt;b&gt;" in preview.page.text
    assert Subject.objects.filter(case_id=study.cases.get().pk).exists()
    assert "needs an answer" in preview.press("import")
    assert current() == [TONGUE, NECK]
    assert "is imported" in preview.press("import", Report.objects.get(text=NECK).pk)
    assert current() == [TONGUE, f"{AMENDED} <b>"]


def test_a_replacement_that_is_sure_is_listed_too_and_can_be_declined(client):
    study = factories.study(cases=0)
    factories.upload(study, f"id,report_id,text\n1,S1,{NECK}")
    preview = Preview(client, study, f"id,report_id,text\n1,S1,{AMENDED}")
    assert "<del>2</del><ins>3</ins>" in preview.page.text
    preview.press("import", "add")
    assert current() == [NECK, AMENDED]


def test_an_answer_is_asked_again_if_its_report_has_changed_since_the_preview(client):
    study = factories.study(cases=0)
    factories.upload(study, f"id,text\n1,{NECK}")
    preview, seen = Preview(client, study, f"id,text\n1,{AMENDED}"), Report.objects.get().pk
    factories.upload(study, f"id,text\n1,{TONGUE}", if_unsure="replace")
    assert "is imported" not in preview.press("import", seen)
    assert current() == [TONGUE]
    assert "needs an answer" in preview.press("again")


def test_answering_reads_no_document_again(monkeypatch):
    study = factories.study(cases=1)
    file = File.of("a.zip", documents.zipped({"C1_path.txt": TONGUE}))
    actor = factories.member(study, "coordinator")
    begun = operations.begin_import(
        actor=actor, study=study, kind="reports", file=file, options=Options()
    )
    factories.work()
    begun.refresh_from_db()
    monkeypatch.setattr("reviewapp.files.documents.read_document", None)
    operations.revise_import(actor=actor, begun=begun, options=Options(if_unsure="add"))
    factories.work()
    begun.refresh_from_db()
    assert begun.summary["new"] == 1
