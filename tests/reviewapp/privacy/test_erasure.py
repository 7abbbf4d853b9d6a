import pytest
from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.benchmark.operations import rank_runs
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.benchmarking.embeddings import Scoring
from reviewapp.errors import Refused
from reviewapp.experiments.splits import make_splits
from reviewapp.files.sources import File
from reviewapp.privacy import erasure
from reviewapp.privacy.erasure import erase_again, erase_case
from reviewapp.privacy.ledger import ledger_file, remember
from reviewapp.references.copies import read_copy
from reviewapp.references.exporting import export_reference
from reviewapp.references.operations import freeze_reference
from reviewapp.reviews.sampling import Sampling
from reviewapp.studies.cases import fingerprint
from reviewapp.studies.uploads import keep_upload
from tests import factories
from tests.commands import command

pytestmark = pytest.mark.django_db

CASE, MARKER = "MRN-77123", "zebra-striped"


def tables_holding(text):
    return {
        model.__name__
        for model in apps.get_models()
        for row in model.objects.values_list()
        if any(text in str(bytes(each) if isinstance(each, memoryview) else each) for each in row)
    }


def test_an_erased_case_is_gone_from_every_table_and_the_study_goes_on(stand_in, tmp_path):
    study = factories.study(cases=2, name="s")
    factories.reports(study, CASE, pathology=f"A {MARKER} tumour.")
    stand_in.answers["pathology_details"] = lambda text: [
        MARKER if MARKER in text else "plain",
        [1],
    ]
    run = factories.run(study, model=stand_in.model, fields=["sex", "pathology_details"])
    chosen = Sampling(seed=1, method="chosen", case_ids=("C1", "C2", CASE))
    round_ = factories.open_round(run, sampling=chosen)
    for at, reviewer in enumerate(factories.panel(round_)):
        factories.review(
            round_, reviewer, disagree={(CASE, "pathology_details")} if at == 0 else ()
        )
    first = freeze_reference(actor=SYSTEM, round_=factories.close(round_))
    other = factories.values(
        study, {CASE: {"pathology_details": f"not {MARKER}"}, "C1": {"sex": "F"}}
    )
    ranking = rank_runs(actor=SYSTEM, reference=first, runs=[run, other], scoring=Scoring())
    report = analyze_round(actor=SYSTEM, round_=round_)
    factories.outcomes(study, f"id,os_months,os_event,note\n{CASE},-1,1,{MARKER}\nC1,2,1,a")
    make_splits(actor=SYSTEM, study=study, sizes={"all": 3})
    keep_upload(actor=SYSTEM, study=study, file=File.of("a.csv", MARKER.encode()))
    for each in (ranking, report):
        factories.analyses.finish(each)
    assert tables_holding(MARKER) >= {"Report", "Call", "Value", "Answer", "UploadPiece"}
    assert tables_holding(CASE) >= {"Case", "Remark"}

    case = study.cases.get(identifier=CASE)
    with pytest.raises(PermissionDenied):
        erase_case(actor=factories.member(study, "analyst"), case=case)
    command("erase", "s", CASE, "--for-good")
    assert tables_holding(MARKER) | tables_holding(CASE) == set()

    second, first = study.references.all()
    with pytest.raises(Refused, match="withdrawn"):
        export_reference(actor=SYSTEM, reference=first)
    zipped = export_reference(actor=SYSTEM, reference=second).zipped()
    assert (second.version, read_copy(File.of("a.zip", zipped)).manifest.cases) == (2, 2)
    assert [each.is_outdated for each in study.analyses.all()] == [True, True]
    again = factories.analyses.finish(analyze_round(actor=SYSTEM, round_=round_))
    assert (again.pk != report.pk, len(again.cases)) == (True, 2)

    (tmp_path / "a.csv").write_text(f"id,text\n{CASE},{MARKER}\nC9,words")
    (counts,), _ = command("import_reports", "s", tmp_path / "a.csv")
    assert (counts["new"], counts["set_aside"]) == ("1", "1")
    with pytest.raises(Refused, match="was erased"):
        factories.outcomes(study, f"id,os_months,os_event\n{CASE},1,1")


def test_a_backup_from_before_its_import_does_not_bring_a_case_back():
    study = factories.study(cases=0, name="s")
    keep_upload(actor=SYSTEM, study=study, file=File.of("a.csv", MARKER.encode()))
    factories.outcomes(study, f"id,os_months,os_event\n{CASE},-1,1\nC1,2,1")
    remember({fingerprint("s", CASE)})
    erase_again()
    assert tables_holding(MARKER) | tables_holding(CASE) == set()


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
    monkeypatch.setattr(erasure, "_from_analyses", lambda case: {}[case])
    with pytest.raises(CommandError, match="erasure that is owed could not be finished"):
        command("audit")
    monkeypatch.undo()
    command("audit")
    assert not study.cases.exists()
