"""A pattern that runs away fails its own field, and holds up nothing else."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from extraction.cancelling import Cancellation, Cancelled
from extraction.llm.second_opinion import with_second_opinion
from extraction.patterns import deadline
from extraction.patterns.reader import read_case
from extraction.schema import built_in_schema, parse_schema
from extraction.schema.mistakes import SchemaError
from extraction.values import Choice, Quantity, Report, State, Value
from tests.runaway import RUNAWAY_PATTERN, RUNAWAY_SCHEMA, RUNAWAY_TEXT

REPORTS = [Report("pathology", RUNAWAY_TEXT)]


@pytest.fixture(autouse=True)
def short_deadline(monkeypatch):
    monkeypatch.setattr(deadline, "LEAST_SECONDS", 0.2)


def in_a_thread(*arguments):
    with ThreadPoolExecutor() as pool:
        return pool.submit(read_case, *arguments).result()


@pytest.mark.slow
@pytest.mark.parametrize("read", [read_case, in_a_thread])
def test_a_runaway_pattern_fails_only_its_own_field(read):
    values = read(parse_schema(RUNAWAY_SCHEMA), REPORTS)
    assert values["invasion"].state is State.FAILED
    assert "A pattern of “Invasion” took too long" in values["invasion"].detail
    assert values["size"].text == "12"


def test_a_runaway_pattern_that_all_fields_share_is_named_as_such():
    schema = parse_schema(f"{RUNAWAY_SCHEMA}\n[patterns]\nignore = ['{RUNAWAY_PATTERN}']")
    assert "'ignore'" in read_case(schema, REPORTS)["size"].detail


def test_a_model_keeps_its_value_when_the_second_opinion_runs_away():
    said = {"invasion": Value(Choice("present")), "size": Value(Quantity(Decimal(12)))}
    schema = parse_schema(RUNAWAY_SCHEMA)
    checked = with_second_opinion(schema, read_case(schema, REPORTS), said)
    assert checked["invasion"].text == "present"
    assert "no second opinion. A pattern of “Invasion”" in checked["invasion"].flags[0].message
    assert checked["size"] == said["size"]


def test_a_thread_reads_what_the_main_thread_reads():
    reports = [Report("pathology", "Tumor size: 2.6 cm. Perineural invasion: présent. pT2 N0.")]
    values = in_a_thread(built_in_schema(), reports)
    assert any(value.found for value in values.values())
    assert values == read_case(built_in_schema(), reports)


@pytest.mark.slow
def test_cancelling_ends_the_reading_and_the_next_case_is_read():
    schema, cancellation = parse_schema(RUNAWAY_SCHEMA), Cancellation()
    threading.Timer(0.2, cancellation.cancel).start()
    with pytest.raises(Cancelled):
        in_a_thread(schema, REPORTS, cancellation)
    assert in_a_thread(schema, [Report("pathology", "Size 9 mm.")])["size"].text == "9"


def test_a_pattern_of_endless_brackets_is_refused():
    with pytest.raises(SchemaError, match="too many brackets"):
        parse_schema(RUNAWAY_SCHEMA.replace(RUNAWAY_PATTERN, "(?:" * 2000 + ")" * 2000))


def test_reading_changes_nothing_that_another_thread_may_be_sending_to_a_child():
    schema = parse_schema(RUNAWAY_SCHEMA + "\n# Parsed afresh, so that nothing is cached yet.")
    sent = pickle.dumps(schema)
    read_case(schema, [Report("pathology", "Nothing of note.")])
    assert pickle.dumps(schema) == sent
