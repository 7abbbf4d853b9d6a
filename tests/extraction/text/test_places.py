"""Searching only where a pattern can open must lose no match."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.patterns.reader import read_case
from extraction.schema import built_in_source, parse_schema
from extraction.schema.regexes import Regexes
from extraction.text.places import WORTH_LEARNING, Index
from extraction.text.rewriting import plain
from extraction.values import Report

PASSAGES = Path(__file__).parents[1] / "patterns" / "cancers.model-labelled.csv"
TEXT = plain(PASSAGES.read_text("utf-8") + " ≥ 5 µm, ٣ nodes? ±2 «pt3» a").text


def places_of(pattern, text=TEXT):
    index = Index()
    for _ in range(WORTH_LEARNING):
        index.note_search(pattern.pattern)
    return index.places(text).get(pattern.pattern)


def starts_of(pattern, text=TEXT):
    return {place for place in range(len(text)) if pattern.match(text, place)}


@pytest.mark.parametrize(
    "source",
    [
        r"nodes?|lns?\b",
        r"(?:peri)?neural",
        r"x{0}p?t\d|a\Z",
        r"(?:l|v){2,5}|(?:n?){4}o\b",
        r"\d+? nodes",
        r"≥ \d|[μµ]m|±\d|nodes\? ",
        r"t(?=um)|(?=ly)l|(?!x)(?<!y)pn\d",
        r"(?>pt|pn)\d++",
    ],
)
def test_every_match_begins_at_a_place_that_is_given(source):
    pattern = Regexes({}).word(source)
    places = places_of(pattern)
    assert set() < starts_of(pattern) <= set(places)
    assert len(places) < len(TEXT.split()) / 2


ESCAPES_AND_CLASSES = r"\. \d \s \w \n \? \x61 [ab] [^a] []a] [|(] [\n-!] [\s-]"
PIECES = st.recursive(
    st.sampled_from([*"ab1 .-μ}]", *ESCAPES_AND_CLASSES.split()]),
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=4).map("".join),
        st.tuples(inner, inner).map(lambda both: "(?:{}|{})".format(*both)),
        st.tuples(inner, st.sampled_from(["?", "*", "+?", "{2}", "{,2}", "{0}", "{5,}", "?+"])).map(
            lambda parts: "(?:{}){}".format(*parts)
        ),
        st.tuples(st.sampled_from(["(?=", "(?!", "(?>", r"\b("]), inner).map(
            lambda parts: "{}{})".format(*parts)
        ),
    ),
    max_leaves=8,
)


@settings(max_examples=200, deadline=None)
@given(PIECES, st.text("aaab1٣μ \n.-?|(]\x01°", min_size=40, max_size=60))
def test_no_regex_matches_elsewhere(source, written):
    pattern, text = Regexes({}).word(source), plain(written).text
    places = places_of(pattern, text)
    assert places is None or starts_of(pattern, text) <= set(places)


@pytest.mark.parametrize(
    "source", [r"\w+ectomy", r"[^a-y]\d", r"(?P<a>\d)(?P=a)", r"(?i:\x4eodes)"]
)
def test_a_pattern_whose_opening_cannot_be_told_is_searched_everywhere(source):
    assert places_of(Regexes({}).word(source)) is None


def test_a_report_is_read_alike_before_and_after_the_openings_are_known():
    schema = parse_schema(built_in_source("colorectal") + "\n# Afresh, so that none is known yet.")
    report = [Report("pathology", "\n".join(TEXT.replace("|", "\n").splitlines()[::25]))]
    first = read_case(schema, report)
    for _ in range(WORTH_LEARNING // 5):
        last = read_case(schema, report)
    assert schema.patterns.regexes.index.places(report[0].text)
    assert last == first
