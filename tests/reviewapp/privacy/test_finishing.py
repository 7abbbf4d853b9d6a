from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import OperationalError, connection
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.privacy import erasure, finishing
from tests import factories
from tests.commands import command
from tests.reviewapp.privacy.marked import MARKER, database_files

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def study():
    return factories.study(cases=2, name="s")


def erase(study):
    erasure.erase_case(actor=SYSTEM, case=study.cases.get(identifier="C1"))


def test_a_try_that_fails_says_so_and_is_repeated_later(study, monkeypatch, client):
    def full(**_):
        raise OperationalError("database or disk is full")

    client.force_login(factories.member(study, "coordinator"))
    erasing = reverse("erase_case", args=[study.pk, study.cases.get(identifier="C1").pk])
    with monkeypatch.context() as patch:
        patch.setattr(finishing, "_vacuum", full)
        page = client.post(erasing, {"confirmation": "C1"}, follow=True).text
        assert "disk is full" in page
        assert "The last try failed" in page
        with pytest.raises(CommandError, match="not finished"):
            command("erase", "s", "C1", "--for-good")
    finishing.finish_when_due()
    assert study.has_unfinished_erasure
    monkeypatch.setattr(finishing, "BETWEEN_TRIES", timedelta(0))
    finishing.finish_when_due()
    assert not study.has_unfinished_erasure
    with pytest.raises(CommandError, match="no case with that id"):
        command("erase", "s", "C3", "--for-good")


def test_the_worker_finishes_one_whose_process_was_killed(study, monkeypatch):
    monkeypatch.setattr(erasure, "finish_unless_busy", lambda actor: None)
    erase(study)
    assert study.has_unfinished_erasure
    finishing.finish_when_due()
    assert not study.has_unfinished_erasure


def test_one_that_is_made_during_a_pass_is_not_taken_for_finished(study, monkeypatch):
    monkeypatch.setattr(erasure, "finish_unless_busy", lambda actor: None)
    erasure.erase_by_id(actor=SYSTEM, study=study, identifier="C2")
    monkeypatch.setattr(finishing, "_vacuum", lambda **_: erase(study))
    finishing.finish_when_due()
    assert (study.erasures.count(), finishing.unfinished().count()) == (2, 1)


def test_the_planners_statistics_keep_no_sample_of_the_case(study):
    def stored():
        if connection.vendor == "sqlite":
            return str(database_files())
        with connection.cursor() as cursor:
            cursor.execute("SELECT stats::text FROM pg_stats stats WHERE tablename LIKE 'studies%'")
            return str(cursor.fetchall())

    factories.reports(study, "C1", radiology=f"A {MARKER} tumour.", progress=f"A {MARKER} node.")
    connection.cursor().execute("ANALYZE studies_report")
    assert MARKER in stored()
    erase(study)
    assert MARKER not in stored()
