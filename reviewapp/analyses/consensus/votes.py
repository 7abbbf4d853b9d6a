"""Each labelling function's votes on each target, which is one option of one field."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from analytics.stability.answers import MISSING, SILENT
from analytics.stability.labelling import ABSTAIN
from analytics.stability.sensitivity import Prompts
from extraction.fields import Field, FieldType, Option
from extraction.patterns.reader import read_case
from extraction.values import LIST_SEPARATOR
from reviewapp.analyses.run_grid import IMPORTED, RunGrid
from reviewapp.experiments.diagnoses import plain_code
from reviewapp.experiments.models import Diagnosis
from reviewapp.runs.follow_up import as_read, timing_of
from reviewapp.runs.models import PATTERNS

CODES = "ICD-10 codes"
Said = Mapping[int, set[str]]  # by case, the options in an answer; a case without one abstains


class Target(NamedTuple):
    field: Field
    option: str
    votes: pd.DataFrame


class Functions:
    def __init__(self, runs: RunGrid) -> None:
        self._runs = runs
        # Nothing says that imported runs are repeats of one prompt, so each is a function.
        names = pd.Series([run.name for run in runs.runs])
        grid = runs.grid.assign(
            variant=runs.grid["variant"].mask(runs.grid["model"] == IMPORTED, names)
        )
        prompts = Prompts(runs.answers, grid, 0)
        several = grid.loc[~grid["model"].isin([IMPORTED, PATTERNS]), "model"].nunique() > 1
        self.names = [
            PATTERNS if model == PATTERNS else f"{variant}, {model}" if several else variant
            for model, variant in prompts.grid.itertuples(index=False)
        ]
        self.prompts = [name for name in self.names if name != PATTERNS]
        self._answers = {answers.field: answers for answers in prompts.fields}

    def targets(self) -> Iterator[Target]:
        """A flag's positive option, and every option of other fields, if anything votes for it."""
        cases, patterns, codes = self._runs.cases, self._patterns(), self._codes()
        with_options = [
            field
            for field in self._runs.closed
            if field.options and field.type is not FieldType.RECORDS
        ]
        for field in with_options:
            said = dict(self._prompted(field))
            if patterns[field.key]:
                said[PATTERNS] = patterns[field.key]
            for option in field.options:
                if field.positive in (None, option.value):
                    votes = {
                        name: [
                            int(option.value in chosen[case]) if case in chosen else ABSTAIN
                            for case in cases
                        ]
                        for name, chosen in said.items()
                    }
                    if option.codes and codes:
                        votes[CODES] = [
                            1 if _is_coded(option, codes[case]) else ABSTAIN for case in cases
                        ]
                    if any(1 in cast for cast in votes.values()):
                        yield Target(field, option.value, pd.DataFrame(votes, cases))

    def _prompted(self, field: Field) -> Iterator[tuple[str, Said]]:
        answers = self._answers[field.key]
        options = [set(category.split(LIST_SEPARATOR)) for category in answers.categories]
        for name, codes in zip(self.names, answers.codes, strict=True):
            given = zip(self._runs.cases, codes, strict=True)
            yield (
                name,
                {case: options[code] for case, code in given if code not in (MISSING, SILENT)},
            )

    def _patterns(self) -> dict[str, dict[int, set[str]]]:
        """By field. They read what the first run read, unless a run of theirs is among the runs."""
        said: dict[str, dict[int, set[str]]] = defaultdict(dict)
        run_cases = self._runs.runs[0].current_cases.prefetch_related("reports")
        for run_case in [] if PATTERNS in self.names else run_cases.iterator(chunk_size=200):
            reports = as_read(run_case.reports.all(), timing_of(run_case.run, run_case.case_id))
            for key, value in read_case(self._runs.schema, reports).items():
                if value.found:
                    said[key][run_case.case_id] = set(value.text.split(LIST_SEPARATOR))
        return said

    def _codes(self) -> dict[int, list[str]]:
        codes = defaultdict(list)
        for case, code in Diagnosis.objects.filter(
            case__study=self._runs.runs[0].study_id
        ).values_list("case", "code"):
            codes[case].append(code)
        return codes


def _is_coded(option: Option, codes: list[str]) -> bool:
    beginnings = tuple(map(plain_code, option.codes))
    return any(code.startswith(beginnings) for code in codes)
