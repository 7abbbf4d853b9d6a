import pytest
from hypothesis import given
from hypothesis import strategies as st

from extraction.parsing import parse_value
from extraction.schema import built_in_schema
from extraction.values import load, load_answer

STAGE = "pathological_tnm"


def content(key, written):
    return parse_value(built_in_schema().by_key[key], written).content


@pytest.mark.parametrize(
    ("key", "written", "stored", "text", "shown"),
    [
        (STAGE, "pT2 pN0 M0", "T2N0M0", "T2N0M0", "T2N0M0"),
        (STAGE, "pT2 cN0 cM0", "pT2 cN0 cM0", "T2N0M0", "pT2 cN0 cM0"),
        (STAGE, "T2 N0 cM0", "pT2 pN0 cM0", "T2N0M0", "pT2 pN0 cM0"),
        (STAGE, "cT2N0M0", "cT2 cN0 cM0", "T2N0M0", "cT2 cN0 cM0"),
        (STAGE, "ypT2N2c, cM0", "ypT2 ypN2c cM0", "yT2N2cM0", "ypT2 ypN2c cM0"),
        ("clinical_tnm", "cT3 pN1 M0", "cT3 pN1 M0", "T3N1M0", "cT3 pN1 M0"),
        ("clinical_tnm", "rcT3 cN1", "rT3N1", "rT3N1", "rT3N1"),
        ("primary_tumor_size", "at least 2,5 cm", ">=25", "25", "≥25 mm"),
        ("anatomic_site", "oral cavity", "oral_cavity", "oral_cavity", "Oral cavity"),
        ("sex", "unknown", "", "", "Not inferred"),
    ],
)
def test_a_value_is_stored_whole_and_shown_one_way(schema, key, written, stored, text, shown):
    value = content(key, written)
    assert (value.stored, value.text, value.shown) == (stored, text, shown)
    assert load(schema.by_key[key], stored, value.state) == value
    assert load_answer(schema.by_key[key], value.answer) == value


@given(
    st.lists(st.sampled_from(["", "c", "p", "yp", "yc", "rp"]), min_size=3, max_size=3),
    st.sampled_from(["X", "is", "1mi", "2", "4a"]),
    st.sampled_from(["X", "0", "2c"]),
    st.sampled_from(["0", "1c"]),
)
def test_a_stored_stage_reads_back_the_same_whether_loaded_or_typed_again(prefixes, t, n, m):
    field = built_in_schema().by_key[STAGE]
    stage = content(STAGE, "{}T{t} {}N{n} {}M{m}".format(*prefixes, t=t, n=n, m=m))
    assert [part.category for part in stage.parts] == [t, n, m]
    assert load(field, stage.stored) == stage
    assert content(STAGE, stage.stored).matches(stage)


@pytest.mark.parametrize(
    ("reference", "candidate", "whole", "in_part"),
    [
        ("T2N0", "T2N0MX", True, True),
        ("T2N0MX", "T2N0", True, True),
        ("T2N0", "T2N0M1", False, True),
        ("T2N0M0", "pT2 pN0 cM0", True, True),
        ("T2NX", "T2N0", False, False),
        ("T3N2b", "T3", False, False),
        ("T2N0", "yT2N0", False, False),
        ("T4", "T4a", False, False),
        ("T2", "Not inferred", False, False),
    ],
)
def test_stages_match_whole_or_on_the_parts_that_a_registry_gives(
    reference, candidate, whole, in_part
):
    right, given = content(STAGE, reference), content(STAGE, candidate)
    assert (right.matches(given), given.matches(right)) == (whole, whole)
    assert right.matches(given, in_part=True) == in_part


def test_a_bound_is_not_its_number():
    assert not content("pack_years", ">40").matches(content("pack_years", "40"))
    assert content("pack_years", ">40").matches(content("pack_years", "more than 40.0"))


def test_the_order_of_a_list_does_not_matter():
    listed = [content("prior_conditions", items) for items in ("gout; COPD", "copd; gout")]
    assert listed[0].matches(listed[1])
