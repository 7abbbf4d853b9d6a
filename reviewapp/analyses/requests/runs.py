"""Requests that compare runs: with a reference, or with each other."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Self

from django.db.models import Count, Max

from extraction.fields import Frozen
from reviewapp.analyses.requests.base import Request
from reviewapp.analyses.requests.present import Present
from reviewapp.benchmarking.embeddings import Scoring
from reviewapp.cohorts.pins import RunPin
from reviewapp.experiments.models import Cell, Diagnosis
from reviewapp.references.holdouts import holdouts_to_spare
from reviewapp.runs.models import Run
from reviewapp.studies.models import Study

MOST_NAMED = 6


def pins_of(runs: Iterable[Run]) -> tuple[RunPin, ...]:
    return tuple(map(RunPin.of, sorted(set(runs), key=lambda run: run.pk)))


class RunsRequest(Request):
    runs: tuple[RunPin, ...]
    holdouts: tuple[int, ...] = ()  # whose cases are not scored against the reference

    @property
    def run_pins(self) -> tuple[RunPin, ...]:
        return self.runs

    @property
    def run_ids(self) -> tuple[int, ...]:
        return tuple(pin.id for pin in self.runs)

    def changes(self, present: Present) -> Iterator[str]:
        for reference in self.reference_ids:
            yield from present.reference_changes(reference)
            if holdouts_to_spare(present.references[reference], self.run_ids) != self.holdouts:
                yield "A holdout has been drawn or used since, so other cases would be scored."
        for pin in self.runs:
            yield from present.run_changes(pin)

    def details(self, present: Present) -> str:
        names = [f"“{present.runs[run]}”" for run in self.run_ids]
        return f"Runs: {', '.join(names) if len(names) <= MOST_NAMED else len(names)}."


class BenchmarkRequest(RunsRequest):
    kind = "benchmark"

    benchmark: int | None  # none where the runs were named in a command or through the API
    reference: int
    scoring: Scoring
    drawn_cases: tuple[int, ...]

    @property
    def reference_ids(self) -> tuple[int, ...]:
        return (self.reference,)

    def changes(self, present: Present) -> Iterator[str]:
        yield from super().changes(present)
        benchmark = present.study.benchmarks.filter(pk=self.benchmark or 0).first()
        if benchmark and Scoring.model_validate(benchmark.scoring) != self.scoring:
            yield f"“{benchmark}” compares free text in another way now."

    def question(self, present: Present) -> Hashable:
        reference = present.references[self.reference].name
        return self.benchmark or (reference, self.run_ids, self.scoring, self.drawn_cases)

    def details(self, present: Present) -> str:
        benchmark = present.study.benchmarks.filter(pk=self.benchmark or 0).first()
        named = f"“{benchmark}”. " if benchmark else ""
        scoring = self.scoring
        compared = f" Free text by {scoring.model} at {scoring.threshold:g}." * bool(scoring.model)
        return f"{named}{super().details(present)}{compared}"


class GridRequest(RunsRequest):
    experiment: int | None  # whose runs these all were

    def changes(self, present: Present) -> Iterator[str]:
        yield from super().changes(present)
        if self.experiment:
            count = Cell.objects.filter(experiment=self.experiment).count()
            if count != len(self.runs):
                yield f"The experiment had {len(self.runs):,} runs, and now has {count:,}."

    def question(self, present: Present) -> Hashable:
        return self.experiment or self.run_ids


class StabilityRequest(GridRequest):
    kind = "stability"

    reference: int | None
    least_kappa: float
    fewest_positives: int

    @property
    def reference_ids(self) -> tuple[int, ...]:
        return (self.reference,) if self.reference else ()

    def question(self, present: Present) -> Hashable:
        reference = self.reference and present.references[self.reference].name
        return super().question(present), reference, self.least_kappa, self.fewest_positives

    def details(self, present: Present) -> str:
        against = f" Against “{present.references[self.reference]}”." if self.reference else ""
        return f"{super().details(present)} Stable from a kappa of {self.least_kappa:g}.{against}"


class CodesPin(Frozen):
    """The study's diagnosis codes, which are only ever added to."""

    n: int
    last: int | None

    @classmethod
    def of(cls, study: Study) -> Self:
        codes = Diagnosis.objects.filter(case__study=study)
        return cls.model_validate(codes.aggregate(n=Count("pk"), last=Max("pk")))


class ConsensusRequest(GridRequest):
    kind = "consensus"

    label_model: bool
    codes: CodesPin

    def changes(self, present: Present) -> Iterator[str]:
        yield from super().changes(present)
        if CodesPin.of(present.study) != self.codes:
            yield "The study's diagnosis codes have changed."

    def question(self, present: Present) -> Hashable:
        return super().question(present), self.label_model

    def details(self, present: Present) -> str:
        how = "the label model" if self.label_model else "majority"
        return f"{super().details(present)} By {how}."
