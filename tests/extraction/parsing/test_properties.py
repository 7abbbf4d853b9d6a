from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.fields import Field
from extraction.parsing import parse_value
from extraction.parsing.lines import read_lines
from extraction.rules.apply import apply_rules
from extraction.schema import built_in_schema
from extraction.values import State
from tests.extraction.parsing.test_wordings import OTHER_FIELDS

SCHEMA = built_in_schema()
FIELDS = {**SCHEMA.by_key, **OTHER_FIELDS}
ONE_OF_EACH_KIND = [
    "resection_margins",
    "tumor_differentiation",
    "modalities",
    "primary_tumor_size",
    "positive_lymph_nodes",
    "weight",
    "clinical_tnm",
    "date",
    "prior_conditions",
    "follow_up_plans",
]

_PIECES = (
    "0|1|2|30|2019|1.|( |)|[|]|;|,|, |:|/|-|- |.|\n|x|<|*|'|\"| | |no |not |none|or |and |to |of |"
    "cm|mm|g|T2|N1|cM0|yp|NO|March|positive|close|poor|well|RT|surgery|inferred|unknown|gout|½|²|٣"
)
answers = st.text(max_size=30) | st.lists(st.sampled_from(_PIECES.split("|")), max_size=9).map(
    "".join
)


@pytest.mark.slow
@pytest.mark.parametrize("key", ONE_OF_EACH_KIND)
@settings(max_examples=150)
@given(answers)
def test_any_text_is_kept_and_its_canonical_form_reads_as_itself(key, written):
    value = parse_value(FIELDS[key], written)
    assert value.written == written
    if value.state is State.UNREADABLE:
        assert value.text == written.strip()
    again = parse_value(FIELDS[key], value.text)
    assert (again.state, again.text) == (value.state, value.text)


def test_every_listed_word_reads_as_its_own_option():
    for field in SCHEMA.fields:
        for option in field.options:
            for word in (option.value, *option.synonyms, *option.hints):
                assert parse_value(field, word.upper()).text == option.value, (field.key, word)


@given(
    st.lists(
        st.text(min_size=1).map(str.strip).filter(bool),
        min_size=2,
        unique_by=str.casefold,
        max_size=4,
    )
)
def test_any_option_that_an_author_writes_reads_as_itself(values):
    options = [{"value": value} for value in values]
    field = Field(key="a", label="A", type="choice", definition="A.", options=options)
    assert all(parse_value(field, value).text == value for value in field.option_values)


@given(st.lists(st.integers(1, 300), min_size=1, max_size=3), st.sampled_from(".,"))
def test_dimensions_in_centimetres_give_the_greatest_in_millimetres(sizes, point):
    written = " x ".join(str(Decimal(size) / 10).replace(".", point) for size in sizes)
    assert parse_value(FIELDS["primary_tumor_size"], f"{written} cm").text == str(max(sizes))


@given(
    st.tuples(
        *map(st.sampled_from, (["Tis", "TX", "T1", "T4a"], ["", "N0", "N2c"], ["", "MX", "M1"]))
    ),
    st.sampled_from(["", "p", "c"]),
    st.sampled_from([" ", ", ", "/"]),
)
def test_a_stage_survives_its_layout(parts, prefix, between):
    written = between.join(prefix + part for part in parts if part)
    assert parse_value(FIELDS["clinical_tnm"], written).text == "".join(parts)


@given(st.dates().filter(lambda day: 1000 <= day.year < 3000))
def test_a_date_is_read_rightly_or_not_at_all(day):
    field = FIELDS["date"]
    assert parse_value(field, f"{day:%d %B %Y}").text == day.isoformat()
    numeric = parse_value(field, f"{day:%m/%d/%Y}")
    assert numeric.found == (day.day > 12 or day.day == day.month)
    assert not numeric.found or numeric.text == day.isoformat()


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["9", "(", "a", "1 x ", "1,", "no ", "T1", "- ", "[1 point "])
def test_long_hostile_text_is_got_through(unit):
    """Nothing is timed, but work that grew with the square of the length would stall the suite."""
    written = "2 " + unit * (12_000 // len(unit)) + "!"
    keys = ["resection_margins", "clinical_tnm", "prior_conditions", "charlson_score", "pack_years"]
    values = {key: parse_value(FIELDS[key], written) for key in keys}
    assert not values["resection_margins"].found
    assert not parse_value(FIELDS["date"], written).found
    assert "pack_years" not in apply_rules(SCHEMA, values).corrections
    assert read_lines(SCHEMA, written) == {}
