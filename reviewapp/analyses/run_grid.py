"""Runs as `analytics.stability` takes them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analytics.stability.answers import MISSING, Answers, Truth
from extraction.fields import Field, FieldType
from extraction.parsing.compare import same_value
from extraction.values import LIST_SEPARATOR, NOT_INFERRED, State
from reviewapp.analyses.findings import Progress
from reviewapp.analyses.models import Analysis
from reviewapp.errors import Refused
from reviewapp.experiments.models import Cell
from reviewapp.references.answers import right_answers
from reviewapp.runs.answers import answers_of
from reviewapp.runs.models import Run, RunCase

IMPORTED = "imported values"


class RunGrid:
    def __init__(self, analysis: Analysis, progress: Progress) -> None:
        self._analysis, self._progress = analysis, progress
        found = analysis.study.runs.in_bulk([each["id"] for each in analysis.settings["runs"]])
        self.runs = [found[each["id"]] for each in analysis.settings["runs"]]
        self.schema = self.runs[0].schema_version.schema
        asked = {key for run in self.runs for key in run.field_keys}
        self.fields = [field for field in self.schema.fields if field.key in asked]
        self.closed = [field for field in self.fields if not field.is_free_text]
        if not self.closed:
            raise Refused("These runs have only free text, which seldom comes out twice alike.")

    @cached_property
    def grid(self) -> pd.DataFrame:
        """Imported runs say nothing of how they were made, so they are taken for repeats."""
        wordings: dict[tuple[str, str], str] = {}

        def variant(run: Run) -> str:
            """Runs of one variant's name may still differ in schema, fields or mode."""
            key = (run.variant, f"{run.plan['system']}{run.plan['prompts']}" if run.plan else "")
            namesakes = sum(name == run.variant and bool(text) for name, text in wordings)
            numbered = f"{run.variant} ({namesakes + 1})" if namesakes and run.plan else run.variant
            return wordings.setdefault(key, numbered)

        cells = Cell.objects.filter(run__in=self.runs)
        in_grid = dict(cells.values_list("run", "temperature"))

        def temperature(run: Run) -> float:
            return float(run.plan["temperature"] if run.plan else in_grid.get(run.pk, np.nan))

        rows = [(_model(run), variant(run), temperature(run)) for run in self.runs]
        return pd.DataFrame(rows, columns=["model", "variant", "temperature"])

    @cached_property
    def cases(self) -> list[int]:
        """Those that any run has read. Where another has not, its value is missing."""
        cases: set[int] = set()
        for run in self.runs:
            finished = run.current_cases.filter(status__in=RunCase.FINISHED)
            cases.update(finished.values_list("case", flat=True))
        if not cases:
            raise Refused("These runs have not finished any case yet.")
        return sorted(cases)

    @cached_property
    def answers(self) -> list[Answers]:
        place = {case: at for at, case in enumerate(self.cases)}
        shape = (len(self.runs), len(place))
        codes = {field.key: np.full(shape, MISSING, np.int32) for field in self.closed}
        known = {key: {NOT_INFERRED: 0} for key in codes}
        for at, run in enumerate(self.runs):
            for case, key, state, answer, _, _ in answers_of(run, list(codes)):
                if state != State.FAILED and case in place:
                    codes[key][at, place[case]] = known[key].setdefault(answer, len(known[key]))
            self._progress(0.7 * at / len(self.runs))
        return [
            self._answers(field, codes[field.key], list(known[field.key])) for field in self.closed
        ]

    def _answers(self, field: Field, codes: Any, categories: list[str]) -> Answers:
        is_set = field.type is FieldType.MULTIPLE_CHOICE
        tags = [frozenset(each.split(LIST_SEPARATOR)) - {NOT_INFERRED} for each in categories]
        return Answers(
            field.key,
            codes,
            [self.schema.silence, *categories[1:]],
            np.array([_is_positive(field, each) for each in categories]),
            is_flag=bool(field.positive),
            is_choice=field.type is FieldType.CHOICE,
            tags=tags if is_set else (),
            truth=self._truth(field, categories),
        )

    def _truth(self, field: Field, categories: list[str]) -> Truth | None:
        right = [self._reference.get((case, field.key)) for case in self.cases]
        if not any(right):
            return None
        matches = {
            each: [bool(each) and same_value(field, each or "", given) for given in categories]
            for each in set(right)
        }
        return Truth(
            known=np.array([each is not None for each in right]),
            positive=np.array([bool(each and _is_positive(field, each)) for each in right]),
            right=np.array([matches[each] for each in right]),
        )

    @cached_property
    def _reference(self) -> Mapping[tuple[int, str], str]:
        reference = self._analysis.study.references.filter(
            pk=self._analysis.settings.get("reference")
        ).first()
        rows = right_answers(reference).values_list("case", "field", "value") if reference else ()
        return {(case, field): value for case, field, value in rows}


def _model(run: Run) -> str:
    votes = run.plan["votes"] if run.plan else 1
    return f"{run.model}, majority of {votes}" if votes > 1 else run.model or IMPORTED


def _is_positive(field: Field, answer: str) -> bool:
    return answer == field.positive if field.positive else answer != NOT_INFERRED
