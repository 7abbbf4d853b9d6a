"""Years of synthetic follow-up notes for some of the example's patients."""

import datetime
import random
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from extraction.fields import Frozen
from reviewapp.example.synthetic import SyntheticCase
from reviewapp.files.rows import Row

RECURS = 0.6  # the share of patients
VISITS_PER_REGIMEN = 5


class Wording(Frozen):
    sites: list[str]
    regimens: list[str]
    phrases: dict[str, list[str]]

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate(tomllib.loads(path.read_text("utf-8")))

    def rows(self, cases: Sequence[SyntheticCase], *, seed: int) -> Iterator[Row]:
        """Each case's own reports, on the day of its diagnosis, and then its notes."""
        for number, case in enumerate(cases):
            chance = random.Random(f"{seed}:{case.case_id}:history")
            day = index_date = case.diagnosed_on
            dated = [(report.kind, day, report.text) for report in case.reports]
            for text in self._notes(chance, recurs=not number or chance.random() < RECURS):
                day += datetime.timedelta(chance.randint(35, 70))
                dated.append(("clinic note", day, text))
            for kind, date, text in dated:
                cells = {"case_id": case.case_id, "kind": kind, "text": text}
                yield Row(case.case_id, cells | {"date": str(date), "index_date": str(index_date)})

    def _notes(self, chance: random.Random, *, recurs: bool) -> Iterator[str]:
        """Each begins with a copy of the history so far, as real ones do."""

        def say(name: str, thing: object = "") -> str:
            return chance.choice(self.phrases[name]).format(x=thing)

        clear_visits, site = chance.randint(5, 14), chance.choice(self.sites)
        regimens = self.regimens[: chance.randint(2, len(self.regimens))] if recurs else []
        # For each visit: what happened, which later notes copy, and what is merely still so.
        visits = [("", say("clear")) for _ in range(clear_visits)]
        visits += [(say("recurrence", site), "")] * recurs
        for regimen in regimens:
            visits.append((say("start", regimen), say("known", site)))
            visits += [("", say("going_on", regimen)) for _ in range(VISITS_PER_REGIMEN - 2)]
            visits.append((say("stop", regimen), ""))
        history = [say("opening")]
        for number, (event, state) in enumerate(visits):
            ecog = min(3, max(0, number - clear_visits + VISITS_PER_REGIMEN) // VISITS_PER_REGIMEN)
            today = [say("remark", 78 - number), say("status", ecog), state, event]
            yield f"History: {' '.join(history)}\n\nThis visit: {' '.join(filter(None, today))}"
            history += filter(None, [event])
