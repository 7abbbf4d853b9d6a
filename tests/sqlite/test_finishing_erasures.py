"""A large file is rewritten at a quiet moment, and until then an erasure is not finished."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import connection
from django.db.models import F
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.privacy import finishing
from reviewapp.studies.models import Erasure
from reviewapp.upkeep.health import examine
from tests import factories
from tests.accounts import browser_of
from tests.commands import command
from tests.reviewapp.privacy.marked import database_files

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
    assert "is erased" not in page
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
        monkeypatch.setattr(finishing, "time", Mock(sleep=meanwhile))
        finishing.finish_now(actor=SYSTEM, study=study)
    assert (is_rewritten(), health()) == (True, [])
