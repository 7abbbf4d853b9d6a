"""What reading some cases will cost, before they are read."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Sum
from django.db.models.functions import Length

from extraction.llm.pipeline import count_answers
from extraction.llm.plan import Plan
from reviewapp.runs.capacity import is_being_sought, slots_of
from reviewapp.runs.follow_up import as_read, timing_of
from reviewapp.runs.models import Call, Memo, Run, RunCase
from reviewapp.runs.reuse import memories
from reviewapp.studies.models import Report

FEW_CASES = 3  # that are read to time a model
MOST_TIMED = 10
MOST_EXAMINED = 60


class Pace(NamedTuple):
    cases: int
    seconds_per_character: float
    seconds_per_answer: float


@dataclass(frozen=True)
class Forecast:
    cases: int
    examined: int  # the figures are exact if that is all of them
    answers: int
    reused: int
    timed_cases: int
    at_once: int
    may_speed_up: bool
    time: timedelta | None  # None until the model has been timed

    @property
    def asked(self) -> int:
        return self.answers - self.reused

    @property
    def is_exact(self) -> bool:
        return self.examined == self.cases


def forecast(run: Run, cases: Mapping[int, list[int]]) -> Forecast | None:
    """Over some cases and their reports. The run need not have started, but must ask a model."""
    if not (run.plan and cases):
        return None
    plan, schema = Plan.model_validate(run.plan), run.schema_version.schema
    every, count = list(cases), min(len(cases), MOST_EXAMINED)
    examined = [every[index * len(every) // count] for index in range(count)]
    reports: dict[int, list[Report]] = {case: [] for case in examined}
    for report in Report.objects.filter(pk__in=[pk for case in examined for pk in cases[case]]):
        reports[report.case_id].append(report)
    answers = asked = characters = 0
    for case, memory in memories(run, examined).items():
        read = as_read(reports[case], timing_of(run, case))
        needed, unknown = count_answers(plan, schema, read, memory)
        answers, asked = answers + needed, asked + unknown
        length = sum(len(report.text) for report in reports[case])
        # Dated fields read only the notes that are new.
        characters += (
            length * unknown // needed if run.dated_keys and needed else length * bool(unknown)
        )

    scale, pace = len(cases) / count, _pace(run)
    at_once = max(1, min(len(cases), len(slots_of(run))))
    time = None if asked else timedelta()
    if pace:
        seconds = characters * pace.seconds_per_character + asked * pace.seconds_per_answer
        time = timedelta(seconds=seconds * scale / at_once)
    return Forecast(
        cases=len(cases),
        examined=count,
        answers=round(answers * scale),
        reused=round((answers - asked) * scale),
        timed_cases=pace.cases if pace else 0,
        at_once=at_once,
        may_speed_up=at_once < len(cases) and is_being_sought(run.model),
        time=time,
    )


def forecast_of_owed(run: Run) -> Forecast | None:
    pins = run.cases.filter(status__in=RunCase.OWED).values_list("case", "reports")
    cases: dict[int, list[int]] = {}
    for case, report in pins:
        cases.setdefault(case, []).extend(filter(None, [report]))
    return forecast(run, cases)


def _pace(run: Run) -> Pace | None:
    """From the last cases that this model read, in any study, since they share its server."""
    runs = list(Run.objects.filter(model=run.model).values_list("pk", flat=True)[:MOST_TIMED])
    memos = Memo.objects.filter(run_case__run__in=runs).order_by("-pk")[:MOST_TIMED]
    timed = dict(memos.values_list("pk", "answers"))
    spent = Call.objects.filter(run_case__in=timed).aggregate(
        all=Sum("seconds"), reading=Sum("prompt_seconds")
    )
    if not spent["all"]:
        return None
    texts = Memo.objects.filter(pk__in=timed).aggregate(size=Sum(Length("run_case__reports__text")))
    answers = sum(len(fields) for notes in timed.values() for fields in notes.values())
    writing = max(spent["all"] - spent["reading"], 0)
    return Pace(len(timed), spent["reading"] / (texts["size"] or 1), writing / answers)
