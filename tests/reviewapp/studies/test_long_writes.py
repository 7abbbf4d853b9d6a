"""Each operation that writes in batches, met half way by something else."""

import inspect
import itertools
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from functools import partial
from types import SimpleNamespace
from unittest.mock import Mock, patch

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connection
from django.db.models import F
from django.test import Client
from django.test.utils import CaptureQueriesContext

from reviewapp.access.actors import SYSTEM
from reviewapp.benchmarking.operations import start_benchmark
from reviewapp.checking import sharing
from reviewapp.checking.checks import save_check
from reviewapp.checking.models import Check
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import edit_value
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.errors import Refused
from reviewapp.experiments.splits import make_splits
from reviewapp.files.rows import Row
from reviewapp.imports.driver import take_in
from reviewapp.imports.kinds import KINDS, Options
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.exporting import export_reference
from reviewapp.references.operations import freeze_reference
from reviewapp.reviews.models import Item, Round, Seat, Verdict
from reviewapp.reviews.progress import panel_progress
from reviewapp.reviews.rounds import close_round, replace_reviewer
from reviewapp.reviews.verdicts import ReadOnly, save_verdict
from reviewapp.reviews.visibility import seats_of
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.operations import add_new_cases, read_changed_cases, retry_failed, try_out
from reviewapp.runs.rules import reapply_rules
from reviewapp.studies import long_writes
from reviewapp.studies.models import Report, Shadow, Study
from reviewapp.studies.operations import publish_schema
from reviewapp.studies.reserving import Reserved, reserved, wait_until_free
from tests import factories
from tests.checking import share
from tests.commands import command
from tests.reviewapp.privacy.marked import tables_holding
from tests.reviewapp.reviews.panels import agree_with_all, small_round, submit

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
        "codes": imported("codes", code="C32.0"),
        "splits": lambda: make_splits(actor=SYSTEM, study=study, sizes={"Tuning": 1}),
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


def test_a_holdout_that_is_not_published_keeps_no_case_back(before_publishing):
    study = factories.study(cases=1)
    draw = partial(make_splits, actor=SYSTEM, study=study)

    def meanwhile():
        source = study.schema_version.source
        try_out(actor=SYSTEM, case=study.cases.get(), source=source, model="patterns")
        draw(sizes={"Tuning": 1})

    before_publishing.append(lambda: elsewhere(meanwhile))
    with pytest.raises(Refused):
        draw(sizes={"Held": 1}, holdouts=["Held"])
    assert [split.name for split in study.cases.get().splits.all()] == ["Tuning"]


def test_batches_stay_short_when_a_database_server_does_the_work(monkeypatch):
    sizes = []  # 1,500 take a second by the clock, and none of this thread's time
    clocks = SimpleNamespace(thread_time=lambda: 0, monotonic=lambda: sum(sizes) / 1500)
    monkeypatch.setattr(long_writes, "time", clocks)
    connection.ensure_connection()  # or it would be set up as one to PostgreSQL
    with patch.object(connection, "vendor", "postgresql"):
        long_writes.in_batches(range(1000), lambda batch: sizes.append(len(batch)))
    assert sum(sizes) == 1000
    assert max(sizes) in (149, 150)


def test_two_imports_of_one_new_case_make_it_once(before_publishing):
    study = factories.study(cases=0)
    before_publishing.append(
        lambda: elsewhere(lambda: factories.reports(study, "New", pathology="A tumour."))
    )
    done = factories.reports(study, "New", pathology="A tumour.", imaging="A scan.")
    assert (done.new, done.unchanged) == (1, 1)
    assert study.cases.get().reports.count() == 2


def test_a_write_that_is_always_overtaken_ends_by_keeping_other_changes_off(before_publishing):
    study, outcomes = factories.study(cases=0), []

    def publish_another():
        source = f"{study.schema_version.source}\n# again"
        elsewhere(lambda: publish_schema(actor=SYSTEM, study=study, source=source))

    def overtake():
        if connection.in_atomic_block:
            outcomes.append("locked")
            return
        try:
            publish_another()
            outcomes.append("overtaken")
        except Reserved:
            outcomes.append("reserved")
            elsewhere(lambda: factories.study(cases=1, name="Another"))

    before_publishing.extend([overtake] * 5)
    run = factories.values(study, {"C1": {"sex": "male"}})
    last = "reserved" if connection.vendor == "sqlite" else "locked"
    assert outcomes == ["overtaken"] * 3 + [last]
    assert (study.runs.get(), run.schema_version) == (run, study.schema_version)
    publish_another()


def test_a_long_write_waits_for_one_that_has_reserved_the_study(monkeypatch):
    study, is_waiting = factories.study(cases=0), threading.Event()

    def wait(study):
        is_waiting.set()
        wait_until_free(study)

    monkeypatch.setattr(long_writes, "wait_until_free", wait)
    with ThreadPoolExecutor(1) as other, reserved(study):
        importing = other.submit(elsewhere, lambda: factories.reports(study, "New", scan="Clear."))
        is_waiting.wait()
        with pytest.raises(TimeoutError):
            importing.result(timeout=0.2)
    importing.result()
    assert study.cases.get().identifier == "New"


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


def test_a_large_dry_run_leaves_no_new_study(tmp_path, monkeypatch):
    monkeypatch.setattr("reviewapp.commands.importing.QUICK_BYTES", 0)
    (tmp_path / "a.csv").write_text("id,text\nC1,A")
    [counts], _ = command("import_reports", "s", tmp_path / "a.csv", "--dry-run")
    assert (counts["new"], Study.objects.exists()) == ("1", False)
    command("import_reports", "s", tmp_path / "a.csv")
    assert Study.objects.get().cases.count() == 1


def test_an_imports_schema_is_published_with_its_rows_or_not_at_all(tmp_path, before_publishing):
    study = factories.study(cases=1, name="s")
    field = '[[fields]]\nkey = "er"\nlabel = "ER"\ntype = "text"\ndefinition = "Its status."\n'
    (tmp_path / "a.toml").write_text(f'name = "breast"\ntitle = "Breast"\n{field}')

    def take(row, *options):
        (tmp_path / "a.csv").write_text(f"case_id,field,value\n{row}")
        given = "--run", "r", "--schema", tmp_path / "a.toml", *options
        return command("import_values", "s", tmp_path / "a.csv", *given)[0][0]

    stored, seen = counts(), []
    assert take("C1,er,positive", "--dry-run")["new"] == "1"
    with pytest.raises(CommandError, match="No row can be used"):
        take("C1,sex,male")
    assert counts() == stored
    before_publishing.append(lambda: seen.append(elsewhere(lambda: study.schema_version.number)))
    take("C1,er,positive")
    assert (seen, study.schema_version.number) == ([1], 2)
    assert study.runs.get().schema_version == study.schema_version

    (tmp_path / "a.toml").write_text(f'name = "breast"\ntitle = "Renamed"\n{field}')
    assert take("C1,er,positive")["unchanged"] == "1"
    assert study.schema_version.number == 3


def test_a_large_exported_reference_that_is_only_tried_leaves_no_new_study(
    closed, before_publishing, tmp_path, monkeypatch
):
    monkeypatch.setattr("reviewapp.commands.importing.QUICK_ANSWERS", 0)
    reference = freeze_reference(actor=SYSTEM, round_=closed)
    (tmp_path / "a.zip").write_bytes(export_reference(actor=SYSTEM, reference=reference).zipped())
    stored, locked = counts(), []
    before_publishing.append(lambda: locked.append(connection.in_atomic_block))
    command("import_reference", "new", tmp_path / "a.zip", "--dry-run")
    assert (counts(), locked) == (stored, [False])
    command("import_reference", "new", tmp_path / "a.zip")
    assert Study.objects.get(name="new").references.get().digest == reference.digest


@pytest.mark.parametrize("rival", ["shares", "erases"])
def test_values_that_are_taken_while_they_are_being_shared_are_left_out(rival, monkeypatch):
    study = factories.study(cases=2)
    factories.run(study, fields=["sex"])
    checker, allot = factories.member(study, "reviewer"), sharing._allot

    def interrupted(*given):
        monkeypatch.setattr(sharing, "_allot", allot)
        allotted = allot(*given)
        if rival == "shares":
            share(study, checker, size=1)
        else:
            erase_case(actor=SYSTEM, case=allotted[0].allotment.case)
        return allotted

    monkeypatch.setattr(sharing, "_allot", interrupted)
    assert share(study, checker, size=2).values == 1
    assert sorted(study.allotments.values_list("case")) == sorted(study.cases.values_list("pk"))


def test_no_save_of_a_reviewer_locks_the_study_as_a_long_writes_last_step_does():
    """Only PostgreSQL locks rows."""
    round_ = small_round(cases=1, panel=1)
    checker = factories.member(round_.study, "reviewer")
    share(round_.study, checker)
    given, reviewer = {"agrees": True, "revision": 0}, factories.panel(round_)[0]
    with CaptureQueriesContext(connection) as queries:
        save_verdict(actor=reviewer, verdict=Verdict.objects.first(), **given)
        save_check(actor=checker, check=Check.objects.first(), **given)
    assert not [one for one in queries if re.search('"studies_study".* FOR ', one["sql"])]


def test_a_known_cases_new_reports_appear_together_as_the_old_ones_retire(before_publishing):
    study = factories.study(cases=0)
    factories.reports(study, "C1", pathology="A tumour.")

    def texts():
        return {*study.cases.get().reports.filter(is_current=True).values_list("text", flat=True)}

    seen = []
    before_publishing.append(lambda: seen.append((Report._base_manager.count(), elsewhere(texts))))
    factories.reports(study, "C1", pathology="A large tumour.", imaging="A scan.")
    assert seen == [(3, {"A tumour."})]
    assert texts() == {"A large tumour.", "A scan."}


def test_no_waiting_rows_outlast_their_write(closed):
    writers(closed)["edits"]()
    assert closed.study.edits.count() == 2
    names = {"sqlite": "name FROM sqlite_temp_master", "postgresql": "tablename FROM pg_tables"}
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {names[connection.vendor]}")
        assert not [name for (name,) in cursor if name.startswith("waiting_")]


def test_a_case_that_is_submitted_during_a_replacement_stays_with_its_reviewer(before_publishing):
    round_ = agree_with_all(small_round())
    leaver = round_.panel[0]
    newcomer = factories.member(round_.study, "reviewer")

    def meanwhile():
        assert panel_progress(actor=SYSTEM, round_=round_).shortfall.missing == 0
        assert not seats_of(newcomer)
        submit(leaver, "C1")

    before_publishing.append(lambda: elsewhere(meanwhile))
    successor = replace_reviewer(actor=SYSTEM, seat=leaver, reviewer=newcomer)
    [handed] = successor.assignments.filter(is_withdrawn=False)
    assert (handed.case.run_case.case.identifier, handed.position) == ("C2", 1)
    assert (Round._base_manager.get(), Seat.objects.count()) == (round_, 4)


def test_a_round_whose_closing_was_cut_short_takes_no_verdict_and_can_be_closed(monkeypatch):
    round_ = agree_with_all(small_round())
    verdict, seat = Verdict.objects.first(), round_.panel[0]
    with monkeypatch.context() as dying:
        dying.setattr(long_writes, "FIRST_BATCH", 1)
        dying.setattr(long_writes, "give_way", Mock(side_effect=[None, Killed]))
        with pytest.raises(Killed):
            close_round(actor=SYSTEM, round_=round_)
    assert {*Item.objects.values_list("outcome", flat=True)} == {"accepted", ""}
    with pytest.raises(ReadOnly):
        save_verdict(actor=seat.reviewer, verdict=verdict, agrees=False, revision=verdict.revision)
    with pytest.raises(Refused, match="still open"):
        freeze_reference(actor=SYSTEM, round_=round_)
    close_round(actor=SYSTEM, round_=round_)
    assert {*Item.objects.values_list("outcome", "agree")} == {("accepted", 3)}


@pytest.mark.parametrize("give", [add_new_cases, retry_failed, read_changed_cases])
def test_two_who_give_a_run_more_at_once_give_it_each_case_once(give, monkeypatch):
    study = factories.study(cases=4)
    run = factories.run(study, fields=["sex"], limit=1 if give is add_new_cases else None)
    run.cases.exclude(case__identifier="C1").update(status=RunCase.Status.FAILED)
    for case in ("C2", "C3", "C4"):
        factories.reports(study, case, imaging="A new scan.")
    theirs, turns = [], itertools.count()

    def between_batches():
        if not connection.in_atomic_block and next(turns) == 1:
            theirs.append(elsewhere(lambda: give(actor=SYSTEM, run=run)))

    monkeypatch.setattr(long_writes, "FIRST_BATCH", 1)
    monkeypatch.setattr(long_writes, "give_way", between_batches)
    assert (give(actor=SYSTEM, run=run), theirs) == (1, [2])
    owed = run.cases.filter(status__in=RunCase.OWED).values_list("case__identifier", flat=True)
    assert sorted(owed) == ["C2", "C3", "C4"]


@pytest.mark.slow
def test_an_experiment_and_a_benchmark_start_again_after_an_erasure(
    closed, before_publishing, stand_in
):
    study = freeze_reference(actor=SYSTEM, round_=closed).study

    def erase(case_id):
        assert study.runs.count() < Run._base_manager.count()
        elsewhere(lambda: erase_case(actor=SYSTEM, case=study.cases.get(identifier=case_id)))

    before_publishing.append(lambda: erase(ERASED))
    experiment = factories.experiment(
        study, finish=False, models=[stand_in.model], fields=["sex"], repeats=2
    )
    assert [run.cases.count() for run in experiment.runs] == [2, 2]
    reference = closed.references.latest("version")
    before_publishing.append(lambda: erase("C1"))
    with pytest.raises(Refused, match="withdrawn"):
        start_benchmark(actor=SYSTEM, reference=reference, name="Ranked", models=["patterns"])
    assert Run._base_manager.count() == 3
