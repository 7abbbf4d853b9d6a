"""A file gives the same result by every way in."""

import gzip

import pytest
from django.db import connection

from reviewapp.files.sources import File
from reviewapp.imports import kinds, operations
from tests import factories
from tests.commands import command
from tests.reviewapp.imports.test_imports import TABLES, finished

OUTCOMES = "case_id,os_days,os_event,ward\nC1,100,1,Süd\nC2,200,0,Nord\n,50,1,Süd"
FILES = TABLES | {"outcomes": (OUTCOMES, [])}


@pytest.mark.django_db
@pytest.mark.parametrize("kind", FILES)
def test_a_page_and_a_command_store_the_same(kind, tmp_path):
    text, words = FILES[kind]
    packed = gzip.compress(text.encode("cp1252"))
    (tmp_path / "a.csv.gz").write_bytes(packed)
    study = factories.study(cases=1)
    actor = factories.member(study, "coordinator")
    begun = operations.begin_import(
        actor=actor,
        study=study,
        kind=kind,
        file=File.of("a.csv.gz", packed),
        options=kinds.Options(name="r"),
    )
    caution = finished(begun).summary["caution"]
    stored = finished(operations.confirm_import(actor=actor, begun=begun)).summary

    _, said = command(f"import_{kind}", study.name, tmp_path / "a.csv.gz", *words)

    assert stored["new"] == 2
    assert "0 new, 2 unchanged, 0 changed" in said
    assert said.count("Set aside") == stored["set_aside"]
    assert bool(caution) == (kind == "outcomes")
    assert caution in said


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("kind", ["reports", "outcomes"])
def test_a_command_keeps_no_writer_waiting_while_it_reads(kind, tmp_path, monkeypatch):
    read, in_transaction = kinds.KINDS[kind].read, []

    def watched(*arguments):
        for row in read(*arguments):
            in_transaction.append(connection.in_atomic_block)
            yield row

    monkeypatch.setattr(kinds.KINDS[kind], "read", watched)
    (tmp_path / "a.csv").write_text(FILES[kind][0], "utf-8")
    command(f"import_{kind}", "s", tmp_path / "a.csv")
    assert set(in_transaction) == {False}
