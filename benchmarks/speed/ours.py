"""ChartQuorum's arms. A report is read as at a site: by a run, through to its stored values."""

from dataclasses import dataclass

from extraction.llm.plan import Plan
from extraction.llm.server import Server
from extraction.servers.calls import Call
from extraction.values import Report, Value
from reviewapp.access.actors import SYSTEM
from reviewapp.files.rows import Row
from reviewapp.runs.calls import calls_of
from reviewapp.runs.foreground import finish_run
from reviewapp.runs.operations import add_new_cases, start_run
from reviewapp.runs.planning import ModelOptions
from reviewapp.runs.values import results_of
from reviewapp.studies.importing import import_reports
from reviewapp.studies.models import Study
from reviewapp.studies.operations import create_study


@dataclass(frozen=True)
class Ours:
    """Each has a study of its own, so that no answer is reused."""

    server: Server
    model: str
    options: ModelOptions

    def prepare(self, case: str, report: Report) -> None:
        study = self._study()
        row = Row(case, {"case_id": case, "kind": report.kind, "text": report.text})
        import_reports(actor=SYSTEM, study=study, rows=[row])

    def read(self, case: str, report: Report) -> tuple[dict[str, Value], list[Call]]:
        """The values are the model's own, before any clinical rule."""
        study = self._study()
        if run := study.runs.first():
            add_new_cases(actor=SYSTEM, run=run)
        else:
            run = start_run(
                actor=SYSTEM, study=study, name="Timed", model=self.model, options=self.options
            )
        for _ in finish_run(run, print):
            pass
        [(read, results)] = results_of(run, run.current_cases.filter(case__identifier=case))
        values = {result.field.key: result.raw for result in results}
        return values, list(calls_of(run, read.case_id))

    def warm(self) -> None:
        if run := self._study().runs.first():
            plan = Plan.model_validate(run.plan).model_copy(update={"reply_tokens": 1})
            self.server.ask("Warm", plan.ask("Hello.", None), str)

    def _study(self) -> Study:
        name = f"{self.model} {self.options.variant}"
        return Study.objects.filter(name=name).first() or create_study(actor=SYSTEM, name=name)
