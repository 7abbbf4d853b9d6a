"""Each operation that writes in batches, met half way by something else."""

import inspect
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connection
from django.db.models import F
from django.test import Client

from reviewapp.access.actors import SYSTEM
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import edit_value
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.files.rows import Row
from reviewapp.imports.driver import take_in
from reviewapp.imports.kinds import KINDS, Options
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.operations import freeze_reference
from reviewapp.reviews.models import Verdict
from reviewapp.runs.rules import reapply_rules
from reviewapp.studies import long_writes
from reviewapp.studies.models import Report, Shadow, Study
from reviewapp.studies.operations import publish_schema
from tests import factories
from tests.commands import command
from tests.reviewapp.privacy.marked import tables_holding
from tests.reviewapp.reviews.panels import agree_with_all

pytestmark = pytest.mark.django_db(transaction=True)
ERASED = "MRN-4471"
NAMED = ("C1", ERASED, "New")


class Killed(BaseException):
    pass


@pytest.fixture
def closed():
    study = factories.study(cases=2)
    factories.reports(study, ERASED, pathology=factories.PATHOLOGY)
    run = factories.run(study, fields=["sex", "ecog_status", "perineural_invasion"])
    return factories.close(agree_with_all(factories.open_round(run)))


def writers(round_):
    study, run, panel = round_.study, round_.run, factories.panel(round_)

    def imported(kind, /, **cells):
        rows = [Row(case, {"case_id": case, **cells}) for case in NAMED]
        return lambda: take_in(KINDS[kind](SYSTEM, study, Options(name="Theirs")), rows)

    sex = {"field": "sex", "value": "male"}
    return {
        "reports": imported("reports", kind="imaging", text="A scan."),
        "values": imported("values", **sex),
        "verdicts": imported("verdicts", **sex, reviewer="A", verdict="agree"),
        "outcomes": lambda: factories.outcomes(
            study, "id,os_months,os_event\n" + "\n".join(f"{case},3,1" for case in NAMED)
        ),
        "extract": imported("reference", **sex),
        "edits": imported("edits", **sex, reason="Seen."),
        "rules": lambda: reapply_rules(actor=SYSTEM, run=run, as_published=True),
        "reference": lambda: freeze_reference(actor=SYSTEM, round_=round_),
        "version": lambda: freeze_dataset(actor=SYSTEM, study=study),
        "round": lambda: factories.open_round(run, panel, size=2, answer_first_share=0.5),
        "run": lambda: factories.run(study, fields=["sex"], finish=False),
    }


def elsewhere(act):
    """On a connection of its own, as another person's request would be."""

    def and_close():
        with closing(connection):
            return act()

    with ThreadPoolExecutor(1) as other:
        return other.submit(and_close).result()


@pytest.fixture
def before_publishing(monkeypatch):
    """A list of things to do, one at each write's last moment without the lock."""
    waiting = []

    def interrupted():
        is_last = inspect.currentframe().f_back.f_code is long_writes.publish.__code__
        if is_last and waiting and threading.current_thread() is threading.main_thread():
            waiting.pop(0)()

    monkeypatch.setattr(long_writes, "give_way", interrupted)
    monkeypatch.setattr(long_writes, "FIRST_BATCH", 1)
    return waiting


def counts():
    lasting = {"audit", "sessions", "jobs"}
    models = apps.get_models(include_auto_created=True)
    return {m: m._base_manager.count() for m in models if m._meta.app_label not in lasting}


def seen_by(clients, study):
    pages = ["", "cases/", "runs/", "rounds/", "references/", "cohort/"]
    pages += [
        f"cases/{study.cases.get(identifier='C1').pk}/",
        f"runs/{study.runs.last().pk}/rules/",
    ]
    coordinator, reviewer = clients
    replies = [coordinator.get(f"/studies/{study.pk}/{page}") for page in pages]
    replies += [coordinator.get("/"), reviewer.get("/")]
    assert {reply.status_code for reply in replies} == {200}
    texts = [re.sub(r"\w{64}|\d+.minutes? ago|\bnow\b", "", reply.text) for reply in replies]
    exported = command("export", study.name, "dataset")[0]
    return [*"".join(texts).splitlines(), *exported, *Study.objects.all()]


@pytest.mark.slow
def test_invariant_6_a_killed_write_is_never_seen_or_worked_on_and_is_swept_away(
    closed, before_publishing, monkeypatch
):
    study, clients = closed.study, (Client(), Client())
    clients[0].force_login(factories.member(study, "coordinator"))
    clients[1].force_login(factories.panel(closed)[0])
    seen_by(clients, study)  # the first visit can ask for results
    factories.work()
    seen, stored = seen_by(clients, study), counts()

    def kill():
        raise Killed

    with monkeypatch.context() as dead:
        dead.setattr(long_writes, "_clear", lambda *_: True)
        for write in writers(closed).values():
            before_publishing.append(kill)
            with pytest.raises(Killed):
                write()
    left = counts()
    assert left[Shadow] == len(writers(closed))
    assert left[Verdict] > stored[Verdict]
    factories.work()
    assert seen_by(clients, study) == seen
    assert long_writes.clear_leftovers()
    assert counts() == left  # they could still be under way

    Shadow.objects.update(written_at=F("written_at") - timedelta(hours=2))
    assert not long_writes.clear_leftovers(seconds=-1)
    assert long_writes.clear_leftovers()
    assert counts() == stored


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["reports", "values", "extract", "edits", "reference", "version", "round", "run"]
)
def test_a_case_that_is_erased_meanwhile_is_left_out(closed, before_publishing, name):
    study, case = closed.study, closed.study.cases.get(identifier=ERASED)

    def erase():
        elsewhere(lambda: erase_case(actor=SYSTEM, case=case))
        assert tables_holding(ERASED) == set()
        before_publishing.append(lambda: None)

    before_publishing.append(erase)
    writers(closed)[name]()
    assert not before_publishing  # it came to publish a second time
    assert study.cases.filter(identifier="New").exists() == (
        name in ("reports", "values", "extract")
    )
    assert tables_holding(ERASED) == set()
    assert not Shadow.objects.exists()


def test_two_imports_of_one_new_case_make_it_once(before_publishing):
    study = factories.study(cases=0)
    before_publishing.append(
        lambda: elsewhere(lambda: factories.reports(study, "New", pathology="A tumour."))
    )
    done = factories.reports(study, "New", pathology="A tumour.", imaging="A scan.")
    assert (done.new, done.unchanged) == (1, 1)
    assert study.cases.get().reports.count() == 2


def test_a_write_that_is_always_overtaken_ends_by_keeping_the_lock(before_publishing):
    study, locked = factories.study(cases=0), []

    def overtake():
        locked.append(connection.in_atomic_block)
        if not connection.in_atomic_block:
            source = f"{study.schema_version.source}\n# again"
            elsewhere(lambda: publish_schema(actor=SYSTEM, study=study, source=source))

    before_publishing.extend([overtake] * 5)
    run = factories.values(study, {"C1": {"sex": "male"}})
    assert locked == [False, False, False, True]
    assert (study.runs.get(), run.schema_version) == (run, study.schema_version)


def test_an_edit_restarts_only_an_import_of_edits_to_its_case(closed, before_publishing):
    study, write = closed.study, writers(closed)

    def edit(answer):
        case = study.cases.get(identifier="C1")
        given = {"case": case, "key": "sex", "answer": answer, "reason": "Seen.", "stamp": None}
        return lambda: elsewhere(lambda: edit_value(actor=SYSTEM, **given))

    before_publishing.append(edit("male"))
    assert write["edits"]().changes.unchanged == 1
    before_publishing.append(edit("female"))
    version = write["version"]().version
    assert version.pinned["last_edit"] < Dataset.current(study).last_edit


def test_a_restore_that_takes_back_some_batches_publishes_none_of_them(before_publishing):
    study = factories.study(cases=0)

    def put_back():
        shadow = Shadow.objects.get()
        Report._base_manager.filter(case__study=shadow.hidden).first().delete()
        Shadow.objects.update(batches=shadow.batches - 1)

    before_publishing.append(put_back)
    factories.reports(study, "New", pathology="A tumour.", imaging="A scan.")
    assert study.cases.get().reports.count() == 2


def test_a_large_file_that_is_refused_leaves_no_new_study(tmp_path, monkeypatch):
    monkeypatch.setattr("reviewapp.commands.importing.QUICK_BYTES", 0)
    (tmp_path / "a.csv").write_text("id,text,index_date\nC1,A,2020-01-31\nC1,B,2021-01-31")
    with pytest.raises(CommandError, match="two different index dates"):
        command("import_reports", "s", tmp_path / "a.csv")
    assert not Study.objects.exists()
