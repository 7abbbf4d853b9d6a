"""Text fields, on invented notes."""

import pytest

from extraction.patterns.passages import LONGEST_PASSAGE
from extraction.patterns.reader import read_case
from extraction.schema import parse_schema
from extraction.values import Report
from tests.extraction.patterns.reading import quoted, read

NOTE = """HISTORY OF PRESENT ILLNESS: This patient presented with hoarseness and left ear
  pain but denies dysphagia. MRI showed a 2.5 cm mass with an SUV of 9.1.
She underwent a cordectomy.
Biopsy showed invasive squamous cell carcinoma, poorly differentiated. It is p16 negative.
FAMILY HISTORY: Her father underwent a laryngectomy.
PLAN:
1. I recommend radiotherapy to 66 Gy.
2. Return to clinic in 6 weeks.
"""
OWN_FIELD = """
name = "own"
title = "Own"
[[fields]]
key = "complications"
label = "Complications"
type = "text"
definition = "Complications."
cues = ["complicat"]
"""


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("presenting_symptoms", "hoarseness and left ear pain"),
        ("radiological_lesions", "MRI showed a 2.5 cm mass with an SUV of 9.1"),
        ("previous_treatments", "underwent a cordectomy"),
        ("pathology_details", "invasive squamous cell carcinoma, poorly differentiated"),
        ("immunohistochemistry", "It is p16 negative"),
        ("treatment_recommendations", "I recommend radiotherapy to 66 Gy"),
        ("follow_up_plans", "Return to clinic in 6 weeks"),
    ],
)
def test_a_text_field_quotes_its_passage(key, expected):
    value = read(key, NOTE, "consultation")
    assert (value.text, value.detail) == (expected, "quoted")
    (evidence,) = quoted(value, NOTE)
    assert " ".join(evidence.split()).endswith(expected)


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("presenting_symptoms", "He has not noticed any pain."),
        ("presenting_symptoms", "His brother presented with a neck mass."),
        ("radiological_lesions", "CT showed no mass. We will order a PET to look for a lesion."),
        ("previous_treatments", "She has never received radiation."),
        ("pathology_details", "Negative for squamous cell carcinoma."),
        ("immunohistochemistry", "A stain for p16 is pending."),
        ("treatment_recommendations", "I do not recommend chemotherapy."),
        ("follow_up_plans", "I will see Mr. Example in a month."),
        ("follow_up_plans", "Return to clinic in May, MRN 0012345."),
        ("follow_up_plans", "Return to clinic in May (DOB 1/2/1950)."),
    ],
)
def test_what_is_denied_or_identifying_is_not_quoted(key, text):
    assert not read(key, text, "consultation").found


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("immunohistochemistry", "His brother had a p16 positive cancer."),
        ("immunohistochemistry", "Of note, her mother's tumor was p16 positive."),
        ("immunohistochemistry", "Mother had a cancer, which was p16 positive."),
        ("immunohistochemistry", "Of note, a p16 positive cancer in his brother."),
        ("immunohistochemistry", "There is a family history of p16 positive cancer."),
        ("follow_up_plans", "His sister is booked for a colonoscopy."),
        ("radiological_lesions", "There is a family history of CT showing a lung mass."),
        ("previous_treatments", "His brother underwent a laryngectomy."),
        ("pathology_details", "His brother had squamous cell carcinoma."),
        ("treatment_recommendations", "His brother was advised to have surgery."),
    ],
)
def test_what_is_said_of_a_relative_is_not_quoted(key, text):
    assert not read(key, text, "consultation").found


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("immunohistochemistry", "p16 positive tumors respond well."),
        ("immunohistochemistry", "We explained that patients with p16 positive cancer do well."),
        ("radiological_lesions", "We may operate in case the CT shows a mass."),
        ("pathology_details", "If it is squamous cell carcinoma, we will operate."),
        ("pathology_details", "Patients with squamous cell carcinoma often smoke."),
        ("previous_treatments", "Patients who received radiation often have a dry mouth."),
        ("presenting_symptoms", "He should call if he has developed pain."),
    ],
)
def test_what_is_only_supposed_is_not_quoted(key, text):
    assert not read(key, text, "consultation").found


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("immunohistochemistry", "Mother had cancer, but his tumor is p16 positive"),
        ("immunohistochemistry", "I told his wife that the tumor is p16 positive"),
        ("follow_up_plans", "He will return in a month with his daughter"),
        ("follow_up_plans", "He and his wife will return in a month"),
        ("follow_up_plans", "I spoke with the patient and his wife and will see him in May"),
        ("follow_up_plans", "The patient and his wife agree and will return in a month"),
        ("follow_up_plans", "His wife is in agreement and we will arrange a PET"),
        ("follow_up_plans", "If the pain lasts we will arrange a scan"),
        ("treatment_recommendations", "If the margin is positive I recommend radiotherapy"),
    ],
)
def test_the_patients_own_result_or_plan_is_still_quoted(key, text):
    assert read(key, f"{text}.", "consultation").text == text


def test_a_pathology_report_has_no_plan():
    text = "Diagnosis: carcinoma. We recommend excision. An addendum will follow."
    assert not read("treatment_recommendations", text).found
    assert not read("follow_up_plans", text).found


def test_a_passage_is_cut_to_length():
    text = "I recommend surgery" + " and more" * 200
    passage = read("treatment_recommendations", text, "consultation").text
    assert passage.endswith("…")
    assert len(passage) <= LONGEST_PASSAGE + 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Did well. It was complicated by a leak. Home.", "It was complicated by a leak"),
        ("COMPLICATIONS:\nWound infection.\nDIET: soft", "COMPLICATIONS: Wound infection"),
        ("Complicated by a leak but no fever.", "Complicated by a leak"),
        ("There were no complications.", ""),
        ("His mother died of complications.", ""),
        ("There is a family history of complications.", ""),
        ("Call us if complications arise.", ""),
        ("Complications:", ""),
    ],
)
def test_cues_alone_quote_their_sentence(text, expected):
    values = read_case(parse_schema(OWN_FIELD), [Report("note", text)])
    assert values["complications"].text == expected


def test_a_field_that_is_labelled_as_a_plan_keeps_its_condition():
    schema = parse_schema(OWN_FIELD.replace('"Complications"', '"Plan for complications"'))
    values = read_case(schema, [Report("note", "Call us if complications arise.")])
    assert values["complications"].text == "Call us if complications arise"
