import datetime
import re

import pytest
from django.core.management import CommandError
from django.urls import reverse

from extraction.schema import built_in_source
from reviewapp.access.actors import SYSTEM
from reviewapp.errors import Refused
from reviewapp.files import documents as reading
from reviewapp.files.sources import File
from reviewapp.imports import driver, operations
from reviewapp.imports.discarding import forget_old_uploads
from reviewapp.imports.kinds import KINDS, Options
from reviewapp.imports.models import Import
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.exporting import export_reference
from reviewapp.references.models import Reference
from reviewapp.studies import uploads
from reviewapp.studies.models import Study, UploadPiece
from tests import documents, factories
from tests.commands import command

pytestmark = pytest.mark.django_db

TABLES = {
    "reports": ("case_id,text\nA,one\nB,two", []),
    "values": ("case_id,field,value\nA,sex,F\nB,sex,M", ["--run", "r"]),
    "reference": ("case_id,field,value\nA,sex,F\nB,sex,M", ["--reference", "r"]),
    "verdicts": (
        "case_id,field,value,reviewer,verdict\nA,sex,F,x,Agree\nA,sex,F,y,No\nA,sex,F,z,",
        ["--round", "r"],
    ),
    "codes": ("case_id,code\nC1,I50\nC1,N17", []),
}


@pytest.fixture
def take(tmp_path):
    def take(kind, text, *options, study="s", name="a.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        (counts,), said = command(f"import_{kind}", study, tmp_path / name, *options)
        return tuple(int(counts[each]) for each in ("new", "unchanged", "changed")), said

    return take


def begin(study, content, name, kind="reports"):
    actor = factories.member(study, "coordinator")
    file, options = File.of(name, content), Options(name="r")
    return operations.begin_import(actor=actor, study=study, kind=kind, file=file, options=options)


def finished(begun):
    factories.work()
    begun.refresh_from_db()
    return begun


@pytest.mark.parametrize("kind", TABLES)
def test_every_kind_has_a_dry_run_can_be_repeated_and_takes_any_headings(kind, take):
    factories.study(cases=1, name="s")
    text, options = TABLES[kind]
    assert take(kind, text, *options, "--dry-run")[0] == (2, 0, 0)
    assert take(kind, text, *options)[0] == (2, 0, 0)
    odd = "Extract\n\n" + text.replace("case_id", "Pat. no").replace(",", ";")
    assert take(kind, odd, *options, "--column", "case_id=Pat. no")[0] == (0, 2, 0)


def test_a_dry_run_makes_no_study(take):
    take("reports", TABLES["reports"][0], "--dry-run")
    assert not Study.objects.exists()


@pytest.mark.parametrize("kind", ["values", "verdicts"])
def test_invariant_3_a_changed_file_does_not_change_what_was_imported(kind, take):
    text, options = TABLES[kind]
    take(kind, text, *options)
    with pytest.raises(CommandError, match=r"0 new, [12] changed and 0 missing"):
        take(kind, text.replace(",F", ",M"), *options)


def test_a_wide_table_with_decimal_commas_gives_the_long_tables_values(take):
    take("values", "case_id,field,value\n007,sex,F\n007,pet_suv,2.5\n8,sex,M", "--run", "long")
    _, said = take("values", "MRN;SEX ;Pet SUV;Ward\n007;F;2,5;a\n8;M;;b", "--run", "wide")
    long, wide = (command("export", "s", "values", "--run", each)[0] for each in ("long", "wide"))
    assert (
        [row["value"] for row in wide]
        == [row["value"] for row in long]
        == ["female", "2.5", "male"]
    )
    assert "a.csv, column Ward: it names no field" in said


def test_dates_among_values_are_settled_by_the_file_or_the_user(take):
    dated = '\n[[fields]]\nkey = "seen"\nlabel = "Seen"\ntype = "date"\ndefinition = "When."\n'
    factories.study(cases=0, name="s", schema_source=built_in_source("mobility") + dated)
    with pytest.raises(CommandError, match="day or the month first"):
        take("values", "id,seen\n1,03/04/2019", "--run", "a")
    take("values", "id,seen\n1,03/04/2019", "--run", "a", "--date-order", "month-first")
    take("values", "id,seen\n1,03/04/2019\n2,25/04/2019", "--run", "b")
    firsts = [command("export", "s", "values", "--run", each)[0][0]["value"] for each in "ab"]
    assert firsts == ["2019-03-04", "2019-04-03"]


def test_what_a_spreadsheet_has_spoilt_is_set_aside(take):
    _, said = take("reports", f"case_id,text\n1.23457E+11,one\nB,{'a' * 32_767}\nC,whole")
    assert "row 2 (case 1.23457E+11): a spreadsheet has shortened" in said
    assert "row 3 (case B): Excel has cut it short" in said


def test_documents_are_previewed_by_a_worker_read_once_and_then_forgotten(monkeypatch):
    study = factories.study(cases=0)
    files = {"1_path_2019-04-03.txt": "Words.", "2_path.docx": "not Word", "list.doc": "old"}
    begun = begin(study, documents.zipped(files), "a.zip")
    assert begun.is_owed
    summary = finished(begun).summary
    assert (summary["new"], summary["set_aside"], study.cases.count()) == (1, 2, 0)

    monkeypatch.setattr(reading, "read_document", None)
    operations.confirm_import(actor=begun.actor, begun=begun)
    assert finished(begun).summary | {"details": None} == summary | {"details": None}
    assert study.cases.get().reports.get().date == datetime.date(2019, 4, 3)
    assert not UploadPiece.objects.exists()
    with pytest.raises(Refused, match="moved on"):
        operations.confirm_import(actor=begun.actor, begun=begun)


def test_an_old_upload_loses_its_import_before_any_of_its_pieces(monkeypatch):
    study, importable = factories.study(cases=0), []
    monkeypatch.setattr(uploads, "PIECE_BYTES", 8)
    old, new = (begin(study, b"case_id,text\n1,a", "a.csv") for _ in range(2))
    yesterday = old.upload.uploaded_at - datetime.timedelta(hours=25)
    study.uploads.filter(pk=old.upload_id).update(uploaded_at=yesterday)
    monkeypatch.setattr(uploads, "give_way", lambda: importable.append(Import.objects.get()))
    forget_old_uploads()
    assert importable == [new, new]
    assert (study.uploads.get(), UploadPiece.objects.count()) == (new.upload, 2)


def test_a_file_that_is_discarded_while_it_is_being_stored_leaves_nothing(monkeypatch):
    study = factories.study(cases=0)
    begun, caution = begin(study, b"case_id,text\n1,a", "a.csv"), driver.accent_caution

    def discard_once_read(source):
        operations.discard_import(actor=begun.actor, begun=begun)
        return caution(source)

    monkeypatch.setattr(driver, "accent_caution", discard_once_read)
    Import.objects.update(stage=Import.Stage.STORING)
    factories.work()
    assert (study.cases.count(), UploadPiece.objects.count()) == (0, 0)


def test_an_exported_reference_is_previewed_and_then_stored_with_its_hash(take):
    take("reference", TABLES["reference"][0], "--reference", "r")
    original, study = Reference.objects.get(), factories.study(cases=0)
    zipped = export_reference(actor=SYSTEM, reference=original).zipped()
    begun = finished(begin(study, zipped, "a.zip", "reference"))
    assert (begun.summary["new"], study.references.count()) == (2, 0)
    finished(operations.confirm_import(actor=begun.actor, begun=begun))
    assert study.references.get().digest == original.digest


def test_someone_who_has_lost_their_role_imports_nothing():
    study = factories.study(cases=0)
    begun = finished(begin(study, documents.zipped({"1.txt": "Words."}), "a.zip"))
    operations.confirm_import(actor=begun.actor, begun=begun)
    study.memberships.all().delete()
    assert finished(begun).problem
    assert not study.cases.exists()


def test_placeholders_and_dates_that_would_be_guessed_are_set_aside(take):
    rows = ["#N/A,a,", "NULL,b,", "1,NULL,", "2,c,190403", "3,d,13/04/68", "NA,e,13/04/19"]
    counts, said = take("reports", "\n".join(["id,text,date", *rows]))
    assert (counts, said.count("Set aside")) == ((1, 0, 0), 5)


def test_outcomes_are_imported_under_the_mapping_that_was_previewed(client):
    study = factories.study(cases=1)
    table = b"id,OS time,OS,age\nC1,3,gone,50\nC2,4,here,60\nC3,-1,gone,70"
    begun = begin(study, table, "a.csv", "outcomes")
    assert "days, months or years" in begun.problem
    client.force_login(begun.actor)
    address = f"/studies/{study.pk}/import/{begun.pk}/"
    form = {"id": "id", "form": "times", "unit": "years", "import": ""}
    form |= {"time0-name": "OS", "time0-time": "OS time", "time0-event": "OS"}
    assert "dead or alive" in client.post(address, form, follow=True).text
    form |= {"code0-0": "yes", "code0-1": "no"}
    preview = client.post(address, form, follow=True).context["summary"]
    assert (preview["new"], preview["set_aside"], preview["details"]["remarks"]) == (3, 1, 2)
    assert not study.outcome_tables.exists()
    client.post(address, form)
    stored = study.outcome_tables.get().rows.get(case__identifier="C1")
    assert (stored.endpoints["OS"][:2], stored.covariates) == ([36, True], {"age": 50})


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_that_cannot_be_read_is_named_and_discarding_it_asks_for_another(client, kind):
    study = factories.study(cases=1)
    begun = begin(study, "id,text\n1,Опухоль".encode("cp1251"), "ward.csv", kind)
    client.force_login(begun.actor)
    page = client.get(address := f"/studies/{study.pk}/import/{begun.pk}/")
    assert "ward.csv: Read as Western European" in page.text
    assert "case_from" not in page.text
    assert client.post(address, {"discard": ""}).url == f"/studies/{study.pk}/import/{kind}/"


@pytest.mark.parametrize(
    ("encoding", "text", "shown"),
    [
        ("windows-1252", "Hôpital", "Hôpital"),
        ("mac-roman", "niño", "ni–o"),
        ("windows-1250", "język", "jêzyk"),
        ("utf-8", "węzły", None),
        ("utf-16", "węzły", None),
        ("windows-1252", "plain", None),
    ],
)
def test_accents_that_had_to_be_guessed_are_shown_as_read(client, tmp_path, encoding, text, shown):
    study, table = factories.study(cases=0), tmp_path / "a.csv"
    table.write_text(f"case_id,text\nA,{text}", encoding)
    begun = finished(begin(study, table.read_bytes(), table.name))
    client.force_login(begun.actor)
    preview = client.get(reverse("import", args=[study.pk, begun.pk])).text
    for said in (preview, command("import_reports", "s", table, "--dry-run")[1]):
        assert re.findall(r"Western European, which gives: (\S+)\.", said) == [shown] * bool(shown)


def test_the_page_of_a_file_that_went_with_an_erasure_says_so_and_leads_back(client):
    study = factories.study(cases=1)
    begun = begin(study, b"case_id,text\n1,a", "a.csv")
    erase_case(actor=SYSTEM, case=study.cases.get())
    client.force_login(begun.actor)
    page = client.get(reverse("import", args=[study.pk, begun.pk])).text
    assert "a case has been erased" in page
    assert "Back to the study" in page
