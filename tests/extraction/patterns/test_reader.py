from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.patterns.findings import MOST_MENTIONS
from extraction.patterns.reader import read_case, readable_fields
from extraction.values import Basis, Report, Span, State
from tests.extraction.patterns.reading import quoted, read

PHRASES = [
    "Perin eural invasion:",
    "present",
    "Metastatic carcinoma in 2 of 9 lymph nodes",
    "Tumor size: 2.1 × 3 cm",
    "pT2 N1",
    "PMH: Me\u0301nie\u0300re’s disease, gout",
    "He smoked 2 packs a day",
    "Page 1 of 2",
    "[ ] Absent",
    "Margins are free",
    "ECOG 1",
    "İ ﬁ 🙂",
]
texts = st.lists(
    st.sampled_from(PHRASES)
    | st.sampled_from([" ", "\r\n", ". ", "\u00a0\t"])
    | st.text(max_size=4),
    max_size=20,
).map("".join)
kinds = st.sampled_from(["pathology", "consultation", ""])


def test_every_field_is_answered(schema):
    expected = tuple(schema.by_key)
    values = read_case(schema, [])
    assert readable_fields(schema) == tuple(values) == expected
    assert {value.state for value in values.values()} == {State.NOT_INFERRED}


@settings(max_examples=150)
@given(texts, kinds, st.text(" \r\n\t\u2003", max_size=9))
def test_spans_lie_in_the_text_and_move_with_it(schema, text, kind, padding):
    padded = read_case(schema, [Report(kind, padding + text)])
    for key, value in read_case(schema, [Report(kind, text)]).items():
        assert value.evidence or not value.found
        assert all(0 <= span.start < span.end <= len(text) for span in value.evidence)
        moved = [Span(0, s.start + len(padding), s.end + len(padding)) for s in value.evidence]
        assert replace(padded[key], candidates=()) == replace(
            value, evidence=tuple(moved), candidates=()
        )


@pytest.mark.parametrize("before", ["", "🙂 İstanbul ﬁle.\r\n\r\n", "Page 1 of 2  Rene\u0301e.  "])
@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("perineural_invasion", "PERIN EURAL\r\n  INVASlON:\u00a0 Absent"),
        ("primary_tumor_size", "Tumor size: 2 × 3 cm"),
        ("positive_lymph_nodes", "Metasta tic carcinoma in\r\ntwo of nine lymph nodes (2/9)"),
    ],
)
def test_evidence_is_the_original_words_exactly(before, key, words):
    text = f"{before}{words}.\r\nSigned."
    assert quoted(read(key, text), text) == [words]


def test_a_listed_item_keeps_its_accents():
    text = "PMH: gout, acne\u0301"
    value = read("prior_conditions", text, "consultation")
    assert quoted(value, text) == value.text.split("; ") == ["gout", "acne\u0301"]


def test_a_resection_outranks_a_biopsy_and_both_outrank_a_clinic_note(schema):
    note = Report("consultation", "An undifferentiated carcinoma. An enlarged neck node.")
    biopsy = Report("pathology", "Biopsy: poorly differentiated carcinoma.")
    resection = Report("pathology", "Resection: well differentiated carcinoma. Six benign nodes.")
    assert read_case(schema, [note, biopsy])["tumor_differentiation"].text == "poor"
    values = read_case(schema, [note, biopsy, resection])
    assert values["tumor_differentiation"].text == "well"
    status = values["lymph_node_status"]
    assert (status.text, status.detail) == ("absent", "from pathology")
    assert {span.report for span in status.evidence} == {2}


def test_a_report_of_an_unfamiliar_kind_is_known_by_its_text():
    assert read("pathological_tnm", "Final diagnosis: carcinoma, T2 N0.", "other").text == "T2N0"
    assert read("clinical_tnm", "Social history: none. Staged T2 N0.", "other").text == "T2N0"


def test_the_gross_description_is_read_only_when_the_diagnosis_is_silent():
    gross = "Gross description: the tumor measures 4 cm."
    assert read("primary_tumor_size", gross).text == "40"
    assert read("primary_tumor_size", f"Diagnosis: tumor, 3 cm.\n{gross}").text == "30"


def test_counts_go_on_after_a_comment():
    text = "Diagnosis: A. Metastasis in 1 of 4 nodes.\nNote: small.\nB. Metastasis in 2 of 9 nodes."
    value = read("positive_lymph_nodes", text)
    assert (value.text, value.detail, len(value.evidence)) == ("3", "1 + 2", 2)


def test_a_pronoun_only_implies_the_sex():
    assert read("sex", "She was seen today.").basis is Basis.INFERRED
    assert read("sex", "A 50-year-old woman.").basis is Basis.STATED


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("positive_lymph_nodes", "Metastaticcarcinoma intwo of12 lymphnodes.", "2"),
        ("perineural_invasion", "Perineuralinvasion lS N0T seen.", "absent"),
        ("perineural_invasion", "\u2022Perineural invasion: present", "present"),
        ("pathological_tnm", "Stage: pT2 N0", "T2N0"),
        ("resection_margins", "Tumor is within 1 mm of the margin.", "close"),
    ],
)
def test_damaged_words_are_mended_and_sound_ones_left(key, text, expected):
    assert read(key, text).text == expected


def test_a_runaway_report_is_read_in_part_and_flagged():
    assert not read("perineural_invasion", "No PNI. " * MOST_MENTIONS).flags
    value = read("perineural_invasion", "No PNI. " * MOST_MENTIONS + "PNI is present.")
    assert value.text == "absent"
    assert "Only the first" in value.flags[0].message


def test_a_past_history_ends_at_a_heading_without_a_colon():
    text = "PAST MEDICAL HISTORY\nGout.\nMEDICATIONS\nAspirin.\nSOCIAL AND FAMILY HISTORY\nMarried."
    assert read("prior_conditions", text, "consultation").text == "Gout"
