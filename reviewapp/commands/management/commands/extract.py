from argparse import ArgumentParser
from dataclasses import fields
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.utils.timesince import timeuntil
from tqdm import tqdm

from extraction.llm.plan import Plan
from reviewapp.access.actors import SYSTEM
from reviewapp.commands.adoptions import advice_on
from reviewapp.commands.arguments import at_least_one, commas, named
from reviewapp.commands.base import ProductCommand
from reviewapp.errors import Refused
from reviewapp.files.report_kinds import canonical_kind
from reviewapp.files.writing import Table
from reviewapp.runs import operations, servers
from reviewapp.runs.forecast import Forecast, forecast_of_owed
from reviewapp.runs.foreground import finish_run
from reviewapp.runs.models import Run
from reviewapp.runs.planning import VOTING_TEMPERATURE, ModelOptions
from reviewapp.runs.progress import failures_by_cause, progress_of
from reviewapp.runs.reuse import Reusing
from reviewapp.runs.selection import TO_LANDMARK, Selection, count_late_reports
from reviewapp.studies.models import Study


class Command(ProductCommand):
    help = "Extract a study's fields. Repeating it reads what is left, failed, new or changed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--run", required=True, metavar="NAME")
        parser.add_argument("--model", required=True, help="`patterns`, or a language model")
        parser.add_argument("--mode", type=int, choices=[1, 2, 3, 4], help="default: 2")
        parser.add_argument("--fields", type=commas, metavar="A,B", help="default: all")
        parser.add_argument("--limit", type=at_least_one, help="the most cases in the run")
        parser.add_argument("--kinds", type=commas, metavar="A,B", help="of report to read")
        parser.add_argument("--days-before", type=int, help="the index date, to read from")
        parser.add_argument("--days-after", type=int, help="the index date, to read up to")
        parser.add_argument(
            "--late-reports", action="store_true", help="read past the study's landmark too"
        )
        parser.add_argument("--context", type=at_least_one, help="the window, in tokens")
        parser.add_argument(
            "--temperature", type=float, help=f"default: 0, or {VOTING_TEMPERATURE} with --votes"
        )
        parser.add_argument("--seed", type=int, help="default: 0")
        parser.add_argument("--threads", type=at_least_one, help="for Ollama to use on a CPU")
        parser.add_argument("--variant", help="of the prompt; default: standard")
        parser.add_argument(
            "--votes", type=at_least_one, help="ask so often, and take the majority"
        )
        parser.add_argument("--afresh", action="store_true", help="reuse no earlier answer")
        parser.add_argument(
            "--same-model",
            action="store_true",
            help="reuse answers on llama-server or vLLM, where the model has not been replaced",
        )
        parser.add_argument("--as-published", action="store_true", help="use the paper's rules")

    def handle(self, **options: Any) -> None:
        study = named(Study.objects.all(), options["study"])
        if run := study.runs.filter(name=" ".join(options["run"].split())).first():
            _resume(run, options)
        else:
            run = _start(study, options)

        before = progress_of(run)
        self.say(f"Extracting {before.left} of {before.total} cases with {run.model_label}.")
        if expected := forecast_of_owed(run):
            self._foretell(expected)
        with tqdm(total=before.total, initial=before.finished, unit="case", disable=None) as bar:
            for left in finish_run(run, self.say):
                bar.update(before.total - left - bar.n)

        after = progress_of(run)
        counts = (run.name, run.model, after.total, after.finished - after.failed, after.failed)
        self.print_table(Table(["run", "model", "cases", "done", "failed"], [counts]))
        for cause, cases in failures_by_cause(run):
            self.say(f"Failed values in {cases} of {after.total} cases: {cause}")
        if after.failed:
            self.say("Repeat the command to try those cases again.")
        if late := count_late_reports(run):
            self.say(
                f"Reports left unread, since they are after the landmark (day "
                f"{study.landmark_days}): {late:,}. A run with --late-reports reads them."
            )
        for advice in advice_on(run):
            self.say(advice)

    def _foretell(self, expected: Forecast) -> None:
        if expected.reused:
            about = "" if expected.is_exact else "About "
            self.say(f"{about}{expected.reused:,} of {expected.answers:,} answers will be reused.")
        if expected.time and expected.time >= timedelta(minutes=1):
            self.say(f"It should take about {timeuntil(timezone.now() + expected.time)}.")


def _start(study: Study, options: dict[str, Any]) -> Run:
    return operations.start_run(
        actor=SYSTEM,
        study=study,
        name=options["run"],
        model=options["model"],
        fields=options["fields"] or (),
        options=ModelOptions(**_model_options(options)),
        selection=_selection(options),
        limit=options["limit"],
        rules_as_published=options["as_published"],
        reusing=Reusing(options["afresh"], options["same_model"]),
    )


def _resume(run: Run, options: dict[str, Any]) -> None:
    if differing := _difference(run, options):
        raise Refused(
            f"“{run}” was started with other settings ({differing}). Repeat its own to resume it, "
            "or give the new run another name."
        )
    operations.resume_run(actor=SYSTEM, run=run)
    operations.read_changed_cases(actor=SYSTEM, run=run)
    operations.retry_failed(actor=SYSTEM, run=run)
    room = options["limit"] and max(0, options["limit"] - run.current_cases.count())
    operations.add_new_cases(actor=SYSTEM, run=run, limit=room)


def _difference(run: Run, options: dict[str, Any]) -> str:
    """The first setting that was given and is not the run's own."""
    model = options["model"].lower()
    if run.model.lower() not in (model, f"{model}:latest"):
        return f"its model is {run.model_label}"
    if options["fields"] and set(options["fields"]) != set(run.field_keys):
        return "--fields"
    asked, chosen = _selection(options), Selection.model_validate(run.selection)
    # A run may be older than the study's landmark, or have been stopped at it since.
    is_its_own = asked.model_copy(update={"to_landmark": chosen.to_landmark}) == chosen
    if not (asked == TO_LANDMARK or is_its_own) or (options["late_reports"] and chosen.to_landmark):
        return "its choice of reports"
    if options["as_published"] and not (run.rules and run.rules.as_published):
        return "the default rules"
    if options["afresh"] and run.reuse == Run.Reuse.EARLIER:
        return "it reuses earlier answers"
    if run.plan:
        pinned, given = Plan.model_validate(run.plan), _model_options(options)
        if given.get("context", 0) > pinned.context:  # it may have been lowered to the model's
            given["context"] = min(given["context"], servers.describe(run.model).context_length)
        for name, value in given.items():
            if (own := getattr(run if name == "variant" else pinned, name)) != value:
                return f"--{name} {own}"
    return ""


def _model_options(options: dict[str, Any]) -> dict[str, Any]:
    names = (field.name for field in fields(ModelOptions))
    return {name: options[name] for name in names if options[name] is not None}


def _selection(options: dict[str, Any]) -> Selection:
    return Selection.asked(
        kinds=tuple(map(canonical_kind, options["kinds"] or ())),
        days_before=options["days_before"],
        days_after=options["days_after"],
        late=options["late_reports"],
    )
