import random
import re
from collections import Counter
from importlib import import_module

import pytest
from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.again import compute_again
from reviewapp.analyses.benchmark.operations import rank_runs
from reviewapp.analyses.cohort_requests import describe_cohort
from reviewapp.analyses.report import results_to_report
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.audit.log import record_reading
from reviewapp.benchmarking.embeddings import Scoring
from reviewapp.benchmarking.operations import start_benchmark
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.filters import conditions_of
from reviewapp.cohorts.models import Remark
from reviewapp.cohorts.sources import Sources
from reviewapp.errors import Refused
from reviewapp.experiments.models import Repair
from reviewapp.files.sources import File
from reviewapp.privacy import erasure
from reviewapp.privacy.erasure import erase_again, erase_case
from reviewapp.privacy.ledger import ledger_file, remember
from reviewapp.references.copies import read_copy
from reviewapp.references.exporting import export_reference
from reviewapp.references.models import Release
from reviewapp.studies.cases import ensure_cases, fingerprint
from reviewapp.studies.uploads import keep_upload
from tests import factories, jobs, references
from tests.commands import command
from tests.reviewapp.privacy.marked import (
    CASE,
    MARKER,
    OTHERS,
    TRACES,
    database_files,
    marked_study,
    tables_holding,
)
from tests.reviewapp.reviews.panels import agree_with_all, small_round

pytestmark = pytest.mark.django_db


def erase(study, case_id):
    erase_case(actor=SYSTEM, case=study.cases.get(identifier=case_id))


def described(study):
    cohort = Cohort(SYSTEM, Sources.current(study))
    asked = describe_cohort(actor=SYSTEM, cohort=cohort, variables=[cohort.named("ward")])
    return factories.analyses.finish(asked)


def with_wards(study):
    rows = f"C1,1,1,east\nC2,2,0,east\nC3,3,1,west\nC4,3,1,west\n{CASE},3,1,{MARKER}"
    factories.outcomes(study, f"id,os_months,os_event,ward\n{rows}")
    return study


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_marker_in_every_input_is_gone_from_the_database_file_and_the_study_goes_on(stand_in):
    marked = marked_study(stand_in)
    study, results = marked.study, marked.results
    assert tables_holding(*TRACES) >= {
        *("Case", "Report", "Call", "Value", "Verdict", "Adjudication", "Answer", "Diagnosis"),
        *("Outcome", "OutcomeTable", "Remark", "Filter", "Round", "Split", "Upload", "UploadPiece"),
        *("Analysis", "StoredTable", "StoredFigure", "Check", "Shelved"),
    }
    assert study.embeddings.exists()
    assert Release.objects.exists()

    command("erase", "s", CASE, "--for-good")
    assert tables_holding(*TRACES) == set()
    assert re.findall(rf"(?i)(?:{'|'.join(TRACES)})\w*".encode(), database_files()) == []
    assert (study.embeddings.count(), Release.objects.count()) == (0, 0)

    latest, *earlier = marked.round.references.all()
    for version in earlier:
        with pytest.raises(Refused, match="withdrawn"):
            export_reference(actor=SYSTEM, reference=version)
    zipped = export_reference(actor=SYSTEM, reference=latest).zipped()
    reviewed = len(OTHERS) - 1  # one was reviewed with the misfiled report
    assert read_copy(File.of("a.zip", zipped)).manifest.cases == reviewed
    again = factories.analyses.finish(analyze_round(actor=SYSTEM, round_=marked.round))
    assert len(again.cases) == reviewed
    narrowed = compute_again(actor=SYSTEM, analysis=study.analyses.get(pk=results["by level"].pk))
    assert len(factories.analyses.finish(narrowed).cases) == 4
    assert sorted(str(conditions_of(kept)[0]) for kept in study.filters.all()) == [
        "ward: east",
        "weight: up to 64",
    ]
    jobs.stock_shelves()
    assert tables_holding(*TRACES) == set()


@pytest.mark.django_db(transaction=True)
def test_no_copy_stays_where_the_database_moved_a_row_from():
    study, chance = factories.study(cases=0), random.Random(1)
    ids = [f"MRN-{chance.randrange(10**8):08}" for _ in range(3000)]
    ensure_cases(study, ids)
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)" if database_files() else "SELECT 1")
    copies = Counter(re.findall(rb"MRN-\d{8}", database_files()))
    most_copied = max(ids, key=lambda case_id: copies[case_id.encode()])
    erase(study, most_copied)
    assert most_copied.encode() not in database_files()


def test_only_a_coordinator_erases_and_no_import_brings_the_id_back(tmp_path):
    study = factories.study(cases=1, name="s")
    with pytest.raises(PermissionDenied):
        erase_case(actor=factories.member(study, "analyst"), case=study.cases.get())
    erase(study, "C1")
    (tmp_path / "a.csv").write_text("id,text\nC1,words\nC9,words")
    (counts,), _ = command("import_reports", "s", tmp_path / "a.csv")
    assert (counts["new"], counts["set_aside"]) == ("1", "1")
    with pytest.raises(Refused, match="was erased"):
        factories.outcomes(study, "id,os_months,os_event\nC1,1,1")


def test_remarks_that_suggest_the_id_go_and_those_on_other_patients_stay():
    study = factories.study(cases=2)
    factories.reports(study, "0071", pathology="Words.")
    factories.outcomes(study, "id,os_months,os_event\n71,1,1\nC1,-1,1\nC2,1,1")
    assert tables_holding("is it 0071") == {"Remark"}
    erase(study, "0071")
    assert [remark.identifier for remark in Remark.objects.all()] == ["C1"]


def test_a_patient_whose_rows_were_all_set_aside_can_be_erased():
    study = factories.study(cases=0, name="s")
    factories.outcomes(study, f"id,os_months,os_event\nC1,1,1\n{CASE},1,1\n{CASE},2,1")
    assert tables_holding(CASE) == {"Remark"}
    command("erase", "s", CASE, "--for-good")
    assert tables_holding(CASE) == set()


def test_results_that_never_read_the_case_stay():
    round_ = factories.close(agree_with_all(small_round(cases=1)))
    factories.reports(study := round_.study, "Later", pathology="Words.")
    results = [factories.analyses.finish(analyze_round(actor=SYSTEM, round_=round_))]
    erase(study, "Later")
    assert list(study.analyses.filter(is_emptied=False).exclude(tables=None)) == results


def test_a_figure_that_is_being_drawn_during_the_erasure_is_not_stored(monkeypatch):
    def render(figure, formats):
        erase(study, CASE)
        return dict.fromkeys(formats, MARKER.encode())

    described(study := with_wards(factories.study(cases=0)))
    monkeypatch.setattr("analytics.figures.style.render", render)
    factories.work()
    assert not study.cases.filter(identifier=CASE).exists()
    assert tables_holding(MARKER) == set()


def test_a_prompt_repair_no_longer_quotes_an_answer_that_only_they_had():
    study = factories.study(cases=1)
    run = factories.values(study, {CASE: {"sex": MARKER}, "C1": {"sex": "F", "ecog_status": "1"}})
    experiment = study.experiments.create(name="E", schema_version=run.schema_version, design={})
    counts = {"smallest_cluster": 0, "departures": 1, "values": 2}
    repair = Repair.objects.create(experiment=experiment, original=run, rewriter={}, **counts)
    for field, answer in [("sex", MARKER), ("ecog_status", "1")]:
        repair.rewrites.create(based_on=run, field=field, difference=f"It says {answer}.", cases=1)
    erase(study, CASE)
    assert tables_holding(MARKER) == set()
    assert repair.rewrites.last().difference == "It says 1."


@pytest.mark.parametrize("is_in_the_latest", [True, False])
def test_a_benchmark_on_an_older_version_goes_on_in_the_latest(client, is_in_the_latest):
    study = factories.study(cases=3)
    run, answers = factories.run(study), {(f"C{number}", "sex"): "female" for number in (1, 2, 3)}
    first = references.reference(study, answers)
    benchmark = start_benchmark(actor=SYSTEM, reference=first, name="B", runs=[run])
    factories.analyses.finish(results_to_report(actor=SYSTEM, study=study)[0].analysis)
    changed = answers | {("C2", "sex"): "male"}
    references.reference(study, changed if is_in_the_latest else {("C2", "sex"): "male"})
    erase(study, "C1")

    benchmark.refresh_from_db()
    assert benchmark.reference == study.references.first()
    first.refresh_from_db()
    with pytest.raises(Refused, match="withdrawn"):
        start_benchmark(actor=SYSTEM, reference=first, name="Again", runs=[run])
    (reported,) = results_to_report(actor=SYSTEM, study=study)
    assert reported.analysis.title == f"Benchmark against {benchmark.reference}"
    client.force_login(factories.member(study, "coordinator"))
    assert client.get(reverse("study_report", args=[study.pk])).status_code == 200


def test_the_report_opens_when_a_reference_has_no_case_left_and_computes_the_rest_again(client):
    study = with_wards(factories.study(cases=0))
    run = factories.values(study, {CASE: {"sex": "F"}})
    only = references.reference(study, {(CASE, "sex"): "female"})
    start_benchmark(actor=SYSTEM, reference=only, name="B", runs=[run])
    ranked = rank_runs(actor=SYSTEM, reference=only, runs=[run], scoring=Scoring())
    factories.analyses.finish(ranked)
    cohort = described(study)
    erase(study, CASE)

    client.force_login(factories.member(study, "coordinator"))
    assert (
        "has been erased" in client.get(reverse("cohort_result", args=[study.pk, cohort.pk])).text
    )
    assert client.get(reverse("study_report", args=[study.pk])).status_code == 200
    page = client.post(reverse("study_report", args=[study.pk]), {"do": "again"}, follow=True)
    assert "was withdrawn" in page.text
    ranking, reported = results_to_report(actor=SYSTEM, study=study)
    assert (ranking.state, reported.outdated) == ("out of date", [])
    assert len(factories.analyses.finish(reported.analysis).cases) == 4


def test_an_upgrade_finishes_the_erasures_of_release_0_1_0():
    study = factories.study(cases=1)
    run = factories.run(study)
    first = references.reference(study, {("C1", "sex"): "female"})
    benchmark = start_benchmark(actor=SYSTEM, reference=first, name="B", runs=[run])
    second = references.reference(study, {("C1", "sex"): "male"})
    analysis = described(with_wards(study))
    study.outcome_tables.get().remarks.create(place="the header", kind="doubt", text=MARKER)
    # As that release left it.
    case = study.cases.get(identifier=CASE)
    record_reading(SYSTEM, "case.erase", study.pk, [case.pk])
    case.delete()
    study.analyses.filter(pk=analysis.pk).update(is_emptied=True)
    study.references.filter(pk=first.pk).update(withdrawn_at=timezone.now())
    assert tables_holding(MARKER) == {"StoredTable", "Remark"}

    import_module("reviewapp.privacy.migrations.0001_finish_erasures").finish(apps, None)
    benchmark.refresh_from_db()
    assert (tables_holding(MARKER), benchmark.reference) == (set(), second)


def test_a_backup_from_before_its_import_does_not_bring_a_case_back():
    study = factories.study(cases=0, name="s")
    keep_upload(actor=SYSTEM, study=study, file=File.of("a.csv", MARKER.encode()))
    factories.outcomes(study, f"id,os_months,os_event\n{CASE},-1,1\nC1,2,1")
    remember({fingerprint("s", CASE)})
    erase_again()
    assert tables_holding(MARKER, CASE) == set()


def test_looking_for_owed_erasures_reads_no_case_when_none_is_owed(django_assert_num_queries):
    study = factories.study(cases=2)
    with django_assert_num_queries(0):
        assert erase_again() == 0
    erase_case(actor=SYSTEM, case=study.cases.first())
    with django_assert_num_queries(1):
        assert erase_again() == 0


def test_a_line_that_was_cut_short_costs_no_upload_and_hides_no_erasure():
    study = factories.study(cases=2, name="s")
    keep_upload(actor=SYSTEM, study=study, file=File.of("a.csv", b"id,text"))
    ledger_file().write_bytes(b"\n12ab\0\0")
    assert (erase_again(), study.uploads.count()) == (0, 1)
    remember({fingerprint("s", "C1")})
    assert erase_again() == 1


def test_a_damaged_ledger_stops_commands_and_a_restore_before_it_begins(stand_in, tmp_path):
    ledger_file().write_bytes(b"\n\xff\xfe")
    for words in (["audit"], ["restore", tmp_path / "never opened.zip"]):
        with pytest.raises(CommandError, match="erasures, is damaged at line 2"):
            command(*words)
    with pytest.raises(CommandError, match="Failing: Start, Worker"):
        command("doctor")


def test_a_fault_in_an_owed_erasure_gets_one_message_and_leaves_it_owed(monkeypatch):
    study = factories.study(cases=1, name="s")
    remember({fingerprint("s", "C1")})
    monkeypatch.setattr(erasure, "empty_results", lambda case, filters: {}[case])
    with pytest.raises(CommandError, match="erasure that is owed could not be finished"):
        command("audit")
    monkeypatch.undo()
    command("audit")
    assert not study.cases.exists()
