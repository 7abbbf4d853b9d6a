"""Each arm's reading of each report, timed and kept."""

import json
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

from benchmarks.samples import processor_seconds
from extraction.servers.calls import Call
from extraction.values import Report, Value


class Arm(Protocol):
    def prepare(self, case: str, report: Report) -> None:
        """What comes before the first request, and is not timed."""

    def read(self, case: str, report: Report) -> tuple[dict[str, Value], list[Call]]: ...

    def warm(self) -> None:
        """Leave the server's cache as its previous case did, if another arm has come between."""


@dataclass(frozen=True)
class Reading:
    found: dict[str, str]  # with any that are unreadable, as written
    calls: list[Call]
    seconds: float
    server_seconds: float


@dataclass(frozen=True)
class Bench:
    arms: Mapping[str, Arm]
    # Each reading is kept here, and is not made again.
    folder: Path
    server_pid: int | None

    def kept(self, arm: str, case: str) -> Reading | None:
        if not (path := self._path(arm, case)).exists():
            return None
        stored = json.loads(path.read_text("utf-8"))
        return Reading(**stored | {"calls": [Call(**call) for call in stored["calls"]]})

    def take_turn(self, arm: str, reports: Mapping[str, Report]) -> None:
        if unread := [case for case in reports if not self.kept(arm, case)]:
            self.arms[arm].warm()
        for case in unread:
            self.arms[arm].prepare(case, reports[case])
            start, used = time.monotonic(), self._server_seconds()
            values, calls = self.arms[arm].read(case, reports[case])
            found = {key: value.text for key, value in values.items() if value.text}
            reading = Reading(found, calls, time.monotonic() - start, self._server_seconds() - used)
            self._path(arm, case).write_text(json.dumps(asdict(reading)), "utf-8")

    def _path(self, arm: str, case: str) -> Path:
        return self.folder / f"{arm} {case}.json"

    def _server_seconds(self) -> float:
        return processor_seconds(self.server_pid) if self.server_pid else 0.0
