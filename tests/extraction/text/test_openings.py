"""Searching only where a pattern can open must lose no match."""

from pathlib import Path

import pytest

from extraction.patterns.reader import read_case
from extraction.schema import built_in_source, parse_schema
from extraction.schema.regexes import Regexes
from extraction.text.openings import WORTH_LEARNING, Openings
from extraction.text.rewriting import plain
from extraction.values import Report

PASSAGES = Path(__file__).parents[1] / "patterns" / "cancers.model-labelled.csv"
TEXT = plain(PASSAGES.read_text("utf-8") + " ≥ 5 µm, ٣ nodes? ±2 «pt3» a").text


def places_of(pattern):
    openings = Openings()
    for _ in range(WORTH_LEARNING):
        openings.note_search(pattern.pattern)
    return openings.places(TEXT).get(pattern.pattern)


def starts_of(pattern):
    return {place for place in range(len(TEXT)) if pattern.match(TEXT, place)}


@pytest.mark.parametrize(
    "source",
    [
        r"nodes?|lns?\b",
        r"(?:peri)?neural",
        r"x{0}p?t\d|a\Z",
        r"(?:l|v){2,5}|(?:n?){4}o\b",
        r"\d+? nodes",
        r"[^a-y]\d",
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


@pytest.mark.parametrize("source", [r"\w+ectomy", r"(?P<a>\d)(?P=a)", r"(?i:\x4eodes)"])
def test_a_pattern_whose_opening_cannot_be_told_is_searched_everywhere(source):
    assert places_of(Regexes({}).word(source)) is None


def test_a_report_is_read_alike_before_and_after_the_openings_are_known():
    schema = parse_schema(built_in_source("colorectal") + "\n# Afresh, so that none is known yet.")
    report = [Report("pathology", "\n".join(TEXT.replace("|", "\n").splitlines()[::25]))]
    first = read_case(schema, report)
    for _ in range(WORTH_LEARNING):
        last = read_case(schema, report)
    assert schema.patterns.regexes.openings.places(report[0].text)
    assert last == first
