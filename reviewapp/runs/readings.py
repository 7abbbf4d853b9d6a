"""Giving a run its cases, each with the reports that it is read from."""

from collections.abc import Iterable, Mapping
from typing import Any

from reviewapp.runs.models import Run, RunCase
from reviewapp.studies.long_writes import create_in_batches


def store_readings(run: Run, cases: Mapping[int, Iterable[int]], **columns: Any) -> list[int]:
    """Cases and reports go by primary key. It gives those of the new rows."""
    keys = create_in_batches(
        RunCase, (RunCase(run_id=run.pk, case_id=case, **columns) for case in cases)
    )
    pin = RunCase.reports.through
    pins = (
        pin(runcase_id=key, report_id=report)
        for key, reports in zip(keys, cases.values(), strict=True)
        for report in reports
    )
    create_in_batches(pin, pins)
    return keys
