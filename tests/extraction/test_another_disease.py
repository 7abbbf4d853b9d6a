"""A schema with only what the editor can set, on invented wordings (model-labelled)."""

import pytest

from extraction.llm.evidence import to_value
from extraction.llm.replies import Answer
from extraction.llm.sentences import split_sentences
from extraction.parsing import parse_value
from extraction.patterns.reader import read_case
from extraction.schema import Schema
from extraction.values import Report, State
from extraction.variables.automatic import variables_of

SILENT, UNREADABLE = State.NOT_INFERRED, State.UNREADABLE


def field(label, kind, *options, cues=(), **settings):
    return {
        "key": "".join(filter(str.isalnum, label.lower())),
        "label": label,
        "type": kind,
        "definition": "As reported.",
        "cues": [label, *cues],
        "options": [{"value": each} for each in options],
    } | settings


BREAST = Schema(
    name="breast",
    title="Breast cancer",
    fields=[
        field("ER", "choice", "positive", "negative"),
        field("PR", "choice", "Positive", "Negative"),
        field("HER2", "choice", "positive", "equivocal", "negative"),
        field("LVI", "choice", "present", "absent", cues=["lymphovascular invasion"]),
        field("Grade", "choice", "1", "2", "3"),
        field("Histology", "choice", "ductal", "lobular", cues=["invasive"]),
        field("Size", "number", unit="mm"),
        field("Ki-67", "number", unit="%"),
        field("CA 125", "number", unit="U/mL"),
        field("CEA", "number"),
        field("Creatinine", "number", unit="mg/dL"),
        field("BMI", "number", unit="kg/m2"),
        field("Dose", "number", unit="mg"),
        field("Nodes", "number", integer=True),
        field("Stage", "tnm"),
        field("Spread", "multiple_choice", "bone", "liver", cues=["metasta"]),
        field("Markers", "multiple_choice", "ER+", "ER-"),
    ],
)


@pytest.mark.parametrize(
    ("key", "written", "expected"),
    [
        ("er", "ER+", "positive"),
        ("er", "ER-", "negative"),
        ("er", "+/-", UNREADABLE),
        ("er", "No result", SILENT),
        ("er", "None", SILENT),
        ("her2", "HER2+", "positive"),
        ("her2", "HER2 1+", UNREADABLE),
        ("lvi", "Yes", "present"),
        ("lvi", "Not identified", "absent"),
        ("lvi", "None", "absent"),
        ("lvi", "possibly seen", UNREADABLE),
        ("size", "500 µm", "0.5"),
        ("size", "20%", UNREADABLE),
        ("size", "3.5 (cm)", "35"),
        ("size", "3.5\ncm", "35"),
        ("size", "35 (3.5 cm)", "35"),
        ("size", "in cm: 3.5", "35"),
        ("size", "3.5 in greatest dimension (cm)", UNREADABLE),
        ("ki67", "Ki67 30%", "30"),
        ("ki67", "Ki-67 high", UNREADABLE),
        ("ca125", "CA-125 raised", UNREADABLE),
        ("ca125", "CA 125 250 kU/L", "250"),
        ("cea", "4.5 ng/mL", "4.5"),
        ("creatinine", "1.2 mg/dL", "1.2"),
        ("creatinine", "12 mg/L", "1.2"),
        ("creatinine", "106 µmol/L", UNREADABLE),
        ("bmi", "27.5 kg/m²", "27.5"),
        ("bmi", "80 kg", UNREADABLE),
        ("dose", "75 mg/m2", UNREADABLE),
        ("stage", "mpT2 snN0", "T2N0"),
        ("stage", "pT1c(m) pN0(i+)(sn)", "T1cN0"),
        ("stage", "mrT3 N1", UNREADABLE),
    ],
)
def test_an_answer_is_read_rightly_or_not_at_all(key, written, expected):
    value = parse_value(BREAST.by_key[key], written)
    assert (value.text if value.found else value.state) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ER+/PR+/HER2-", {"er": "positive", "pr": "Positive", "her2": "negative"}),
        ("Negative for ER\nPositive for PR", {"er": "negative", "pr": "Positive"}),
        ("ER: no PR: yes", {"pr": "Positive"}),
        ("HER-2 (IHC): negative", {"her2": "negative"}),
        ("Her 2 positive margins.", {}),
        ("ER+/-", {}),
        ("ER: no result. No PR result.", {}),
        ("ER: positive/negative", {}),
        ("If ER positive, start tamoxifen.", {}),
        ("It is not ER negative.", {}),
        ("Her mother had ER positive cancer.", {}),
        ("ER positive control stained. ER: negative", {"er": "negative"}),
        ("No lymphovascular invasion is present.", {"lvi": "absent"}),
        ("Lymphovascular invasion: not identified", {"lvi": "absent"}),
        ("No necrosis, LVI present.", {"lvi": "present"}),
        ("Carcinoma of no special type with LVI present.", {"lvi": "present"}),
        ("Negative for invasive lobular carcinoma.", {}),
        ("Grade: 2-3", {}),
        ("High grade\n1. Left breast", {}),
        ("Size: 2.3 centimetres", {"size": "23"}),
        ("Size: 1.5-2.0 cm", {}),
        ("Size: 2.3 by 1.8 cm", {}),
        ("Size (cm): 2.3", {"size": "23"}),
        ("Size: 2.3 (cm)", {"size": "23"}),
        ("Size: 2.3 and 1.8 cm", {}),
        ("Size: 1 1/2 cm", {}),
        ("Size: 23. The margin is 1 cm.", {"size": "23"}),
        ("Ki67 index is 30%", {"ki67": "30"}),
        ("Ki-67 10-15%", {}),
        ("CEA 2019-03-04: 5", {}),
        ("CEA 4.5 ng/mL, BMI 27 kg/m2", {"cea": "4.5", "bmi": "27"}),
        ("Creatinine 106 umol/L", {}),
        ("Nodes: 2/15", {"nodes": "2"}),
        ("Nodes 2 cm", {}),
        ("Nodes:\n2", {"nodes": "2"}),
        ("1 B: two nodes\n1 C: fat", {}),
        ("Nodes 6D-6G", {}),
        ("No evidence of metastatic disease in the liver.", {}),
        ("Metastatic workup: bone scan negative, liver involved.", {"spread": "liver"}),
    ],
)
def test_cues_give_the_right_value_or_none(text, expected):
    values = read_case(BREAST, [Report("pathology", text)])
    assert {key: value.text for key, value in values.items() if value.found} == expected


def test_cues_that_give_two_values_flag_the_first():
    value = read_case(BREAST, [Report("pathology", "Nuclear grade 3. Overall grade 2.")])["grade"]
    assert (value.text, value.flags[0].message) == (
        "3",
        "The case also gave 2; the first was kept.",
    )
    assert not read_case(BREAST, [Report("pathology", "Grade 2. Grade: 2.")])["grade"].flags


@pytest.mark.parametrize(
    ("key", "written", "supporting", "other"),
    [
        ("her2", "negative", "HER-2/neu is negative.", "Her 2 sons are well."),
        ("pr", "Positive", "PR stains.", "The margin is positive."),
        ("grade", "2", "It is grade II.", "2 blocks were taken."),
        ("nodes", "14", "Fourteen nodes are involved.", "Four nodes are involved."),
        ("stage", "pTis", "pTis (DCIS)", "The tissue is fatty."),
    ],
)
def test_cited_sentences_are_checked(key, written, supporting, other):
    def flags(text):
        passage = split_sentences([Report("pathology", text)])
        return to_value(BREAST.by_key[key], Answer(written, (1,)), passage).flags

    assert not flags(supporting)
    assert flags(other)


def test_models_compare_a_flag_with_its_negative():
    assert variables_of(BREAST)["er"].reference == "negative"


def test_options_that_differ_only_by_a_sign_each_get_a_variable():
    labels = [each.label for each in variables_of(BREAST).values() if each.field == "markers"]
    assert labels == ["Markers: ER+", "Markers: ER-"]


def test_a_numbers_variable_names_its_unit():
    labels = {key: each.label for key, each in variables_of(BREAST).items()}
    assert (labels["size"], labels["nodes"], labels["stage_t"]) == (
        "Size (mm)",
        "Nodes",
        "Stage (T)",
    )
