"""The paper's arrangement: two plain calls, each with its own instructions before the report."""

from dataclasses import dataclass, replace

from extraction.llm.plan import Plan
from extraction.llm.prompts import Prompt, system_message
from extraction.llm.server import History, Server
from extraction.parsing import parse_value
from extraction.parsing.lines import read_lines
from extraction.schema import Schema
from extraction.servers.calls import Call
from extraction.values import FAILED, Report, Value

PAPER = "paper"
_LINES = (
    "# Reply\nGive every field on a line of its own, as FieldName: Value, and nothing else. Write "
    "Not inferred for a field that the report does not answer."
)
# Twice what the lines need, so that a weak model that rambles is not charged much for it.
_TOKENS_PER_LINE = 16


@dataclass(frozen=True)
class Paper:
    """It stores nothing, which is in its favour."""

    server: Server
    schema: Schema
    plan: Plan

    def prepare(self, case: str, report: Report) -> None:
        pass

    def read(self, case: str, report: Report) -> tuple[dict[str, Value], list[Call]]:
        values, calls = {}, list[Call]()
        for prompt in self.plan.prompts:
            question = replace(
                self.plan.ask(report.text, None),
                system=self._instructions(prompt),
                reply_tokens=_TOKENS_PER_LINE * len(prompt.fields),
            )
            call = self.server.ask(prompt.name, question, str, History(record=calls.append))
            lines = read_lines(self.schema, call.reply)
            for key in prompt.fields:
                field = self.schema.by_key[key]
                values[key] = parse_value(field, lines[key]) if key in lines else Value(FAILED)
        return values, calls

    def warm(self) -> None:
        """Its two prompts push each other out of the cache, so it has nothing there to lose."""

    def _instructions(self, prompt: Prompt) -> str:
        fields = [self.schema.by_key[key] for key in prompt.fields]
        ours = system_message(self.schema, fields, self.schema.variants["every_field"])
        return ours.partition("# Reply")[0] + _LINES
