"""Reading a batch of cases with `patterns`. A child process does all of it but the storing."""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from extraction.cancelling import Cancellation
from extraction.patterns.processes import read_in_child
from extraction.patterns.reader import read_case
from extraction.resolve.signs import with_signs
from extraction.schema import Schema
from extraction.values import Report
from reviewapp.runs.rows import CaseRows, Rules, rows_of

# These keep the transaction that stores a batch short, and its reports small in memory.
MOST_VALUES = 1000
MOST_CASES = 400
MOST_CHARACTERS = 200_000
# So that slow patterns delay no pause, and no other run's turn.
MOST_SECONDS = 2


class Reading(NamedTuple):
    schema: Schema
    keys: Sequence[str]
    rules: Rules | None


class CaseReports(NamedTuple):
    reports: list[Report]
    pks: list[int]


def batch_size(fields: int, characters: int = 0) -> int:
    """For cases of about that length."""
    return max(1, min(MOST_CASES, MOST_VALUES // fields, MOST_CHARACTERS // (characters or 1)))


def read_batch(
    reading: Reading, cases: Sequence[CaseReports], cancellation: Cancellation | None = None
) -> list[CaseRows]:
    """Of the first case, and as many of the next as there is time for."""
    if threading.current_thread() is not threading.main_thread():
        return read_in_child(read_batch, reading, cases, cancellation or Cancellation())
    (schema, keys, rules), until = reading, time.monotonic() + MOST_SECONDS
    read = []
    for reports, pks in cases:
        values = with_signs(schema, reports, read_case(schema, reports))
        read.append(rows_of({key: values[key] for key in keys}, rules, pks))
        if time.monotonic() > until:
            break
    return read
