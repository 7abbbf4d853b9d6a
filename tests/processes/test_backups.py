import csv
import io
import os
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests import needs
from tests.damage import DAMAGES
from tests.factories import PASSWORD
from tests.installation import Installation, new_database, sign_in, wait_for
from tests.stand_in import StandIn

MARKER = "zebra-striped"
STUDY = f"""
    from reviewapp.references.operations import freeze_reference
    from reviewapp.analyses.rounds.operations import analyze_round
    made = study(cases=2, name="s")
    reports(made, "GONE", pathology="A {MARKER} tumour. pT1 pN0.")
    round_ = open_round(run(made, name="r"))
    for reviewer in panel(round_):
        review(round_, reviewer)
    freeze_reference(actor=SYSTEM, round_=close(round_))
    print(member(made, "analyst").username)
"""
STATE = """
    from reviewapp.references.models import Reference
    from reviewapp.studies.models import Case
    print([str(each) for each in Case.objects.order_by("pk")])
    print([*Reference.objects.values_list("version", "digest")])
"""


def test_a_restore_while_serving_gives_all_back_but_an_erased_case(tmp_path, services):
    with StandIn() as ollama, Installation(tmp_path, OLLAMA_HOST=ollama.host, **services) as site:
        url, _ = site.serve()
        client = sign_in(url, username := site.run(STUDY), PASSWORD)
        whole = site.run(STATE)
        site.table("backup", "first.zip")
        site.table("erase", "s", "GONE", "--for-good")
        if not services:
            stored = b"".join(map(Path.read_bytes, (tmp_path / "data").glob("*.sqlite3*")))
            assert b"partial glossectomy" in stored
            assert MARKER.encode() not in stored
        erased = site.run(STATE)
        (tmp_path / "later.csv").write_text("id,text\nLATER,words")
        site.table("import_reports", "s", "later.csv")

        (tmp_path / "cut.zip").write_bytes((tmp_path / "first.zip").read_bytes()[:-99])
        assert "Nothing was changed" in site.attempt("restore", "cut.zip").stderr
        assert "erased again: 1" in site.attempt("restore", "first.zip").stderr
        assert site.run(STATE) == erased != whole
        assert client.get("/").status_code == 302
        assert sign_in(url, username, PASSWORD).get("/studies/1/cases/1/").status_code == 200
        wait_for(lambda: client.get("/health/alive/").status_code == 200, "the worker")
        assert {row["part"] for row in site.table("doctor")} >= {
            "Database",
            "Worker",
            "Ollama",
            "Disk",
        }
        assert MARKER not in site.log


@pytest.mark.usefixtures("migrated")
def test_a_migration_is_backed_up_first_and_that_backup_mends_a_ruined_database(tmp_path):
    with StandIn() as ollama:
        site = Installation(tmp_path, OLLAMA_HOST=ollama.host)
    site.run("study(1, name='s')")
    site.table("migrate", "imports", "zero", "--no-backup")
    assert site.table("export", "s", "cohort") == [{"case_id": "C1"}]
    (backup,) = (tmp_path / "data/backups").glob("before-migration-*.zip")

    (tmp_path / "data/chartquorum.sqlite3").write_bytes(b"ruined" * 999)
    examined = site.attempt("doctor")
    failing = {
        row["part"] for row in csv.DictReader(io.StringIO(examined.stdout)) if row["state"] == "bad"
    }
    assert (examined.returncode, failing - {"Disk"}) == (1, {"Database", "Ollama"})
    site.table("restore", backup)
    assert site.table("export", "s", "cohort") == [{"case_id": "C1"}]


@pytest.mark.usefixtures("migrated")
def test_what_a_newer_release_stored_is_refused_and_an_earlier_backup_leads_back(tmp_path):
    site = Installation(tmp_path)
    (tmp_path / "a.csv").write_text("id,text\nA,words")
    site.table("import_reports", "s", "a.csv")
    site.table("backup", "before.zip")
    with closing(sqlite3.connect(tmp_path / "data/chartquorum.sqlite3")) as database, database:
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('studies', 'later', date())"
        )
    with zipfile.ZipFile(tmp_path / "later.zip", "w") as later:
        later.writestr("manifest.json", '{"format_version": 99}')

    assert "A newer release" in site.attempt("export", "s", "cohort").stderr
    assert "A newer release" in site.attempt("restore", "later.zip").stderr
    site.table("restore", "before.zip")
    assert site.table("export", "s", "cohort") == [{"case_id": "A"}]


@pytest.mark.usefixtures("migrated")
def test_a_server_that_is_running_takes_up_a_restore_over_its_damaged_file(tmp_path):
    with StandIn() as ollama, Installation(tmp_path, OLLAMA_HOST=ollama.host) as site:
        url, _ = site.serve()
        username = site.run("print(member(study(1), 'coordinator').username)")
        client = sign_in(url, username, PASSWORD)
        site.table("backup", "backup.zip")
        DAMAGES["a page of cases"](tmp_path / "data/chartquorum.sqlite3")
        assert "Failing: Database" in site.attempt("doctor").stderr
        assert client.get("/health/alive/").json()["database"] is False
        site.table("restore", "backup.zip")
        assert sign_in(url, username, PASSWORD).get("/studies/1/cases/").status_code == 200
        wait_for(lambda: client.get("/health/alive/").status_code == 200, "the worker")


@pytest.mark.parametrize(
    "words", ["backup out.zip", "doctor", "export s cohort", "audit", "erase s C1 --for-good"]
)
def test_a_mistyped_data_directory_is_refused_and_not_made(tmp_path, words):
    done = Installation(tmp_path).attempt(*words.split())
    assert done.returncode == 1
    assert f"no ChartQuorum database in {tmp_path / 'data'}" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.fixture
def postgres(postgres_server):
    with new_database(postgres_server) as database:
        yield database


def test_a_backup_by_a_client_that_is_newer_than_the_server_restores(tmp_path, postgres):
    newer = needs.service("TEST_POSTGRES_17", "the folder of PostgreSQL 17's client programs")
    path = f"{newer}{os.pathsep}{os.environ['PATH']}"
    site = Installation(tmp_path, DATABASE_URL=postgres, PATH=path)
    assert "no ChartQuorum database in “chartquorum_" in site.attempt("backup", "b.zip").stderr

    (tmp_path / "a.csv").write_text('id,text\nA,"Kept.\nSET unknown = 0;"')
    site.table("import_reports", "s", "a.csv")
    site.table("backup", "b.zip")
    with zipfile.ZipFile(tmp_path / "b.zip") as backup:
        assert b"17." in backup.read("database")[:200]
    site.table("restore", "b.zip")
    text = "from reviewapp.studies.models import Report; print(Report.objects.get().text)"
    assert site.run(text) == "Kept.\nSET unknown = 0;"
