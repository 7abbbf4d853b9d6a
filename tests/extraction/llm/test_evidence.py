import pytest

from extraction.values import Report
from tests.extraction.llm.answers import flags, on_seeing


def test_evidence_is_exact_after_crlf_lines_an_emoji_and_a_decomposed_accent(extract, ollama):
    evidence = "The margin is <1 mm from\r\nthe <PATIENT>'s tumour."
    text = (
        "Seen at the ho\u0302pital 😀 on that day.\r\n" * 40 + f"{evidence}\r\nSigned by the lab."
    )
    ollama.answers["resection_margins"] = on_seeing(margin=["close", "<1 mm"])

    value = extract(Report("pathology", text))["resection_margins"]

    assert [text[span.start : span.end] for span in value.evidence] == [evidence]
    assert (value.detail, flags(value, "evidence")) == ("<1 mm", [])


@pytest.mark.parametrize("cited", [[], [1], [0], [99]])
def test_a_value_copied_from_the_prompt_has_no_evidence_and_is_flagged(extract, ollama, cited):
    ollama.answers["charlson_score"] = [1, cited, "inferred", "myocardial infarction"]

    value = extract(Report("pathology", "Carcinoma of the tongue."))["charlson_score"]

    assert value.found
    assert flags(value, "evidence")[0].startswith("No evidence")
    assert len(value.evidence) == (cited == [1])


@pytest.mark.parametrize(
    ("key", "answer", "supporting", "other"),
    [
        ("primary_tumor_size", ["32 mm"], "The mass is 3,2 x 2 cm.", "Its size is 4 cm."),
        ("pathological_tnm", ["pT1 pN0"], "Stage: pTl NO", "Stage: pT1"),
        ("perineural_invasion", ["present"], "PNI is seen.", "Necrosis is present."),
        ("anatomic_site", ["larynx", "glottis"], "Mass of the glottis.", "Slides were seen."),
        ("eber_status", ["negative"], "EBV: neg.", "The margin is negative."),
        ("sex", ["male"], "He is well.", "She hears well."),
        ("presenting_symptoms", ["hoarseness", "stated"], "He is hoarse.", "He presents today."),
        ("positive_lymph_nodes", [2, "stated", []], "Two of 9 nodes.", "One of 9 nodes."),
        ("clinical_tnm", ["N0", "stated"], "It is T2 N 0.", "NO TUMOUR. No invasion."),
        ("ecog_status", [1, "stated"], "ECOG is 1.", "Specimen 1 is bone."),
        ("charlson_score", [1, "inferred", "diabetes"], "He is diabetic.", "He is tall."),
    ],
)
def test_the_cited_sentences_must_bear_on_the_value(
    extract, ollama, key, answer, supporting, other
):
    ollama.answers[key] = [answer[0], [1], *answer[1:]]
    assert not flags(extract(Report("note", supporting), fields=[key])[key], "evidence")
    assert flags(extract(Report("note", other), fields=[key])[key], "evidence")


@pytest.mark.parametrize(
    ("key", "answer", "sentence", "doubt"),
    [
        ("eber_status", "positive", "His brother had an EBER positive cancer.", "someone else"),
        ("perineural_invasion", "present", "If there is perineural invasion, we treat.", "advice"),
        ("perineural_invasion", "present", "There is no perineural invasion.", "deny"),
        ("perineural_invasion", "present", "Perineural invasion: Present ☐ Absent ☒", "deny"),
        ("perineural_invasion", "present", "Perineural invasion: Absent ☐ Present ☒", None),
        ("perineural_invasion", "present", "No necrosis, but perineural invasion is seen.", None),
        ("perineural_invasion", "present", "The stage is pT2 pN0 L0 V0 Pn1.", None),
        ("perineural_invasion", "absent", "There is no perineural invasion.", None),
        ("eber_status", "negative", "His son was EBER positive, but he is EBER negative.", None),
    ],
)
def test_a_cited_sentence_is_read_in_its_context(extract, ollama, key, answer, sentence, doubt):
    ollama.answers[key] = [answer, [1]]
    value = extract(Report("note", sentence), fields=[key])[key]
    assert value.text == answer
    messages = flags(value, "evidence")
    assert [doubt in message for message in messages] == ([True] if doubt else [])
