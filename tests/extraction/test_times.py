import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extraction.parsing import parse_value
from extraction.parsing.times import Calendar, is_day_first
from extraction.schema import built_in_schema
from extraction.values import PartialDate, Record, Records, State, load

TODAY = Calendar(datetime.date(2021, 2, 10))  # a Wednesday
SCHEMA = built_in_schema("follow_up")
EVENTS, COURSES = SCHEMA.by_key["recurrences"], SCHEMA.by_key["therapy_lines"]


@pytest.mark.parametrize(
    ("words", "date"),
    {
        "today": "2021-02-10",
        "Yesterday": "2021-02-09",
        "eleven days ago": "2021-01-30",
        "last Monday": "2021-02-08",
        "three weeks ago": "2021-01",
        "about 14 months ago": "2019-12",
        "two years ago": "2019",
        "last year": "2020",
        "last March": "2020-03",
        "last February": "2020-02",
        "in January": "2021-01",
        "in May of last year": "2020-05",
        "last summer": "2020",
        "on 3rd December": "2020-12-03",
        "next month": "2021-03",
        "Sept. 4, 2018": "2018-09-04",
        "11/2019": "2019-11",
        "25/03/2020": "2020-03-25",
        "3/25/20": "2020-03-25",
        "03/04/2020": "2020",  # either way round
        "01/03/2021": "2021-01-03",  # since 1 March has yet to come
        "2000 mg": None,
        "she may improve": None,
        "31 February 2020": None,
        "cycle 3": None,
    }.items(),
)
def test_a_time_is_resolved_against_its_note_and_is_as_exact_as_its_words(words, date):
    found = TODAY.read(words)
    assert (found and found.stored) == date


def test_an_undated_note_resolves_only_what_needs_no_date():
    assert Calendar(None).read("last March") is None
    assert Calendar(None).read("March 2020") == PartialDate(2020, 3)


def test_a_cases_other_dates_tell_the_day_from_the_month():
    assert is_day_first(["seen 25/03/2020", "and 02/02/2020"]) is True
    assert is_day_first(["seen 25/03/2020", "and 03/25/2020"]) is None
    assert Calendar(TODAY.today, day_first=True).read("03/04/2020") == PartialDate(2020, 4, 3)


@given(st.text("0123456789 /-.,marchyeslgodtwk", max_size=30), st.dates())
def test_no_words_break_the_reading_of_times_or_records(words, today):
    Calendar(today).read(words)
    value = parse_value(COURSES, words)
    assert load(COURSES, value.content.stored, value.state) == value.content


dates = st.dates(datetime.date(1950, 1, 1), datetime.date(2050, 1, 1)).flatmap(
    lambda day: st.sampled_from(
        [None, PartialDate.of(day), PartialDate(day.year, day.month), PartialDate(day.year)]
    )
)
terms = st.sets(st.sampled_from(["cisplatin", "FOLFOX", "nab-paclitaxel", "mk-3475"]), max_size=3)


@given(st.lists(st.tuples(terms, dates, dates), max_size=4))
def test_records_are_read_back_from_what_is_stored_and_from_what_is_typed(listed):
    records = Records.of(
        Record(tuple(sorted(named)), start, end)
        for named, start, end in listed
        if not (start and end) or start.first <= end.last
    )
    assert load(COURSES, records.stored) == records
    assert parse_value(COURSES, records.stored).content == records


def test_typed_records_take_the_options_names_and_are_never_guessed():
    typed = "Keytruda since March 2021; Taxol and carboplatin, 4 Jan 2020 - 2020-06"
    assert parse_value(COURSES, typed).content.stored == (
        "carboplatin + paclitaxel (2020-01-04 to 2020-06); pembrolizumab (2021-03)"
    )
    assert parse_value(EVENTS, "None").content == Records(())
    assert parse_value(EVENTS, "Not inferred").state is State.NOT_INFERRED
    doubtful = [
        "lung (03/04/2020)",
        "lung (last March)",
        "lung (2020 to 2021)",
        "lung (2020-13-01)",
    ]
    assert {parse_value(EVENTS, typed).state for typed in doubtful} == {State.UNREADABLE}
    assert parse_value(COURSES, "cisplatin (2021 to 2020)").state is State.UNREADABLE


def test_a_registry_may_be_less_exact_than_the_notes():
    registry, notes = load(EVENTS, "unspecified (2020-03)"), load(EVENTS, "lung (2020-03-02)")
    assert registry.matches(notes, in_part=True)
    assert not registry.matches(notes)
    assert not notes.matches(registry, in_part=True)
