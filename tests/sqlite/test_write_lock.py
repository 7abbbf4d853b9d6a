"""SQLite's one write lock."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection
from django.test import Client
from django.urls import reverse

from reviewapp import write_lock
from reviewapp.reviews.models import Verdict
from reviewapp.studies import long_writes
from reviewapp.studies.models import Study
from tests import factories
from tests.reviewapp.reviews.panels import small_round
from tests.sqlite.writers import rename_studies

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite"),
]


def test_a_waiting_writer_has_its_turn_between_two_batches(monkeypatch):
    monkeypatch.setattr(write_lock, "LONGEST_SLEEP", 60)
    monkeypatch.setattr(long_writes, "FIRST_BATCH", 1)
    study, is_waiting, names = factories.study(cases=0), threading.Event(), []

    def store(batch):
        names.append(Study.objects.get().name)
        if batch == [1]:
            other.submit(rename_studies, is_waiting)
            is_waiting.wait()

    with ThreadPoolExecutor(1) as other:
        long_writes.in_batches([1, 2], store)
    assert names == [study.name, "Renamed"]


def test_a_save_that_cannot_get_the_lock_says_so_and_can_be_sent_again():
    round_ = small_round(cases=1, panel=1)
    client = Client(raise_request_exception=False)
    client.force_login(factories.panel(round_)[0])
    verdict = Verdict.objects.first()

    def save():
        address, given = reverse("save_verdict", args=[verdict.pk]), {"verdict": "agree"}
        return client.post(address, given | {"revision": 0}, HTTP_ACCEPT="application/json")

    with closing(connection), closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        connection.connection.execute("PRAGMA busy_timeout = 1")  # until it is closed
        other.execute("BEGIN IMMEDIATE")
        reply, page = save(), client.get(reverse("review", args=[verdict.assignment_id]))
    assert (reply.status_code, reply.json()["outcome"]) == (503, "failed")
    assert (page.status_code, write_lock.BUSY[:25] in page.text) == (503, True)
    assert save().json()["outcome"] == "done"
