"""A large file is rewritten at a quiet moment, and until then an erasure is not finished."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest
from django.db import connection
from django.db.models import F
from django.urls import reverse

from reviewapp import write_lock
from reviewapp.access.actors import SYSTEM
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.privacy import finishing, rewriting
from reviewapp.studies.models import Erasure, Study
from reviewapp.upkeep.health import examine
from tests import factories
from tests.accounts import browser_of
from tests.commands import command
from tests.reviewapp.privacy.marked import database_files
from tests.sqlite.writers import rename_studies

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite"),
]


@pytest.fixture
def study(monkeypatch):
    """In a database that counts as large, with a reviewer at work."""
    monkeypatch.setattr(finishing, "QUICK_BYTES", 0)
    study = factories.study(cases=0, name="s")
    factories.reports(study, "C1", pathology="A zebra-striped tumour. " * 1000)
    record(factories.member(study, "reviewer"), "verdict.save", study.pk)
    return study


def erase():
    return command("erase", "s", "C1", "--for-good")[1]


def is_rewritten():
    return connection.cursor().execute("PRAGMA freelist_count").fetchone() == (0,)


def health():
    return [finding.state for finding in examine() if finding.part == "Erasures"]


def test_the_worker_finishes_it_once_nobody_is_at_work(study, monkeypatch):
    assert "not finished" in erase()
    assert b"zebra-striped" not in database_files()
    finishing.finish_when_due()
    assert (is_rewritten(), health()) == (False, ["caution"])
    monkeypatch.setattr(finishing, "QUIET", timedelta(0))
    finishing.finish_when_due()
    assert (is_rewritten(), health()) == (True, [])


@pytest.fixture
def quiet(study, monkeypatch):
    erase()
    monkeypatch.setattr(finishing, "QUIET", timedelta(0))


def start_renaming_during(step, other, monkeypatch):
    """It gives the renaming, which is waiting for the lock as that step first looks."""
    is_waiting, renamings, do_step = threading.Event(), [], getattr(rewriting, step)

    def look():
        if not renamings:
            renamings.append(other.submit(rename_studies, is_waiting))
            is_waiting.wait()
        return write_lock.is_someone_waiting()

    def watched(*given, **named):
        with monkeypatch.context() as patch:
            patch.setattr(rewriting, "is_someone_waiting", look)
            do_step(*given, **named)

    monkeypatch.setattr(rewriting, "INSTRUCTIONS_AT_ONCE", 100)
    monkeypatch.setattr(rewriting, step, watched)
    return renamings


@pytest.mark.parametrize("step", ["_copy", "_load"])
def test_it_stops_for_whoever_comes_and_is_done_later(quiet, monkeypatch, step):
    with ThreadPoolExecutor(1) as other:
        renamings = start_renaming_during(step, other, monkeypatch)
        finishing.finish_when_due()
        renamings[0].result()
    assert (is_rewritten(), health()) == (False, ["caution"])
    finishing.finish_when_due()
    assert (is_rewritten(), health(), Study.objects.get().name) == (True, [], "Renamed")
    assert connection.cursor().execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_the_workers_own_writes_wait_for_it(quiet, monkeypatch):
    monkeypatch.setattr(write_lock, "_own_room", write_lock._own_room)  # to put it back
    write_lock.write_as_worker()
    with ThreadPoolExecutor(1) as other:
        renamings = start_renaming_during("_load", other, monkeypatch)
        finishing.finish_when_due()
        renamings[0].result()
    assert (health(), Study.objects.get().name) == ([], "Renamed")


def test_a_write_that_slips_in_after_the_copy_is_not_lost(quiet, monkeypatch):
    load = rewriting._load

    def after_a_write(copy, writer, *given, **named):
        writer.rollback()
        Study.objects.update(name="Renamed")
        load(copy, writer, *given, **named)

    monkeypatch.setattr(rewriting, "_load", after_a_write)
    finishing.finish_when_due()
    assert (health(), Study.objects.get().name) == (["caution"], "Renamed")


def test_it_leaves_no_journal_nor_the_copy_of_a_try_that_was_killed(quiet, monkeypatch):
    monkeypatch.setattr(rewriting, "BYTES_FREED_AT_ONCE", 100_000)
    file = connection.settings_dict["NAME"]
    Path(f"{file}-rewritten").write_text("A zebra-striped tumour.")
    rewriting.rewrite_giving_way(Path(file))
    assert rewriting.try_to_empty_journal(Path(file))
    assert Path(f"{file}-wal").stat().st_size == 0
    assert b"zebra-striped" not in database_files()


def test_a_site_that_is_never_quiet_cannot_put_it_off_past_a_day(study):
    erase()
    Erasure.objects.update(made_at=F("made_at") - timedelta(hours=24))
    assert health() == ["bad"]
    finishing.finish_when_due()
    assert (is_rewritten(), health()) == (True, [])


def test_the_command_finishes_it_when_it_is_run_again(study):
    erase()
    assert ("The case is erased." in erase(), is_rewritten()) == (True, True)


def test_a_coordinator_sees_that_it_is_not_finished_and_finishes_it(study):
    client = browser_of(factories.member(study, "coordinator"))
    erasing = reverse("erase_case", args=[study.pk, study.cases.get().pk])
    page = client.post(erasing, {"confirmation": "C1"}, follow=True).text
    assert ("data is deleted.</" in page, "is erased" in page) == (True, False)
    assert "Finish now, while others wait" in page

    def warnings():
        pages = (reverse(name, args=[study.pk]) for name in ("study", "cases", "erasures"))
        return ["An erasure is not finished" in client.get(page).text for page in pages]

    address = reverse("erasures", args=[study.pk])
    analyst = browser_of(factories.member(study, "analyst"))
    assert analyst.post(address, {"do": "finish"}).status_code == 403
    assert (warnings(), is_rewritten()) == ([True] * 3, False)
    client.post(address, {"do": "finish"})
    assert (warnings(), is_rewritten()) == ([False] * 3, True)


def test_it_outwaits_a_reader_without_the_lock_and_is_not_finished_while_one_stays(
    study, monkeypatch
):
    erase()
    name = connection.settings_dict["NAME"]
    with closing(sqlite3.connect(name)) as reader, closing(sqlite3.connect(name, 0)) as writer:
        reader.execute("BEGIN").execute("SELECT * FROM studies_study")
        monkeypatch.setattr(finishing, "PATIENT_TRIES", 1)
        with pytest.raises(Refused, match="still reading"):
            finishing.finish_now(actor=SYSTEM, study=study)

        def meanwhile(_):
            writer.executescript("BEGIN IMMEDIATE; COMMIT")
            reader.rollback()

        monkeypatch.setattr(finishing, "PATIENT_TRIES", 2)
        monkeypatch.setattr(rewriting, "time", Mock(sleep=meanwhile))
        finishing.finish_now(actor=SYSTEM, study=study)
    assert (is_rewritten(), health()) == (True, [])
