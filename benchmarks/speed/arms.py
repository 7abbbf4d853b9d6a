"""The ways of asking that are compared, each reading one report on a real server."""

import json
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from benchmarks.samples import processor_seconds
from extraction.llm.pipeline import extract_case
from extraction.llm.plan import Plan, make_plan
from extraction.llm.prompts import system_message
from extraction.llm.server import History, Server
from extraction.parsing import parse_value
from extraction.parsing.lines import read_lines
from extraction.schema import Schema
from extraction.schema.variants import ReplyStyle, Variant
from extraction.servers.calls import Call
from extraction.values import FAILED, Report, Value

PAPER = "paper"
_LINES = (
    "# Reply\nGive every field on a line of its own, as FieldName: Value, and nothing else. Write "
    "Not inferred for a field that the report does not answer."
)
# Twice what the lines need, so that a weak model that rambles is not charged much for it.
_TOKENS_PER_LINE = 16


def variant_for(style: ReplyStyle) -> Variant:
    return Variant(label=style, reply=style)


@dataclass(frozen=True)
class Reading:
    found: dict[str, str]
    calls: list[Call]
    seconds: float
    server_seconds: float


@dataclass(frozen=True)
class Bench:
    schema: Schema
    server: Server
    model: str
    threads: int | None
    # Each reading is kept here, and is not made again.
    folder: Path
    server_pid: int | None

    def kept(self, arm: str, case: str) -> Reading | None:
        if not (path := self._path(arm, case)).exists():
            return None
        stored = json.loads(path.read_text("utf-8"))
        return Reading(**stored | {"calls": [Call(**call) for call in stored["calls"]]})

    def read(self, arm: str, case: str, report: Report) -> None:
        calls: list[Call] = []
        start, used = time.monotonic(), self._server_seconds()
        if arm == PAPER:
            values = self._as_the_paper(report, History(record=calls.append))
        else:
            plan = self._plan(arm)
            values = extract_case(plan, self.schema, [report], self.server, record=calls.append)
        found = {key: value.text for key, value in values.items() if value.found}
        reading = Reading(found, calls, time.monotonic() - start, self._server_seconds() - used)
        self._path(arm, case).write_text(json.dumps(asdict(reading)), "utf-8")

    def warm(self, arm: str) -> None:
        """Leave the server's cache as this arm's previous case would have, as in a long run."""
        plan = self._plan(arm)
        system = self._paper_system(plan, -1) if arm == PAPER else plan.system
        question = replace(plan.ask("Hello.", None), system=system, reply_tokens=1)
        self.server.ask("warm", question, str)

    def _as_the_paper(self, report: Report, history: History) -> dict[str, Value]:
        """Two plain calls, each with its own instructions before the report."""
        plan, values = self._plan(PAPER), {}
        for index, prompt in enumerate(plan.prompts):
            question = replace(
                plan.ask(report.text, None),
                system=self._paper_system(plan, index),
                reply_tokens=_TOKENS_PER_LINE * len(prompt.fields),
            )
            lines = read_lines(
                self.schema, self.server.ask(prompt.name, question, str, history).reply
            )
            for key in prompt.fields:
                field = self.schema.by_key[key]
                values[key] = parse_value(field, lines[key]) if key in lines else Value(FAILED)
        return values

    def _paper_system(self, plan: Plan, index: int) -> str:
        fields = [self.schema.by_key[key] for key in plan.prompts[index].fields]
        ours = system_message(self.schema, fields, variant_for(ReplyStyle.FULL))
        return ours.partition("# Reply")[0] + _LINES

    def _plan(self, arm: str) -> Plan:
        variant = variant_for(ReplyStyle.FULL if arm == PAPER else ReplyStyle(arm))
        model = self.server.describe(self.model)
        return make_plan(self.schema, model, threads=self.threads, variant=variant)

    def _path(self, arm: str, case: str) -> Path:
        return self.folder / f"{self.model.replace('/', '-')} {arm} {case}.json"

    def _server_seconds(self) -> float:
        return processor_seconds(self.server_pid) if self.server_pid else 0.0
