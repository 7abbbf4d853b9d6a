"""The runs that a study's dataset adopts by itself. Any other waits for a coordinator."""

from reviewapp.runs.models import Run, RunAdoption
from reviewapp.runs.selection import cases_to_add


def adopt_if_due(run: Run) -> None:
    """A study's first run, and a language model's first full run after an unchosen `patterns`.

    Call with the study locked, once the run owes its cases.
    """
    if run.has_fixed_cases or run.is_tryout:
        return
    earlier = RunAdoption.objects.filter(run__in=run.study.runs.without_abandoned())
    unchosen = earlier.filter(is_automatic=True, run__source=Run.Source.PATTERNS)
    if not earlier.exists() or (earlier.count() == unchosen.count() and _is_full_model_run(run)):
        run.adoptions.create(field_keys=run.field_keys, is_automatic=True)


def _is_full_model_run(run: Run) -> bool:
    has_every_field = len(run.field_keys) == len(run.schema_version.schema.fields)
    return run.source == Run.Source.OLLAMA and has_every_field and not cases_to_add(run)
