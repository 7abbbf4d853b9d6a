import pytest
from django.core.exceptions import PermissionDenied

from reviewapp.access.actors import SYSTEM
from reviewapp.errors import Refused
from reviewapp.runs import operations
from reviewapp.runs.models import Call, Value
from reviewapp.runs.progress import failures_by_cause, progress_of
from reviewapp.runs.selection import Selection
from tests import factories
from tests.stand_in import StandIn, cut_off, empty, invalid, only_thinking, stall

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return factories.study(cases=3)


def states(run, field):
    values = Value.objects.filter(run_case__in=run.current_cases, field=field)
    return list(values.order_by("run_case__case").values_list("state", flat=True))


def test_patterns_reads_every_field_with_evidence(study, schema):
    run = factories.run(study)
    assert run.field_keys == list(schema.by_key)
    run_case = run.cases.first()
    assert run_case.values.count() == len(run.field_keys)
    value = run_case.values.get(field="ecog_status")
    (span,) = value.spans
    assert value.text == "1"
    assert "ECOG 1" in run_case.reports.get(pk=span.report).text[span.start : span.end]


def test_invariant_3_a_model_run_pins_its_digest_prompts_and_options(study, stand_in):
    options = operations.ModelOptions(seed=7, context=9000)
    run = factories.run(study, model=stand_in.model, options=options)
    assert (run.plan["digest"], run.plan["seed"]) == (stand_in.digest, 7)
    assert Value.objects.count() == 3 * 30
    assert [call.prompt for call in run.cases.first().calls.all()] == ["P1", "P2"]
    for request in stand_in.requests:
        assert request["messages"][0]["content"] == run.plan["system"]
        assert (request["options"]["seed"], request["options"]["num_ctx"]) == (7, 9000)


def test_a_missing_model_or_server_says_what_to_do_and_starts_nothing(study, stand_in):
    with pytest.raises(Refused, match="ollama pull absent"):
        factories.run(study, model="absent")
    stand_in.stop()
    with pytest.raises(Refused, match="ollama serve"):
        factories.run(study, model=stand_in.model)
    assert not study.runs.exists()


@pytest.mark.parametrize("model", ["gpt-oss:120b-cloud", "innocent:latest"])
def test_invariant_7_a_cloud_model_is_refused(study, stand_in, model):
    stand_in.remote_models = [model]
    with pytest.raises(Refused, match="cloud"):
        factories.run(study, model=model)
    assert not stand_in.requests


def test_servers_with_different_builds_of_a_model_are_refused(study, stand_in, settings):
    with StandIn() as second:
        second.digest = "6" * 64
        settings.OLLAMA_HOSTS = [stand_in.host, second.host]
        with pytest.raises(Refused, match="different builds"):
            factories.run(study, model=stand_in.model)


def test_the_trial_call_stops_a_run_before_any_report_is_sent(study, stand_in):
    stand_in.script = [invalid]
    run = factories.run(study, model=stand_in.model)
    assert (run.state, len(stand_in.requests)) == ("paused", 1)
    assert "trial call" in run.problem
    assert "glossectomy" not in str(stand_in.requests)
    operations.resume_run(actor=SYSTEM, run=run)
    factories.work()
    assert progress_of(run).finished == 3


def test_a_run_stops_when_its_model_changes(study, stand_in):
    run = factories.run(study, model=stand_in.model, limit=1)
    stand_in.digest = "6" * 64
    operations.add_new_cases(actor=SYSTEM, run=run)
    factories.work()
    run.refresh_from_db()
    assert (run.state, progress_of(run).finished) == ("paused", 1)
    assert "changed" in run.problem


@pytest.mark.parametrize("misbehaviour", [cut_off, stall, empty, only_thinking])
def test_invariant_1_a_bad_reply_is_failed_and_retryable_and_other_cases_go_on(
    study, stand_in, settings, misbehaviour
):
    if misbehaviour is stall:
        settings.OLLAMA_TIMEOUT = 3
    stand_in.script = [None, None, misbehaviour]  # the trial, then the first case's P1 and P2
    run = factories.run(study, model=stand_in.model)
    assert states(run, "ecog_status")[0] == "failed"
    assert "failed" not in states(run, "ecog_status")[1:] + states(run, "sex")
    assert [cases for _, cases in failures_by_cause(run)] == [1]

    asked = len(stand_in.requests)
    assert operations.retry_failed(actor=SYSTEM, run=run) == 1
    factories.work()
    assert len(stand_in.requests) == asked + 1  # P1 is not asked again
    assert "failed" not in states(run, "ecog_status")
    assert (progress_of(run).total, progress_of(run).failed) == (3, 0)
    assert Call.objects.exclude(failure="").count() == 1
    assert Value.objects.filter(state="failed").exists()  # superseded, and not changed


def test_pause_resume_and_cancel(study):
    run = factories.run(study, finish=False, limit=2)
    operations.pause_run(actor=SYSTEM, run=run)
    factories.work()
    assert (progress_of(run).status, progress_of(run).finished) == ("paused", 0)
    operations.resume_run(actor=SYSTEM, run=run)
    factories.work()
    assert progress_of(run).status == "finished"

    operations.add_new_cases(actor=SYSTEM, run=run)
    operations.cancel_run(actor=SYSTEM, run=run)
    factories.work()
    assert (progress_of(run).status, progress_of(run).finished) == ("cancelled", 2)
    with pytest.raises(Refused, match="cancelled"):
        operations.resume_run(actor=SYSTEM, run=run)


def test_only_new_cases_are_added(study):
    run = factories.run(study)
    before = set(Value.objects.values_list("pk", flat=True))
    factories.reports(study, "C4", pathology=factories.PATHOLOGY)
    assert operations.add_new_cases(actor=SYSTEM, run=run) == 1
    factories.work()
    added = Value.objects.exclude(pk__in=before)
    assert set(added.values_list("run_case__case__identifier", flat=True)) == {"C4"}


def test_a_run_on_fixed_cases_is_never_widened(study):
    stranger = factories.study(cases=1).cases.get()
    chosen = [study.cases.get(identifier="C2").pk, stranger.pk]
    run = factories.run(study, cases=chosen)
    factories.reports(study, "C4", pathology=factories.PATHOLOGY)
    assert operations.add_new_cases(actor=SYSTEM, run=run) == 0
    assert [each.case.identifier for each in run.cases.all()] == ["C2"]


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (Selection(kinds=("pathology",)), {"biopsy", "undated"}),
        (Selection(days_before=10, days_after=30), {"biopsy", "baseline"}),
        (Selection(days_after=29), {"biopsy", "old"}),
        (Selection(kinds=("consultation",), days_before=9), {"baseline", "follow-up"}),
    ],
)
def test_a_run_selects_reports_by_kind_and_date(selection, expected):
    study = factories.study(cases=0)
    factories.upload(
        study,
        "case_id,kind,text,date,index_date\n"
        "1,consultation,old,2015-01-01,2020-01-11\n1,pathology,biopsy,2020-01-01,\n"
        "1,consultation,baseline,2020-02-10,\n1,consultation,follow-up,2021-01-01,\n"
        "1,pathology,undated,,\n",
    )
    run = factories.run(study, selection=selection)
    assert {report.text for report in run.cases.get().reports.all()} == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"fields": ["sexx"]}, "no field sexx"),
        ({"cases": []}, "None of the chosen cases"),
        ({"selection": Selection(kinds=("radiology",))}, "No case has"),
        ({"selection": Selection(days_after=30)}, "No case has"),
    ],
)
def test_a_run_with_nothing_to_read_is_refused(study, arguments, message):
    with pytest.raises(Refused, match=message):
        factories.run(study, **arguments)
    assert not study.runs.exists()


def test_only_a_coordinator_starts_or_steers_a_run(study):
    analyst = factories.member(study, "analyst")
    with pytest.raises(PermissionDenied):
        operations.start_run(actor=analyst, study=study, name="Mine", model="patterns")
    with pytest.raises(PermissionDenied):
        operations.cancel_run(actor=analyst, run=factories.run(study))
