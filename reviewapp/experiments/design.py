"""An experiment's grid, and what it will cost."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from statistics import fmean
from typing import NamedTuple, Self

from pydantic import BaseModel, ConfigDict

from extraction.schema.variants import STANDARD
from reviewapp.errors import Refused
from reviewapp.runs.capacity import limits
from reviewapp.runs.models import PATTERNS, Call, Run
from reviewapp.runs.planning import MAX_SEED, ModelOptions, check_options

MAX_RUNS, MAX_READINGS = 5000, 1_000_000
RECENT_CALLS = 50
ASSUMED_SECONDS = 30  # of a call to a model that has not been timed


class Place(NamedTuple):
    model: str
    variant: str
    temperature: float
    repeat: int

    @property
    def label(self) -> str:
        return f"{self.variant} T{self.temperature:g} #{self.repeat + 1}"


class Design(BaseModel):
    model_config = ConfigDict(frozen=True)

    models: tuple[str, ...]
    variants: tuple[str, ...] = (STANDARD,)
    temperatures: tuple[float, ...] = (0.0,)
    repeats: int = 1
    # The same in every run.
    fields: tuple[str, ...] = ()
    mode: int = ModelOptions.mode
    context: int | None = None
    seed: int = 0
    threads: int | None = None

    def places(self) -> Iterator[Place]:
        """Model by model, so that none is loaded twice, and then by variant, for the cache."""
        axes = map(dict.fromkeys, (self.models, self.variants, sorted(self.temperatures)))
        return map(Place._make, product(*axes, range(self.repeats)))

    def options(self, place: Place) -> ModelOptions:
        """Each repeat has a seed of its own."""
        shared = self.model_dump(include={"mode", "context", "threads"})
        seed = (self.seed + place.repeat) % (MAX_SEED + 1)
        return ModelOptions(
            temperature=place.temperature, seed=seed, variant=place.variant, **shared
        )

    def joined(self, more: Self) -> Self:
        axes = ("models", "variants", "temperatures")
        both = {
            name: tuple(dict.fromkeys(getattr(self, name) + getattr(more, name))) for name in axes
        }
        return self.model_copy(update=both | {"repeats": max(self.repeats, more.repeats)})

    def check(self, cases: int) -> None:
        runs = (
            len({*self.models}) * len({*self.variants}) * len({*self.temperatures}) * self.repeats
        )
        if runs < 2:
            raise Refused("One run has nothing to be compared with. Vary something, or repeat it.")
        if runs > MAX_RUNS or runs * cases > MAX_READINGS:
            raise Refused(
                f"That is {runs:,} runs of {cases:,} cases. The limit is {MAX_RUNS:,} runs, and "
                f"{MAX_READINGS:,} cases in all."
            )
        if PATTERNS in self.models:
            raise Refused("patterns has no prompt and no temperature. Choose language models.")
        for temperature in self.temperatures:
            check_options(ModelOptions(temperature=temperature, seed=self.seed))


@dataclass(frozen=True)
class Cost:
    cases: int
    runs: int
    calls: int  # at least, since a long case is read in parts
    time: timedelta
    untimed: list[str]

    @classmethod
    def of(cls, runs: list[Run], cases: int) -> Self:
        calls = dict.fromkeys((run.model for run in runs), 0)
        for run in runs:
            calls[run.model] += cases * len(run.plan["prompts"]) if run.plan else 0
        timed = {model: _recent_seconds(model) for model in calls}
        seconds = sum(
            calls[model] * fmean(timed[model] or [ASSUMED_SECONDS]) / max(1, sum(by_host.values()))
            for model, by_host in limits(calls).items()
        )
        time = timedelta(seconds=seconds)
        return cls(
            cases,
            len(runs),
            sum(calls.values()),
            time,
            [model for model in timed if not timed[model]],
        )


def _recent_seconds(model: str) -> list[float]:
    calls = Call.objects.filter(run_case__run__model=model, failure="").order_by("-pk")
    return list(calls.values_list("seconds", flat=True)[:RECENT_CALLS])
