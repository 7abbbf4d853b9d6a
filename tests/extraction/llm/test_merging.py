import pytest

from extraction.schema import built_in_source, parse_schema
from extraction.schema.mistakes import SchemaError
from extraction.values import NOT_INFERRED, Basis, Report, State
from tests.extraction.llm.answers import filler, flags, on_seeing, shown

PATHOLOGY, NOTE = "Surgical pathology", "consultation"
NODES = "positive_lymph_nodes"


@pytest.fixture
def merged(extract, ollama):
    """The value of a field when each report, given as (kind, answer, ...), is read apart."""

    def merged(key, *readings):
        answers = iter(
            [answer] if answer == NOT_INFERRED else [answer, [1], *rest]
            for _, answer, *rest in readings
        )
        ollama.answers[key] = lambda message: next(answers)
        reports = [Report(kind, "Some words.") for kind, *_ in readings]
        return extract(*reports, mode=3, fields=[key])[key]

    return merged


@pytest.mark.parametrize(
    ("key", "first", "second", "text", "flag"),
    [
        ("sex", (NOTE, NOT_INFERRED), (NOTE, "male"), "male", None),
        ("sex", (NOTE, "male"), (NOTE, "male"), "male", None),
        ("sex", (NOTE, "male"), (NOTE, "female"), "male", "also gave female; the commonest"),
        ("resection_margins", (PATHOLOGY, "negative"), (PATHOLOGY, "close"), "close", "the worst"),
        ("resection_margins", (NOTE, "positive"), (PATHOLOGY, "close"), "close", "a pathology"),
        ("resection_margins", (PATHOLOGY, NOT_INFERRED), (NOTE, "close"), "close", None),
        ("primary_tumor_size", (NOTE, "9 mm"), (NOTE, "2 cm"), "20", "the highest"),
        ("primary_tumor_size", (NOTE, "20 mm"), (NOTE, "2 cm"), "20", None),
        ("primary_tumor_size", (NOTE, "walnut"), (NOTE, "2 cm"), "20", "'walnut'"),
        ("pathological_tnm", (NOTE, "pN2b"), (NOTE, "ypT3"), "yT3N2b", None),
        ("pathological_tnm", (NOTE, "pT2 NX"), (NOTE, "pT1 N0"), "T2N0", "the highest"),
        ("pathological_tnm", (NOTE, "pN0"), (NOTE, "cN1"), "N0", "a part with p outranks"),
        ("pathological_tnm", (NOTE, "pTis"), (NOTE, "pT1"), "T1", "the highest"),
        ("pathological_tnm", (NOTE, "T1mi N1mi"), (NOTE, "T1c N1a"), "T1cN1a", "the highest"),
        ("pathological_tnm", (NOTE, "pTa"), (NOTE, "pT1"), "T1", "the highest"),
        ("pathology_details", (NOTE, "SCC"), (NOTE, "depth 4 mm"), "SCC; depth 4 mm", None),
        (
            "hpv_status",
            (NOTE, "positive", "inferred"),
            (NOTE, "negative", "stated"),
            "negative",
            "a stated answer outranks",
        ),
        (
            "prior_conditions",
            (NOTE, ["gout", "asthma"], "stated"),
            (NOTE, ["Gout", "stroke"], "stated"),
            "gout; asthma; stroke",
            None,
        ),
        (
            "prior_conditions",
            (NOTE, ["none"], "stated"),
            (NOTE, ["gout"], "stated"),
            "gout",
            "none",
        ),
    ],
)
def test_answers_merge_by_the_fields_rule_and_a_conflict_is_flagged(
    merged, key, first, second, text, flag
):
    value = merged(key, first, second)
    assert value.text == text
    assert [flag in message for message in flags(value, "merge")] == ([True] if flag else [])


def test_evidence_comes_from_the_answers_that_agree(merged):
    value = merged("sex", (NOTE, "male"), (NOTE, "female"), (NOTE, "male"))
    assert [span.report for span in value.evidence] == [0, 2]


def test_no_answer_in_any_part_is_not_inferred(merged):
    assert merged("sex", (NOTE, NOT_INFERRED), (NOTE, NOT_INFERRED)).state is State.NOT_INFERRED


def test_the_conditions_of_every_part_reach_the_charlson_rule(merged):
    readings = (NOTE, 1, "inferred", "diabetes"), (NOTE, 2, "inferred", "lymphoma")
    assert merged("charlson_score", *readings).detail == "diabetes; lymphoma"


LEFT = (PATHOLOGY, 3, "inferred", [["left level II", 2], ["left level III", 1]])
RIGHT = (PATHOLOGY, 1, "inferred", [["right level II", 1]])
UNNAMED = (PATHOLOGY, 2, "inferred", [])


def total(count, kind=PATHOLOGY):
    return (kind, count, "stated", [])


@pytest.mark.parametrize(
    ("readings", "count", "flag"),
    [
        ([LEFT], "3", None),
        ([(PATHOLOGY, 4, *LEFT[2:])], "3", "model gave 4"),
        ([(PATHOLOGY, 2, "inferred", [["node", 1], ["node", 1]])], "2", None),
        ([LEFT, RIGHT], "4", "no specimen counts twice"),
        ([UNNAMED, UNNAMED], "4", "no specimen counts twice"),
        ([LEFT, (PATHOLOGY, 2, "inferred", [["Level II, left", 2]])], "3", "counted once"),
        ([LEFT, RIGHT, total(4)], "4", None),
        ([total(4), total(4)], "4", None),
        ([LEFT, RIGHT, total(3)], "3", "add up to 4"),
        ([total(2), total(3)], "3", "total of 2"),
        ([LEFT, total(3, NOTE)], "3", None),
        ([LEFT, total(5, NOTE)], "3", "a pathology report outranks"),
        ([LEFT, (PATHOLOGY, 0, "inferred", [])], "3", None),
        ([LEFT, total(0)], "3", "total of 0"),
        ([total(2), total(0)], "2", "total of 0"),
        ([total(0), (PATHOLOGY, 0, "inferred", [])], "0", None),
    ],
)
def test_nodes_are_added_by_code_and_never_counted_twice(merged, readings, count, flag):
    value = merged(NODES, *readings)
    assert value.text == count
    assert [flag in message for message in flags(value, "merge")] == ([True] if flag else [])


SPECIMENS = filler(12_000).join(
    [
        "A. Left neck: tumour in 2 of 9 lymph nodes. Tumour reaches the deep margin.\n",
        "B. Right neck: tumour in 1 of 7 lymph nodes.\n",
        "C. Deep margin, re-excision:\nFree of tumour, by 8 mm at the least.\n",
    ]
)
NECKS = [["left neck", 2], ["right neck", 1]]


def both_necks(answer, otherwise):
    return lambda message: (
        answer if "Left" in message and "Right" in message else otherwise(message)
    )


def test_nodes_and_margins_spread_over_parts_are_read_again_together(extract, ollama, calls):
    # Each part takes its own side's count for the total.
    sides = on_seeing(Left=[2, "stated", NECKS[:1]], Right=[1, "stated", NECKS[1:]])
    ollama.answers[NODES] = both_necks([3, [1], "inferred", NECKS], sides)
    ollama.answers["resection_margins"] = on_seeing(Free=["negative"], reaches=["positive"])

    values = extract(Report("pathology", SPECIMENS), context=8192)

    nodes, margins = values[NODES], values["resection_margins"]
    assert (nodes.text, nodes.detail) == ("3", "left neck: 2; right neck: 1")
    assert flags(nodes, "merge") == [
        "Parts of the case gave 2, 1, so they were read again together."
    ]
    assert margins.text == "negative"
    assert SPECIMENS[margins.evidence[0].start : margins.evidence[0].end].endswith("the least.")
    margin_call, node_call = calls[-2:]
    assert (margin_call.prompt, node_call.prompt) == (
        "P1, resection_margins again",
        f"P2, {NODES} again",
    )
    excerpt = " ".join(shown(margin_call.request))
    assert "reaches the deep margin" in excerpt
    assert "re-excision" in excerpt
    assert len(excerpt) < 500


def test_the_rule_merges_the_parts_if_reading_again_gives_nothing(extract, ollama):
    sides = on_seeing(Left=[2, "inferred", NECKS[:1]], Right=[1, "inferred", NECKS[1:]])
    ollama.answers[NODES] = both_necks([NOT_INFERRED], sides)
    nodes = extract(Report("pathology", SPECIMENS), context=8192)[NODES]
    assert (nodes.text, nodes.basis, len(nodes.evidence)) == ("3", Basis.COMPUTED, 2)


def test_invariant_1_a_failed_second_reading_fails_its_field(extract, ollama):
    sides = on_seeing(Left=[2, "stated", NECKS[:1]], Right=[1, "stated", NECKS[1:]])
    ollama.answers[NODES] = both_necks("not the form", sides)
    values = extract(Report("pathology", SPECIMENS), context=8192)
    assert [key for key, value in values.items() if value.state is State.FAILED] == [NODES]


@pytest.mark.parametrize(
    "table",
    [
        '[merging.gender]\nrule = "first"',
        '[merging.sex]\nrule = "sum"',
        '[merging.sex]\nrule = "worst"\norder = ["male"]',
        '[merging.sex]\nrule = "loudest"',
    ],
)
def test_a_mistake_in_a_merging_table_names_the_field(table):
    with pytest.raises(SchemaError, match=r"gender|sex"):
        parse_schema(f"{built_in_source()}\n{table}")
