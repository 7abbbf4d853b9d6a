"""Two runs of a simulated model. The second adds two fields, and reuses the other answers."""

import json
import re
from collections.abc import Callable
from typing import Any

from extraction.llm.plan import make_plan
from extraction.llm.replies import reply_key
from extraction.llm.server import History, Server
from extraction.patterns.reader import read_case
from extraction.schema import Schema
from extraction.schema.variants import ReplyStyle
from extraction.servers.calls import Call
from extraction.servers.interface import ModelInfo, Question
from extraction.values import Report, Value
from reviewapp.access.actors import SYSTEM
from reviewapp.example.running import finish
from reviewapp.runs.models import Run
from reviewapp.runs.operations import launch, reports_to_read
from reviewapp.runs.selection import TO_LANDMARK
from reviewapp.studies.models import Study

CASES = 4
MODEL = ModelInfo("Simulated model", digest="simulated", context_length=16_384)
FIRST = ("sex", "anatomic_site", "perineural_invasion", "tumor_differentiation")
RUNS = {
    "Simulated model, four fields": FIRST,
    "Simulated model, two more": (*FIRST, "lymphovascular_invasion", "p16_status"),
}


class SimulatedServer(Server):
    """It sends nothing anywhere, and answers with what `patterns` reads in the prompt."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    def slots(self, model: str) -> int:
        return 1

    def check_digest(self, name: str, digest: str) -> None:
        pass

    def ask(
        self,
        label: str,
        question: Question,
        read: Callable[[str], object],
        history: History = History(),
    ) -> Call:
        schema, form = self._schema, question.form or {}
        shown = question.user.rpartition("\n\n")[0]  # without the instruction, which names fields
        reply = {
            name: self._answer(value, shown)
            for key, value in read_case(schema, [Report("note", shown)]).items()
            if (name := reply_key(schema, schema.by_key[key], ReplyStyle.SHORT))
            in (form["properties"] if value.found else form["required"])
        }
        request = {"model": question.model, "messages": question.messages, "format": form}
        call = Call(label, request, json.dumps(reply, separators=(",", ":")))
        history.record(call)
        return call

    def _answer(self, value: Value, shown: str) -> list[Any]:
        if not (value.found and value.evidence):
            return [self._schema.silence]
        numbers = re.findall(r"^\[(\d+)\]", shown[: value.evidence[0].end], re.MULTILINE)
        return [value.text, int(numbers[-1])]


def add_reusing_runs(study: Study) -> None:
    version = study.schema_version
    server = SimulatedServer(version.schema)
    reports = dict(list(reports_to_read(study, TO_LANDMARK, None).items())[:CASES])
    for name, keys in RUNS.items():
        plan = make_plan(version.schema, MODEL, fields=keys)
        run = Run(
            study=study,
            name=name,
            schema_version=version,
            source=Run.Source.OLLAMA,
            model=plan.model,
            plan=plan.model_dump(mode="json"),
            field_keys=list(plan.fields),
            reuse=Run.Reuse.EARLIER,
            has_fixed_cases=True,
        )
        launch(SYSTEM, run, TO_LANDMARK, reports)
        finish(run, connect=lambda host, cancellation: server)
