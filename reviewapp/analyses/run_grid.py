"""Runs as `analytics.stability` takes them."""

from collections.abc import Hashable
from functools import cache, cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from analytics.stability.answers import MISSING, Answers, Truth
from extraction.fields import Field, FieldType
from extraction.schema.lineage import counterparts
from extraction.values import NO_ANSWER, Choices, Content, State
from reviewapp.analyses.findings import Progress
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests.runs import GridRequest
from reviewapp.errors import Refused
from reviewapp.experiments.models import Cell
from reviewapp.references.answers import read_answers
from reviewapp.references.holdouts import cases_in
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.values import read_values

IMPORTED = "imported values"


class RunGrid:
    def __init__(self, analysis: Analysis, progress: Progress) -> None:
        request = cast(GridRequest, analysis.request)
        self._progress = progress
        found = analysis.study.runs.in_bulk([pin.id for pin in request.run_pins])
        self.runs = [found[pin.id] for pin in request.run_pins]
        self._reference = analysis.study.references.filter(pk__in=request.reference_ids).first()
        self._held_out = cases_in(request.holdouts)
        self.schema = self.runs[0].schema_version.schema
        asked = {
            counterpart.field.key
            for run in self.runs
            for key, counterpart in counterparts(run.schema_version.schema, self.schema).items()
            if key in run.field_keys
        }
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

    @property
    def described(self) -> list[int]:
        """One run for each model and wording, since the others differ only in two numbers."""
        return [self.runs[at].pk for at in self.grid.drop_duplicates(["model", "variant"]).index]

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
        # A category for each set of answers that match, under the first of them to be met.
        categories: dict[str, list[Content]] = {key: [NO_ANSWER] for key in codes}
        known: dict[str, dict[Hashable, int]] = {key: {NO_ANSWER.identity: 0} for key in codes}

        @cache
        def code_of(key: str, content: Content) -> int:
            if content.state is State.FAILED:
                return MISSING
            if content.identity not in known[key]:
                known[key][content.identity] = len(categories[key])
                categories[key].append(content)
            return known[key][content.identity]

        for at, run in enumerate(self.runs):
            for key, values in read_values(run, self.schema, fields=codes).items():
                for case, value in values.items():
                    if case in place:
                        codes[key][at, place[case]] = code_of(key, value.content)
            self._progress(0.7 * at / len(self.runs))
        return [
            self._answers(field, codes[field.key], categories[field.key]) for field in self.closed
        ]

    def _answers(self, field: Field, codes: Any, categories: list[Content]) -> Answers:
        is_set = field.type is FieldType.MULTIPLE_CHOICE
        return Answers(
            field.key,
            codes,
            [self.schema.silence, *(category.stored for category in categories[1:])],
            np.array([_is_positive(field, category) for category in categories]),
            is_flag=bool(field.positive),
            is_choice=field.type is FieldType.CHOICE,
            tags=list(map(_tags, categories)) if is_set else (),
            truth=self._truth(field, categories),
        )

    def _truth(self, field: Field, categories: list[Content]) -> Truth | None:
        if self._reference is None:
            return None
        answers = read_answers(self._reference, self.schema, fields=[field.key])[field.key]
        right = [None if case in self._held_out else answers.get(case) for case in self.cases]
        if not any(right):
            return None
        in_part = self._reference.is_partial
        matches = {
            answer: [
                bool(answer and answer.matches(given, in_part=in_part)) for given in categories
            ]
            for answer in set(right)
        }
        return Truth(
            known=np.array([answer is not None for answer in right]),
            positive=np.array([bool(answer and _is_positive(field, answer)) for answer in right]),
            right=np.array([matches[answer] for answer in right]),
        )


def _model(run: Run) -> str:
    votes = run.plan["votes"] if run.plan else 1
    return f"{run.model}, majority of {votes}" if votes > 1 else run.model or IMPORTED


def _is_positive(field: Field, content: Content) -> bool:
    return content.text == field.positive if field.positive else content != NO_ANSWER


def _tags(content: Content) -> frozenset[str]:
    if isinstance(content, Choices):
        return frozenset(content.options)
    return frozenset([content.text] if content.text else [])
