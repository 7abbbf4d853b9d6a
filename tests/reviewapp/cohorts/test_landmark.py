import datetime

import pytest
from django.core.management import CommandError
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses import cohort_requests
from reviewapp.analyses.cohort_inputs import Inputs
from reviewapp.analyses.outdated import why_outdated
from reviewapp.analyses.survival.flow import flow
from reviewapp.analyses.work import finish
from reviewapp.cohorts.outcomes.mapping import Unit
from reviewapp.datasets.changes import read_again
from reviewapp.datasets.landmark import read_to_landmark
from reviewapp.errors import Refused
from reviewapp.runs.selection import Selection
from reviewapp.studies.corrections import describe_report
from reviewapp.studies.landmark import set_landmark
from tests import datasets, factories, references
from tests.commands import command
from tests.reviewapp.analyses.studies import cohort

pytestmark = pytest.mark.django_db

PNI = "perineural_invasion"
HEAD = "case_id,kind,date,index_date,text"
# The landmark, day 90, is 31 March.
REPORTS = [
    "failed,pathology,2020-01-01,{index},Perineural invasion: absent.",
    "failed,pathology,2020-04-01,{index},Perineural invasion: present.",
    "well,pathology,2020-03-31,{index},Perineural invasion: present.",
    "early,pathology,,{index},Perineural invasion: present.",
]
OUTCOMES = """id,Diagnosis date,Last follow-up,Death date
failed,{start},2020-04-10,2020-04-10
well,{start},2020-07-09,
early,{start},2020-03-31,2020-03-31"""
TIMES = "id,OS days,OS\nfailed,100,1\nwell,190,0\nearly,90,1"
AT_LANDMARK = {"failed": ("absent", 10), "well": ("present", 100)}


def reports(index="2020-01-01", rows=REPORTS):
    return "\n".join([HEAD, *rows]).format(index=index)


def made(index="2020-01-01", outcomes=TIMES, rows=REPORTS, **options):
    study = factories.study(cases=0)
    factories.upload(study, reports(index, rows))
    run = factories.run(study, fields=[PNI], **options)
    factories.outcomes(study, outcomes)
    return study, run


def curves(study):
    of = cohort(study)
    return cohort_requests.draw_curves(
        actor=SYSTEM, cohort=of, variables=[of.named(PNI)], endpoints=["OS"]
    )


def inputs_of(study):
    return Inputs(study, curves(study).request)


def analysed(study):
    """By case id: its value, and its days of follow-up."""
    inputs, ids = inputs_of(study), factories.ids(study)
    (values,) = (column for _, column in inputs.predictors().items())
    return {
        ids[case]: (str(values[case]).lower(), round(months / Unit.DAYS.months))
        for case, months in inputs.cohort.times("OS")["months"].items()
    }


def notes(study):
    return " ".join(inputs_of(study).findings([], [], "").notes)


def test_invariant_by_default_values_and_the_clock_are_those_of_the_landmark():
    study, _ = made()
    assert analysed(study) == AT_LANDMARK
    steps = [(row["step"], row["remaining"]) for row in flow(inputs_of(study), "OS")]
    assert steps == [("All cases", 3), ("Event or last follow-up by the landmark", 2)]
    assert "count as written before the landmark: 1." in notes(study)


def test_with_no_report_after_the_origin_nothing_changes():
    study, _ = made(index="2020-04-01")
    analysis = curves(study)
    assert [days for _, days in analysed(study).values()] == [90, 100, 190]
    set_landmark(actor=SYSTEM, study=study, days=30)
    assert not why_outdated(analysis)


def test_moving_the_landmark_outdates_results_and_runs_follow_it():
    study, _ = made()
    analysis = curves(study)
    set_landmark(actor=SYSTEM, study=study, days=95)
    assert why_outdated(analysis) == ["The landmark has been moved from day 90 to day 95."]
    assert read_again(actor=SYSTEM, study=study) == 1
    factories.work(study.runs.get())
    assert analysed(study) == {"failed": ("present", 5), "well": ("present", 95)}
    set_landmark(actor=SYSTEM, study=study, days=90)
    with pytest.raises(Refused, match="read reports from after the landmark"):
        analysed(study)
    with pytest.raises(Refused, match="from 0 to"):
        set_landmark(actor=SYSTEM, study=study, days=-1)


@pytest.mark.parametrize(
    ("start", "days"),
    [("2020-01-31", {"failed": 10, "well": 100}), ("2020-04-05", {"failed": 5, "well": 95})],
)
def test_the_clock_starts_on_the_landmarks_date_unless_follow_up_starts_later(start, days):
    study, _ = made(outcomes=OUTCOMES.format(start=start))
    assert {case: time for case, (_, time) in analysed(study).items()} == days


def test_cases_without_an_origin_are_left_out_whatever_their_reports_say():
    study, _ = made(index="")
    with pytest.raises(Refused, match="index_date column"):
        analysed(study)
    factories.upload(study, reports(rows=REPORTS[2:]))
    assert analysed(study) == {"well": ("present", 100)}
    assert "(no index date or start date): 1." in notes(study)


def test_a_misdated_report_calls_for_no_landmark_once_nothing_rests_on_it():
    study, run = made(rows=[REPORTS[2]])
    study.cases.get(identifier="well").reports.update(is_current=False)
    assert cohort(study).sources.pinned.landmark == 90
    read_again(actor=SYSTEM, study=study)
    factories.work(run)
    assert cohort(study).sources.pinned.landmark is None


def test_a_report_that_is_dated_late_after_it_was_read_is_not_relied_on():
    study, run = made(rows=[*REPORTS, "well,pathology,,{index},Perineural invasion: absent."])
    analysis = curves(study)
    undated = study.cases.get(identifier="well").reports.get(date=None)
    describe_report(actor=SYSTEM, report=undated, kind="pathology", date=datetime.date(2020, 6, 1))
    assert "dated after the landmark" in " ".join(why_outdated(analysis))
    with pytest.raises(Refused, match="read reports from after the landmark"):
        analysed(study)
    read_to_landmark(actor=SYSTEM, study=study)
    factories.work(run)
    assert analysed(study) == AT_LANDMARK


def test_each_endpoint_keeps_its_own_start():
    study, _ = made(outcomes=OUTCOMES.format(start="2020-01-31"))
    later = "id,RT start,Last follow-up,Distant date\nwell,2020-03-01,2020-07-09,"
    factories.outcomes(study, later)
    assert analysed(study) == AT_LANDMARK


def test_a_panel_that_saw_one_late_report_counts_for_no_case():
    study, run = made(selection=Selection())
    round_ = factories.open_round(run)
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer)
    references.frozen(factories.close(round_))
    read_to_landmark(actor=SYSTEM, study=study)
    factories.work(run)
    assert datasets.value(study, PNI, "failed") == ("present", "reviewed")
    assert analysed(study) == AT_LANDMARK
    assert {held.origin for held in inputs_of(study).cohort.values[PNI].values()} == {"raw"}
    assert "its panel saw reports from after the landmark" in notes(study)


def test_a_panel_on_a_default_run_counts():
    study, run = made()
    round_ = factories.open_round(run)
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer)
    references.frozen(factories.close(round_))
    assert {held.origin for held in inputs_of(study).cohort.values[PNI].values()} == {"reviewed"}


def test_an_edit_counts_only_if_it_was_known_by_the_landmark(tmp_path):
    study, _ = made()
    datasets.edit(study, PNI, "present", "failed")
    datasets.edit(study, PNI, "absent", "well", known_by_landmark=False)
    assert analysed(study) == AT_LANDMARK
    assert "not known by the landmark: 2." in notes(study)
    assert cohort(study).columns[PNI].cell(study.cases.get(identifier="well").pk) == "Absent"

    file = tmp_path / "edits.csv"
    rows = [f"failed,{PNI},present,Seen,yes", f"well,{PNI},absent,Seen,", f"early,{PNI},absent,S,?"]
    file.write_text("\n".join(["case_id,field,value,reason,known_by_landmark", *rows]))
    printed, said = command("import_edits", study, file)
    assert "neither yes nor no" in f"{printed}{said}"
    assert analysed(study) == {"failed": ("present", 10), "well": ("absent", 100)}
    # Known by day 90 is not known by day 60.
    set_landmark(actor=SYSTEM, study=study, days=60)
    read_to_landmark(actor=SYSTEM, study=study)
    factories.work(study.runs.get())
    assert analysed(study)["failed"] == ("absent", 40)


@pytest.mark.slow
def test_the_pages_mend_a_run_move_the_landmark_and_take_an_editors_word(client):
    study, run = made(selection=Selection())
    client.force_login(factories.member(study, "coordinator"))
    assert "1 case was read past" in client.get(reverse("survival", args=[study.pk])).text
    page = client.post(reverse("read_to_landmark", args=[study.pk]), follow=True)
    assert "being read again" in page.text
    factories.work(run)
    assert analysed(study) == AT_LANDMARK

    case = study.cases.get(identifier="failed")
    page = client.get(reverse("dataset_case", args=[study.pk, case.pk]))
    assert "Known by the landmark, 31 Mar 2020?" in page.text
    assert page.text.count("After the landmark") == 1
    assert "leaves out 1 written" in client.get(reverse("run", args=[study.pk, run.pk])).text
    typed = {"key": PNI, "answer": "present", "reason": "Seen", "known_by_landmark": "yes"}
    typed["stamp"] = datasets.line(study, PNI, "failed").stamp
    client.post(reverse("edit_value", args=[study.pk, case.pk]), typed)
    assert analysed(study)["failed"] == ("present", 10)

    address = reverse("set_landmark", args=[study.pk])
    assert "whole number" in client.post(address, {"days": "soon"}, follow=True).text
    assert "Landmark: day 120" in client.post(address, {"days": "120"}, follow=True).text


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_from_the_commands_outcomes_can_give_the_origin_after_a_run_has_read_everything(tmp_path):
    (tmp_path / "reports.csv").write_text(reports(index=""))
    (tmp_path / "outcomes.csv").write_text(OUTCOMES.format(start="2020-01-01"))
    command("import_reports", "tongue", tmp_path / "reports.csv")
    command("extract", "tongue", "--run", "First", "--model", "patterns", "--fields", PNI)
    command("import_outcomes", "tongue", tmp_path / "outcomes.csv")
    analyze = ["analyze", "tongue", "univariate", "--variables", PNI]
    with pytest.raises(CommandError, match="chartquorum landmark tongue --read"):
        command(*analyze)
    (row,), _ = command("landmark", "tongue", "--read")
    assert row == {"days": "90", "in_force": "yes", "cases_read_past_it": "0"}
    rows, said = command(*analyze)
    assert (rows[0]["n"], rows[0]["events"]) == ("2", "1")
    assert "Times start at the landmark, 90 days" in said
    assert command("landmark", "tongue", "--days", "30")[0][0]["cases_read_past_it"] == "1"


@pytest.mark.slow
def test_a_result_that_had_to_wait_offers_the_reading_and_then_its_replacement(client):
    study, run = made(selection=Selection())
    client.force_login(factories.member(study, "coordinator"))
    refused = curves(study)
    factories.work()
    address = reverse("cohort_result", args=[study.pk, refused.pk])
    page = client.get(address).text
    assert ">Read up to the landmark<" in page
    assert "Try again" not in page
    reading = client.post(reverse("read_to_landmark", args=[study.pk]), {"result": refused.pk})
    assert reading.url == address
    factories.work(run)
    page = client.get(address).text
    assert "Compute again" in page
    assert "Try again" not in page
    client.post(reverse("compute_again", args=[study.pk, refused.pk]))
    (figure,) = finish(study.analyses.get(), figures=True).figures.all()
    assert b"Months since the landmark (day 90)" in figure.content("svg")


def test_a_later_landmark_offers_to_read_as_far(client):
    study, run = made()
    client.force_login(factories.member(study, "coordinator"))
    assert "Cases that are not read up to it: 1." in command("landmark", study, "--days", "95")[1]
    assert "1 case is not read up to" in client.get(reverse("survival", args=[study.pk])).text
    client.post(reverse("read_to_landmark", args=[study.pk]))
    factories.work(run)
    assert analysed(study)["failed"] == ("present", 5)
    assert "Read up to the landmark" not in client.get(reverse("survival", args=[study.pk])).text
