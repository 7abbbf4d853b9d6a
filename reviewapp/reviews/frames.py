"""The cases of a run that a round can draw from, in the form that `analytics.sampling` takes."""

import hashlib
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db.models import Count, Max, QuerySet, Sum
from django.db.models.functions import Length

from extraction.values import State
from reviewapp.reviews.models import Round
from reviewapp.runs.models import Call, Run, RunCase, Value
from reviewapp.runs.values import current_flags, current_values, ending_as, reused_values
from reviewapp.studies.models import Case

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Frame:
    # `run_case`, `case_id`, `reports`, `not_inferred`, and `values`: how many would be judged.
    cases: "pd.DataFrame"
    # The ids of the run's other cases, by the reason why they cannot be drawn.
    left_out: dict[str, list[str]]

    @property
    def digest(self) -> str:
        """The same settings draw the same cases for as long as this stays the same."""
        rows = self.cases[["run_case", "not_inferred"]].to_numpy(dtype="int64")
        return hashlib.sha256(rows.tobytes()).hexdigest()


@dataclass(frozen=True)
class Lengths:
    by_run_case: dict[int, int]
    are_tokens: bool  # or else characters


def drawable(run_cases: QuerySet[RunCase]) -> QuerySet[RunCase]:
    """A failed value gives a reviewer nothing to judge, and a missing report nothing to read."""
    return run_cases.filter(is_current=True, status=RunCase.Status.DONE).exclude(reports=None)


def cases_at_opening(round_: Round) -> QuerySet[Case]:
    """Those that it could have drawn, less any that have been erased."""
    read = RunCase.objects.filter(run=round_.run_id, status=RunCase.Status.DONE)
    read = read.exclude(reports=None).exclude(finished_at__gt=round_.opened_at)
    return Case.objects.filter(pk__in=read.values("case"))


def counted_by_field(run: Run, fields: Collection[str]) -> dict[str, int]:
    values = Value.objects.filter(run_case__in=drawable(run.cases.all()), field__in=fields)
    return dict(values.values_list("field").annotate(Count("pk")).order_by("field"))


def frame_of(run: Run, *, fields: Collection[str], flagged: bool, source: str = "") -> Frame:
    import pandas as pd  # slow to import, and most commands draw no sample

    kinds = defaultdict(set)
    for run_case, kind in run.current_cases.values_list("pk", "reports__kind").distinct():
        if kind is not None:
            kinds[run_case].add(kind)
    values = current_values(run)
    flags = current_flags(run).filter(source=source) if source else current_flags(run)
    judged = Value.objects.filter(pk__in=flags.values("value")) if flagged else values
    to_judge = _per_case(judged.filter(field__in=fields))
    abstentions = _per_case(values.filter(ending_as(State.NOT_INFERRED)))

    rows, left_out = [], defaultdict(list)
    cases = run.current_cases.order_by("pk").values_list("pk", "case__identifier", "status")
    for pk, identifier, status in cases:
        if status == RunCase.Status.FAILED:
            left_out["failed"].append(identifier)
        elif status != RunCase.Status.DONE:
            left_out["unfinished"].append(identifier)
        elif not kinds[pk]:
            left_out["without reports"].append(identifier)
        elif not to_judge[pk]:
            left_out["without flags" if flagged else "without these fields"].append(identifier)
        else:
            reports = " + ".join(sorted(kinds[pk]))
            rows.append((pk, identifier, reports, abstentions[pk], to_judge[pk]))
    columns = ["run_case", "case_id", "reports", "not_inferred", "values"]
    return Frame(pd.DataFrame(rows, columns=columns), dict(left_out))


def lengths_of(run: Run) -> Lengths:
    """Each case's longest prompt, as in the paper, or its reports where no model counted tokens."""
    calls = Call.objects.filter(run_case__run=run).order_by().values_list("run_case")
    counted = dict(calls.annotate(longest=Max("prompt_tokens")))
    if counted and not reused_values(run).exists():  # a case may then have had no call
        return Lengths(counted, are_tokens=True)
    lengths = run.current_cases.values_list("pk").annotate(
        characters=Sum(Length("reports__text"), default=0)
    )
    return Lengths(dict(lengths), are_tokens=False)


def _per_case(values: QuerySet[Value]) -> defaultdict[int, int]:
    return defaultdict(int, values.values_list("run_case").annotate(count=Count("pk")))
