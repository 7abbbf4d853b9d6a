"""Synthetic patients' outcomes, drawn from known hazard ratios."""

import datetime
import heapq
import math
import random
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from extraction.fields import Frozen
from extraction.values import NOT_INFERRED
from reviewapp.cohorts.outcomes.mapping import Unit
from reviewapp.example.synthetic import DIAGNOSIS_DATE, SyntheticCase
from reviewapp.files.sources import File
from reviewapp.files.writing import Table, csv_lines

DEATH = "Death"
DONORS = 5


class Effect(Frozen):
    of: str
    ratio: float
    matching: str = ""
    for_each_above: float | None = None
    is_field: bool = False

    def on(self, patient: Mapping[str, str]) -> float:
        if self.for_each_above is not None:
            return math.pow(self.ratio, float(patient[self.of]) - self.for_each_above)
        return self.ratio if re.fullmatch(self.matching, patient[self.of]) else 1.0


class Course(Frozen):
    follow_up_months: tuple[float, float]
    hazards: dict[str, float]
    columns: dict[str, str]
    effects: list[Effect]

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate(tomllib.loads(path.read_text("utf-8")))

    @property
    def facts(self) -> list[str]:
        written = re.findall(r"{(\w+)}", " ".join(self.columns.values()))
        acting = [effect.of for effect in self.effects if not effect.is_field]
        return [*written, *acting, DIAGNOSIS_DATE]

    def table(self, cases: Sequence[SyntheticCase], *, seed: int) -> File:
        dates = ["Diagnosis date", "Last follow-up", *(f"{event} date" for event in self.hazards)]
        rows = (
            list(self._row(case, risk, random.Random(f"{seed}:{case.case_id}:outcome")))
            for case, risk in zip(cases, self._risks(cases, random.Random(seed)), strict=True)
        )
        lines = csv_lines(Table(["case_id", *self.columns, *dates], rows))
        return File.of("outcomes.csv", "".join(lines).encode())

    def _risks(self, cases: Sequence[SyntheticCase], chance: random.Random) -> Iterator[float]:
        """A field that a case's reports leave out acts as it does in a case that is like it.

        So it is missing at random, as imputation assumes.
        """
        of_facts = [effect for effect in self.effects if not effect.is_field]
        logs = [[math.log(effect.on(case.facts)) for effect in of_facts] for case in cases]
        stating = [
            (effect, [at for at, case in enumerate(cases) if case.truth[effect.of] != NOT_INFERRED])
            for effect in self.effects
            if effect.is_field
        ]
        for case, own in zip(cases, logs, strict=True):
            risk = math.exp(sum(own))
            for effect, places in stating:
                donor = case
                if case.truth[effect.of] == NOT_INFERRED and places:
                    alike = heapq.nsmallest(
                        DONORS, ((math.dist(own, logs[at]), at) for at in places)
                    )
                    donor = cases[chance.choice(alike)[1]]
                risk *= effect.on(donor.truth)
            yield risk

    def _row(self, case: SyntheticCase, risk: float, chance: random.Random) -> Iterator[str]:
        times = {event: chance.expovariate(hazard * risk) for event, hazard in self.hazards.items()}
        end = min(times[DEATH], chance.uniform(*self.follow_up_months))
        yield case.case_id
        yield from (template.format_map(case.facts) for template in self.columns.values())
        for months in (0, end, *times.values()):
            days = math.ceil(months / Unit.DAYS.months)
            yield str(case.diagnosed_on + datetime.timedelta(days)) if months <= end else ""
