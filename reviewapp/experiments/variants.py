"""What an experiment's variants answer, and the values on which they differ."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping

from extraction.values import State
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.experiments.models import Experiment
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.models import Flag, Run, Value
from reviewapp.runs.values import read_values
from reviewapp.studies.long_writes import begin_writing, create_on_publishing, long_write, publish

FLAG_SOURCE = "variants"


def variant_runs(experiment: Experiment, model: str) -> dict[str, Run]:
    """Each variant's first run at its lowest temperature."""
    runs: dict[str, Run] = {}
    for run in (
        experiment.runs.filter(model=model).order_by("cell__temperature", "pk").defer("plan")
    ):
        runs.setdefault(run.variant, run)
    return runs


def closed_answers(runs: Mapping[str, Run]) -> dict[str, dict[tuple[int, str], str]]:
    """Of each run, by case and field. Answers that match are spelt as the first of them.

    Without free text, which is seldom twice alike, and what failed.
    """
    spellings: dict[tuple[str, Hashable], str] = {}

    def answers(run: Run) -> Iterator[tuple[tuple[int, str], str]]:
        fields = [field.key for field in run.fields if not field.is_free_text]
        for key, values in read_values(run, run.schema, fields=fields).items():
            for case, (content, _) in values.items():
                if content.state is not State.FAILED:
                    yield (case, key), spellings.setdefault((key, content.identity), content.answer)

    return {name: dict(sorted(answers(run))) for name, run in runs.items()}


def differing(runs: Iterable[Run]) -> set[tuple[int, str]]:
    answers = defaultdict(set)
    for given in closed_answers({run.name: run for run in runs}).values():
        for item, answer in given.items():
            answers[item].add(answer)
    return {item for item, given in answers.items() if len(given) > 1}


@long_write
def flag_differences(*, actor: Actor, experiment: Experiment, model: str) -> Run:
    """Flag them in the first variant's run, from which a round can then draw them."""
    require_off_panel(actor, Permission.MANAGE, experiment.study)
    begin_writing(experiment.study)
    runs = list(variant_runs(experiment, model).values())
    if not (items := differing(runs)):
        raise Refused("The variants differ on no value, so there is nothing to review.")
    values = Value.objects.filter(run_case__in=runs[0].current_cases).exclude(
        flags__source=FLAG_SOURCE
    )
    flags = (
        Flag(
            value_id=pk,
            source=FLAG_SOURCE,
            message="Another wording of the prompt answers otherwise.",
        )
        for pk, case, field in values.values_list("pk", "run_case__case", "field")
        if (case, field) in items
    )
    create_on_publishing(Flag, flags)
    publish()
    record(actor, "experiment.flag", experiment.study_id, run=runs[0].pk, values=len(items))
    return runs[0]
