"""Patients over time, through runs, the dataset, exports, reviews and survival analysis."""

import datetime
import io
import re
import zipfile
from dataclasses import replace

import pytest
from django.core.management import CommandError
from django.urls import reverse

from extraction.editing.fields import FieldEdit, OptionEdit, save_field
from extraction.schema import built_in_source, parse_schema
from extraction.values import Report
from reviewapp.access.actors import SYSTEM
from reviewapp.analyses import cohort_requests
from reviewapp.analyses.again import compute_again
from reviewapp.analyses.outdated import why_outdated
from reviewapp.analyses.work import AnalysisJobs
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.landmark import LandmarkCohort
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.changes import Mark, read_again
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.jobs.working import work_out_of_turn
from reviewapp.privacy.erasure import erase_case
from reviewapp.reviews.models import Plant
from reviewapp.runs.changed import changed_cases
from reviewapp.runs.models import FollowUp
from reviewapp.runs.operations import retry_failed
from reviewapp.studies.landmark import set_landmark
from reviewapp.studies.operations import publish_schema
from tests import datasets, factories, references
from tests import stand_in as misbehave
from tests.commands import command, read_csv
from tests.histories import FORTY_NOTES, day, forty_notes, many_notes

pytestmark = pytest.mark.django_db
FOLLOW_UP = built_in_source("follow_up")
WITH_BASELINE = FOLLOW_UP.replace(
    "[[fields]]",
    """[[fields]]
key = "weight"
label = "Weight"
type = "number"
unit = "kg"
definition = "Weight."
cues = ["weight"]

[merging.weight]
rule = "last"

[[fields]]""",
    1,
)
ENDPOINT = "recurrences (extracted)"


def follow(schema=FOLLOW_UP, **cases):
    study = factories.study(cases=0, name="Followed", schema_source=schema)
    for case_id, notes in cases.items():
        factories.history(study, case_id, notes)
    return study


def visits(**texts):
    """By days since the index date, as in `d30="ECOG 1."`."""
    return [Report("note", text, day(int(days[1:]), 1), day(0)) for days, text in texts.items()]


def values(study, case_id="C1"):
    rows, _ = command("export", study.name, "dataset")
    return {row["field"]: row["value"] for row in rows if row["case_id"] == case_id}


def timeline(study, key, *options):
    rows, _ = command("export", study.name, "timeline", *options)
    return [row for row in rows if row["field"] == key]


def catch_up(study, run):
    read_again(actor=SYSTEM, study=study)
    factories.work(run)


def publish(study, key, /, **changes):
    version = study.schema_version
    edit = replace(FieldEdit.of(version.schema.by_key[key]), **changes)
    publish_schema(actor=SYSTEM, study=study, source=save_field(version.source, key, edit).source)


@pytest.mark.slow
def test_notes_that_arrive_in_any_order_give_one_timeline_and_only_new_ones_are_read(stand_in):
    patient = forty_notes()
    patient.teach(stand_in)
    *older, newest = patient.notes
    study = follow(C1=older[:19:-1])
    run = factories.run(study, model=stand_in.model, name="Model")
    factories.history(study, "C1", older[:20])
    catch_up(study, run)
    stand_in.requests.clear()
    factories.history(study, "C1", [newest])
    catch_up(study, run)
    [request] = stand_in.requests
    assert "Oncological history" not in request["messages"][-1]["content"]
    assert values(study) == FORTY_NOTES

    factories.run(study, name="Patterns")
    for name in ("Model", "Patterns"):
        rows = timeline(study, "ecog_status", "--run", name)
        assert list(rows[0])[:4] == ["case_id", "field", "date", "value"]
        assert [(row["date"], row["value"]) for row in rows] == [
            (str(day(visit)), str(visit // 10)) for visit in range(40)
        ]
    [recurrence] = timeline(study, "recurrences")
    assert (recurrence["date"], recurrence["value"], recurrence["notes"]) == (
        "2020-03-02",
        "lung",
        "26",
    )
    skipped, _ = command("export", study.name, "timeline", "--run", "Model", "--skipped")
    assert {row["date"] for row in skipped} == {str(day(visit)) for visit in range(1, 40)}


def test_a_retry_reads_only_the_note_that_failed(stand_in):
    patient = many_notes(6)
    patient.teach(stand_in)
    stand_in.behaviour = lambda exchange: (
        misbehave.empty if "number 2 in" in str(exchange.body) else misbehave.answer
    )(exchange)
    study = follow(C1=patient.notes)
    run = factories.run(study, model=stand_in.model, fields=["ecog_status"])
    assert values(study) == {"ecog_status": "0"}
    assert [row["state"] for row in timeline(study, "ecog_status")].count("failed") == 1
    stand_in.behaviour, stand_in.requests = None, []
    assert retry_failed(actor=SYSTEM, run=run) == 1
    factories.work(run)
    assert len(stand_in.requests) == 1
    assert [row["state"] for row in timeline(study, "ecog_status")] == ["found"] * 6


def test_invariant_14_dated_fields_read_past_the_landmark_and_a_models_variables_do_not():
    notes = visits(
        d0="Weight 80 kg. ECOG 0.", d60="ECOG 1.", d200="Weight 60 kg. ECOG 3. Lung mets."
    )
    study = follow(WITH_BASELINE, C1=notes)
    run = factories.run(study)
    assert (values(study)["weight"], values(study)["ecog_status"]) == ("80", "3")

    def at_landmark(days):
        cohort = LandmarkCohort(SYSTEM, Sources.current(study), days)
        cohort.rely_on(["weight", "ecog_status"])
        held = {key: list(cohort.values[key].values()) for key in ("weight", "ecog_status")}
        return [one.content.text for [one] in held.values()], list(cohort.times(ENDPOINT)["event"])

    assert at_landmark(90) == (["80", "1"], [True])
    set_landmark(actor=SYSTEM, study=study, days=30)
    assert len(changed_cases(run)) == 1  # its weight was read from the note of day 60 too
    catch_up(study, run)
    assert at_landmark(30) == (["80", "0"], [True])
    set_landmark(actor=SYSTEM, study=study, days=40)
    assert not changed_cases(run)


def test_nearest_is_set_in_the_editor_and_follows_a_corrected_index_date():
    notes = visits(d0="ECOG 0.", d300="ECOG 2.")
    study = follow(C1=notes)
    publish(study, "ecog_status", when="nearest")
    run = factories.run(study)
    assert values(study)["ecog_status"] == "0"
    factories.history(study, "C1", notes, index_date=day(280, 1))
    catch_up(study, run)
    assert values(study)["ecog_status"] == "2"
    publish(study, "ecog_status", when="")
    assert Mark.DEFINITION in datasets.line(study, "ecog_status").marks
    assert [field.key for field in study.schema_version.schema.dated_fields] == list(FORTY_NOTES)[
        1:
    ]


def test_a_new_field_of_records_needs_only_cues_and_follows_a_rename():
    options = (OptionEdit("leg", ("calf",)),)
    edit = FieldEdit(label="Clots", type="records", definition="Clots.", cues=("thrombosis",))
    source = save_field(FOLLOW_UP, None, replace(edit, subject="site", options=options)).source
    assert parse_schema(source).by_key["clots"].subject == "site"
    study = follow(source, C1=visits(d30="A thrombosis of the calf was found yesterday."))
    factories.run(study)
    publish(study, "clots", key="dvt", options=(OptionEdit("lower limb", was="leg"),))
    [row] = timeline(study, "dvt")
    assert (row["date"], row["value"], row["notes"]) == ("2019-02-05", "lower limb", "1")


def test_records_are_added_by_an_edit_and_exported_as_long_tables_and_repeating_forms(tmp_path):
    study = follow(C1=forty_notes().notes)
    factories.run(study)
    datasets.edit(study, "recurrences", "lung (2020-03-02); Hepatic, May 2021")
    rows = timeline(study, "recurrences")
    assert [(row["date"], row["value"], row["source"], row["notes"]) for row in rows] == [
        ("2020-03-02", "lung", "edited", "26"),
        ("2021-05", "liver", "edited", "0"),
    ]
    freeze_dataset(actor=SYSTEM, study=study)
    frozen, _ = command("export", study.name, "dataset", "--version", 1, "--format", "timeline")
    assert len(frozen) == 6

    for form in ("xlsx", "fhir", "r", "redcap"):
        command("export", study.name, "cohort", "--format", form, "--out", tmp_path / form)
    assert "timeline.csv" in zipfile.ZipFile(tmp_path / "r").namelist()
    zipfile.ZipFile(io.BytesIO((tmp_path / "redcap").read_bytes())).extractall(tmp_path)
    forms = {
        row["Variable / Field Name"]: row["Form Name"]
        for row in read_csv(tmp_path / "dictionary.csv")
    }
    instances = [
        {name: cell for name, cell in row.items() if cell}
        for row in read_csv(tmp_path / "repeating.csv")
    ]
    assert instances[3] == {
        "record_id": "C1",
        "redcap_repeat_instrument": "therapy_lines",
        "redcap_repeat_instance": "2",
        "therapy_lines_regimen": "carboplatin + paclitaxel",
        "therapy_lines_start": "2020-04-01",
        "therapy_lines_end": "2020-08",
    }
    assert {forms[name] for name in list(instances[1])[3:]} == {"recurrences"}

    erase_case(actor=SYSTEM, case=study.cases.get())
    assert not FollowUp.objects.exists()


def test_a_timeline_of_no_dated_field_is_refused():
    factories.run(study := factories.study(cases=1))
    with pytest.raises(CommandError, match="No field is dated"):
        command("export", study.name, "timeline")


def test_records_are_benchmarked_one_by_one():
    study = follow(C1=forty_notes().notes)
    run = factories.run(study)
    right = "cisplatin (2019-02); pembrolizumab (2020-11-01); docetaxel (2022); methotrexate"
    references.reference(study, {("C1", "therapy_lines"): right, ("C1", "ecog_status"): "3"})
    command("analyze", study.name, "benchmark", "--reference", "Registry", "--run", run.name)
    [row] = study.analyses.get().table("records").records
    assert [row[name] for name in ("right", "misdated", "missed", "extra")] == [2, 1, 1, 1]


def test_an_extracted_event_is_an_endpoint_that_is_censored_at_the_last_note_that_was_read():
    study = follow(
        C1=visits(d0="ECOG 0.", d400="A liver relapse was found two days ago."),
        C2=visits(d0="ECOG 1.", d500="No recurrence."),
        C3=visits(d0="ECOG 1.", d300="History of a local recurrence."),
        C4=visits(d0="ECOG 0.", d600="The lung metastases were found last March."),
    )
    run = factories.run(study)

    def days():
        rows, _ = command("export", study.name, "cohort")
        return [
            row[f"{ENDPOINT}_event"]
            and (
                round(float(row[f"{ENDPOINT}_months"]) * 365.25 / 12),
                int(row[f"{ENDPOINT}_event"]),
            )
            for row in rows
        ]

    mid_march = (datetime.date(2020, 3, 16) - day(0)).days
    assert days() == [(398, 1), (500, 0), "", (mid_march, 1)]
    cohort = Cohort(SYSTEM, Sources.current(study))
    curves = cohort_requests.draw_curves(
        actor=SYSTEM,
        cohort=cohort,
        variables=[cohort.columns["ecog_status"]],
        endpoints=["recurrences"],
    )
    work_out_of_turn(AnalysisJobs(), curves.pk)
    curves.refresh_from_db()
    assert f"{ENDPOINT} comes from the notes" in " ".join(curves.notes)

    factories.history(study, "C2", visits(d700="Bone metastases today."))
    assert days()[1] == (500, 0)
    catch_up(study, run)
    datasets.edit(study, "recurrences", "local (2019-06-06)", "C3")
    assert days()[1:3] == [(700, 1), (150, 1)]
    assert "Values of Recurrences have been edited." in why_outdated(curves)
    publish(study, "recurrences", key="relapses")
    again = compute_again(actor=SYSTEM, analysis=curves)
    assert again.request.endpoints == ("relapses (extracted)",)


def test_a_death_soon_after_the_last_note_competes_with_an_extracted_event():
    free = visits(d0="ECOG 1.", d300="No recurrence.")
    study = follow(C1=free, C2=free, C3=free, C4=visits(d0="ECOG 0.", d300="Liver relapse today."))
    factories.run(study)
    factories.outcomes(study, "id,os_months,os_event\nC1,11,1\nC2,40,1\nC3,11,0\nC4,11,1\n")
    first = Cohort(SYSTEM, Sources.current(study)).first_events(ENDPOINT)
    assert list(first["competing"]) == [True, False, False, False]
    rows, _ = command("export", study.name, "cohort")
    assert [row[f"{ENDPOINT}_ended_by"] for row in rows] == ["death", "", "", "event"]
    command(
        "analyze", study.name, "curves", "--endpoint", "recurrences", "--variables", "ecog_status"
    )


def test_a_runs_case_and_a_dispute_send_a_long_cases_notes_as_they_are_needed(client):
    run = factories.run(study := follow(C1=forty_notes().notes))
    round_ = factories.open_round(run)
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer, disagree=[("C1", "recurrences")])
    factories.close(round_)
    client.force_login(factories.member(study, "coordinator"))
    item = round_.cases.get().items.get(disagree__gt=0)
    for address in (
        reverse("run_case", args=[study.pk, run.pk, run.cases.get().pk]),
        reverse("adjudicate", args=[study.pk, round_.pk, item.pk]),
    ):
        assert 0 < client.get(address).text.count("<article") <= 2
        assert client.get(address, {"notes": "all"}).json()["html"].count("<article") == 40
        assert "Recurrences" in client.get(address, {"notes": "timeline"}).json()["html"]


@pytest.mark.slow
def test_a_cox_model_of_an_extracted_event_gets_no_help_from_later_notes():
    """Everyone who relapses is ECOG 3 by then. At the landmark, ECOG says nothing of it."""
    cases = {}
    for number in range(24):
        last = "ECOG 3. Liver relapse today." if number % 4 < 2 else "No recurrence."
        cases[f"C{number}"] = visits(d0=f"ECOG {number % 2}.", **{f"d{200 + number // 2}": last})
    factories.run(study := follow(**cases))
    asked = ("--endpoint", "recurrences", "--variables", "ecog_status_number")
    [row, *_], _ = command("analyze", study.name, "cox", *asked)
    assert (row["n"], row["events"], float(row["hr"])) == ("24", "12", pytest.approx(1, abs=0.01))


def test_no_value_is_planted_where_the_timeline_would_give_it_away():
    study = follow(WITH_BASELINE, C1=visits(d0="Weight 80 kg. ECOG 0.", d400="ECOG 2. Lung mets."))
    factories.open_round(
        factories.run(study),
        [factories.member(study, "reviewer") for _ in range(3)],
        planted_share=0.2,
    )
    assert set(Plant.objects.values_list("item__value__field", flat=True)) == {"weight"}


@pytest.mark.slow
def test_a_long_case_sends_a_few_notes_and_the_rest_as_they_are_asked_for(client):
    study = follow(C1=forty_notes().notes, C2=visits(d0="Not this patient's."))
    reviewer = factories.member(study, "reviewer")
    round_ = factories.open_round(factories.run(study), [reviewer])
    own = round_.seats.get().assignments.get(case__run_case__case__identifier="C1")
    pages = {
        reverse("review", args=[own.pk]): reviewer,
        reverse("dataset_case", args=[study.pk, own.case.run_case.case_id]): factories.member(
            study, "coordinator"
        ),
    }
    anothers = study.cases.get(identifier="C2").reports.get().pk
    for address, user in pages.items():
        client.force_login(user)
        assert client.get(address).text.count("<article") == 2

        def sent(asked, address=address):
            return client.get(address, {"notes": asked}).json()["html"]

        assert [sent(one).count("<article") for one in ("all", "field:recurrences", anothers)] == [
            40,
            8,
            0,
        ]
        assert "CT today shows" in sent("field:recurrences")
        assert "39 with copied text" in sent("timeline")
        assert "carboplatin + paclitaxel" in sent("timeline")


def test_invariant_4_the_timeline_shows_no_value_before_the_reviewers_own_answers(client):
    study = follow(C1=forty_notes().notes)
    reviewer = factories.member(study, "reviewer")
    round_ = factories.open_round(factories.run(study), [reviewer], answer_first_share=1)
    client.force_login(reviewer)
    address = reverse("review", args=[round_.seats.get().assignments.get().pk])
    for part in ("timeline", "list"):
        assert not re.search("ECOG|lung|cisplatin", client.get(address, {"notes": part}).text)
    marks = re.findall('data-marks="([^"]*)', client.get(address, {"notes": "all"}).json()["html"])
    assert set(marks) == {"cue:ecog_status"}
