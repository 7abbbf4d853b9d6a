"""An invented REDCap project, in the shapes that public ones have."""

import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.urls import reverse

from extraction.schema import parse_schema
from reviewapp.files.redcap import HEADINGS
from reviewapp.files.redcap_schemas import schema_from_dictionary
from reviewapp.files.sources import File
from reviewapp.studies.models import Study
from tests import factories
from tests.commands import command
from tests.reviewapp.cohorts.test_outcomes import stored

pytestmark = pytest.mark.django_db


def variable(name, kind, label, choices="", form="tumour", **more):
    return {"name": name, "type": kind, "label": label, "choices": choices, "form": form} | more


def dictionary(*variables):
    text = io.StringIO()
    rows = [variable("study_no", "text", "Study number"), *variables]
    csv.writer(text).writerows(
        [HEADINGS.values(), *([row.get(key, "") for key in HEADINGS] for row in rows)]
    )
    return text.getvalue()


def started(*variables):
    source, notes = schema_from_dictionary(File.of("d.csv", dictionary(*variables).encode()))
    study = factories.study(cases=0, schema_source=source)
    return study.schema_version.schema.by_key, notes


def test_signs_in_a_label_are_not_tags():
    choices = "1, <ULN | 2, >ULN and <3x ULN | 3, <b>≥3x</b> ULN | 4, &lt;LLN | 5, a | b"
    label = '<div class="x"><p>Platelets <LLN, in 10<sup>9</sup>/L</p><p>At entry.</p></div>'
    field = started(variable("lab", "radio", label, choices))[0]["lab"]
    assert field.option_values == ("<ULN", ">ULN and <3x ULN", "≥3x ULN", "<LLN", "a | b")
    assert field.label == "Platelets <LLN, in 10^9/L"
    assert field.definition == "Platelets <LLN, in 10^9/L At entry."


def test_a_field_note_is_a_hint_and_the_label_is_the_question():
    fields, _ = started(
        variable("size", "text", "Tumour size", note="cm", validation="number_1dp"),
        variable("hb", "text", "Haemoglobin in g/dL.", validation="number"),
        variable("seen", "text", "First seen", note="DD-MM-YYYY", validation="date_dmy"),
        variable("fever", "yesno", "Fever", section="At admission, was there", matrix="signs"),
    )
    assert (fields["size"].definition, fields["size"].unit) == ("Tumour size (cm)", "cm")
    assert fields["hb"].unit == "g/dL"
    assert fields["seen"].definition == "First seen"
    assert fields["fever"].definition == "At admission, was there Fever"


def test_no_odd_variable_costs_the_whole_dictionary():
    fields, notes = started(
        variable("stamp", "text", "Stamp", annotation=" @HIDDEN @NOW"),
        variable("leave", "radio", "Press to leave", "x, Leave"),
        variable("empty", "dropdown", "Not yet listed"),
        variable("words", "descriptive", "Thank you."),
        variable("all", "yesno", "ALL?"),
        variable("drug", "checkbox", "Drugs", "1, Other | x, ----- | 1-b, other | UNK, A; B"),
        variable("long_" + "x" * 80, "notes", "Please specify {drug}"),
        variable("long_" + "x" * 81, "notes", "Please specify"),
        variable("dose", "text", "Dose", validation="integer", minimum="9", maximum="1"),
        variable("Side", "radio", "word " * 60, "1, Left\n2, Right\n3, Not inferred"),
    )
    assert len(fields) == len({field.label for field in fields.values()}) == 6
    assert fields["drug"].option_values == ("Other", "A, B")
    assert fields["side"].option_values == ("Left", "Right")
    assert [note.partition(" left out")[0] for note in notes] == [
        "stamp is",
        "leave, empty are",
        "A limit of dose is",
    ]


PROJECT = dictionary(
    variable("grade", "radio", "Grade", "0, 1 | 1, 2 | 2, 3"),
    variable("pni", "radio", "Perineural invasion", "0, Present | 1, Absent"),
    variable("signs", "checkbox", "Signs", "1, Pain | -2, Ulcer | OTH, Other"),
    variable("smoker", "checkbox", "Smoker", "1, Ticked", form="habits"),
    variable("dx_date", "text", "Diagnosis date", validation="date_dmy"),
    variable("last_contact", "text", "Last contact", form="visit", validation="date_dmy"),
    variable("vital_status", "radio", "Vital status", "0, Dead | 1, Alive", form="visit"),
)
RAW = """\
study_no,redcap_repeat_instrument,redcap_repeat_instance,grade,pni,signs___1,signs____2,signs___oth,\
dx_date,tumour_complete,smoker___1,habits_complete,last_contact,vital_status,visit_complete
A,,,1,0,1,1,0,2020-01-01,2,0,2,,,
A,visit,1,,,,,,,,,,2020-01-11,1,2
A,visit,2,,,,,,,,,,2020-01-21,0,2
B,,,2,UNK,0,0,0,2020-01-01,2,0,0,,,
B,visit,1,,,,,,,,,,2020-01-31,1,2
B,visit,2,,,,,,,,,,2020-01-11,1,2
"""
LABELLED = """\
Record ID,Repeat Instrument,Repeat Instance,Grade,Perineural invasion,Signs (choice=Pain),\
Signs (choice=Ulcer),Signs (choice=Other),Diagnosis date,Complete?,Smoker (choice=Ticked),\
Complete?,Last contact,Vital status,Complete?
A,,,2,Present,Checked,Checked,Unchecked,2020-01-01,Complete,Unchecked,Complete,,,
A,Visit,1,,,,,,,,,,2020-01-11,Alive,Complete
A,Visit,2,,,,,,,,,,2020-01-21,Dead,Complete
B,,,3,,Unchecked,Unchecked,Unchecked,2020-01-01,Complete,,,,,
B,Visit,1,,,,,,,,,,2020-01-31,Alive,Complete
B,Visit,2,,,,,,,,,,2020-01-11,Alive,Complete
"""
VALUES = {
    "A": {"grade": "2", "pni": "Present", "signs": "Pain; Ulcer", "smoker": "no"},
    "B": {"grade": "3", "vital_status": "Alive"},
}


@pytest.fixture
def take(tmp_path):
    (own := tmp_path / "dictionary.csv").write_text(PROJECT)

    def take(what, records, *more, with_dictionary=True):
        (file := tmp_path / "records.csv").write_text(records)
        given = ["--dictionary", own] * with_dictionary
        return command(f"import_{what}", "s", file, "--schema", own, *given, *more)

    return take


@pytest.mark.parametrize(
    ("records", "with_dictionary"), [(RAW, True), (LABELLED, False), (LABELLED, True)]
)
def test_codes_tick_boxes_and_repeating_forms_are_read(take, records, with_dictionary):
    _, said = take("values", records, "--run", "r", with_dictionary=with_dictionary)
    found = {"A": {}, "B": {}}
    for row in command("export", "s", "values", "--run", "r")[0]:
        found[row["case_id"]][row["field"]] = row["value"]
    assert found == {case_id: own | {"dx_date": "2020-01-01"} for case_id, own in VALUES.items()}
    assert "repeating forms or events differ in vital_status" in said
    assert "Repeat" not in said

    take("outcomes", records, with_dictionary=with_dictionary)
    study = Study.objects.get()
    assert stored(study) == {"A": {"OS": (20, True)}, "B": {"OS": (30, False)}}
    covariates = study.outcome_tables.get().rows.get(case__identifier="A").covariates
    assert {2, "Present", "Checked"} <= set(covariates.values())


@pytest.mark.parametrize(
    ("what", "records", "more"),
    [
        ("values", RAW, ["--run", "r"]),
        ("values", RAW.upper(), ["--run", "r"]),
        ("reference", RAW, ["--reference", "r"]),
        ("outcomes", RAW, []),
        ("values", "record_id,grade\nA,1", ["--run", "r"]),
        ("values", "id,grade,tumour_complete\nA,1,2", ["--run", "r"]),
    ],
)
def test_raw_codes_are_refused_without_their_dictionary(take, what, records, more):
    with pytest.raises(CommandError, match="data dictionary is needed"):
        take(what, records, *more, with_dictionary=False)


@pytest.mark.parametrize(
    ("records", "words"),
    [
        ("study_no,grade\nA,7", "row 2, grade has the code “7”"),
        ("study_no,signs___9\nA,1", "no tick box signs___9"),
        ("study_no,margin\nA,1", "no variable margin"),
        ("record_id,grade,other_complete\nA,1,2", "no column study_no"),
    ],
)
def test_a_dictionary_that_does_not_fit_the_export_is_refused(take, records, words):
    with pytest.raises(CommandError, match=words):
        take("values", records, "--run", "r")


def test_a_form_at_each_event_gives_the_first_failure_and_the_last_visit():
    study = factories.study(cases=0)
    rows = [
        "Record ID,Event Name,Diagnosis date,Last visit,Date of death,Local,Date local",
        "A,Baseline,2020-01-01,,,,",
        "A,Month 1,,2020-01-11,,No,",
        "A,Month 2,,2020-01-21,,Yes,2020-01-16",
        "A,Month 3,,2020-01-31,,Yes,2020-01-26",
        "B,Baseline,2020-01-01,,,,",
        "B,Month 1,2020-01-02,2020-01-11,,No,",
    ]
    factories.outcomes(study, "\n".join(rows))
    assert stored(study)["A"] == {"OS": (30, False), "LFS": (15, True)}
    assert stored(study)["B"]["OS"] == "its rows differ in Diagnosis date"


@pytest.mark.parametrize("kind", ["values", "reference", "outcomes"])
def test_the_page_takes_an_export_and_its_dictionary_together(client, kind):
    source, _ = schema_from_dictionary(File.of("d.csv", PROJECT.encode()))
    assert parse_schema(source).by_key["signs"].type == "multiple_choice"
    study = factories.study(cases=0, schema_source=source)
    client.force_login(factories.member(study, "coordinator"))
    files = [
        SimpleUploadedFile(*each) for each in [("a.csv", RAW.encode()), ("b.csv", PROJECT.encode())]
    ]
    address = client.post(
        reverse(f"import_{kind}", args=[study.pk]), {"name": "n", "file": files}
    ).url
    factories.work()
    page = client.get(address)
    assert page.context["summary"]["new"] == (2 if kind == "outcomes" else 8)
    assert "Present" in page.text


def test_tcgas_table_and_excels_serials_give_values(take):
    lines = [
        "bcr_patient_barcode,dx_date,pni",
        "bcr_patient_barcode,date_of_diagnosis,perineural_invasion_present",
        "CDE_ID:2003301,CDE_ID:,CDE_ID:64181",
        "TCGA-XX-0001,43831,[Not Available]",
    ]
    take("values", "\n".join(lines), "--run", "r", with_dictionary=False)
    rows, _ = command("export", "s", "values", "--run", "r")
    assert [(row["case_id"], row["value"]) for row in rows] == [("TCGA-XX-0001", "2020-01-01")]
