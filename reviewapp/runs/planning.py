"""What a run will ask of its model: the fields, the wording and the options."""

from collections.abc import Sequence
from dataclasses import dataclass

from extraction.schema import Schema
from extraction.schema.variants import STANDARD, Variant
from extraction.servers.errors import ServerError
from reviewapp.errors import Refused
from reviewapp.runs import servers
from reviewapp.runs.models import PATTERNS, Run
from reviewapp.runs.reuse import Reusing
from reviewapp.studies.models import SchemaVersion

MAX_TEMPERATURE = 2
MAX_SEED = 2**31 - 1
MAX_VOTES = 25
VOTING_TEMPERATURE = 0.7  # at 0, every vote would be the same


@dataclass(frozen=True)
class ModelOptions:
    """How a language model is asked. `patterns` has no use for them."""

    mode: int = 2
    context: int | None = None
    temperature: float | None = None
    seed: int = 0
    threads: int | None = None
    variant: str = STANDARD
    votes: int = 1

    @property
    def temperature_in_use(self) -> float:
        if self.temperature is None:
            return VOTING_TEMPERATURE if self.votes > 1 else 0.0
        return self.temperature


def prepare_run(
    version: SchemaVersion,
    model: str,
    fields: Sequence[str],
    options: ModelOptions,
    wording: Variant | None = None,
    reusing: Reusing | None = None,
) -> Run:
    """An unsaved run. It asks the server, so call it before taking the database's write lock.

    `wording` is that of a variant which the schema does not have. Without `reusing` the run
    shares no answers with others, as one that is made to measure a model must not.
    """
    keys = _field_keys(version.schema, model, fields)
    run = Run(study=version.study, schema_version=version, field_keys=keys)
    if model == PATTERNS:
        run.source, run.model = Run.Source.PATTERNS, PATTERNS
        return run
    from extraction.llm.plan import make_plan  # it loads slowly

    check_options(options)
    wording = wording or _variant(version.schema, options.variant)
    run.variant, run.wording = options.variant, wording and wording.model_dump(mode="json")
    try:
        asked = vars(options).copy()
        asked.update(variant=wording, temperature=options.temperature_in_use)
        plan = make_plan(version.schema, servers.describe(model), fields=keys, **asked)
    except ServerError as error:
        raise Refused(str(error)) from None
    run.source, run.model, run.plan = Run.Source.OLLAMA, plan.model, plan.model_dump(mode="json")
    run.reuse = reusing.of(plan) if reusing else Run.Reuse.APART
    return run


def check_options(options: ModelOptions) -> None:
    temperature = options.temperature_in_use
    # Ollama takes a negative seed to mean a random one, so the run could not be repeated.
    if not (0 <= temperature <= MAX_TEMPERATURE and 0 <= options.seed <= MAX_SEED):
        raise Refused(
            f"Give a temperature from 0 to {MAX_TEMPERATURE}, and a seed from 0 to {MAX_SEED}."
        )
    if options.votes not in range(1, MAX_VOTES + 1, 2):
        raise Refused(f"Give an odd number of votes, up to {MAX_VOTES}.")
    if options.votes > 1 and not temperature:
        raise Refused("At temperature 0 every vote would be the same. Raise it, or take one vote.")


def _variant(schema: Schema, name: str) -> Variant | None:
    if name != STANDARD and name not in schema.variants:
        known = ", ".join([STANDARD, *schema.variants])
        raise Refused(f"The schema has no prompt variant {name}. To choose from: {known}.")
    return schema.variants.get(name)


def _field_keys(schema: Schema, model: str, chosen: Sequence[str]) -> list[str]:
    from extraction.patterns.reader import readable_fields  # it loads slowly

    if unknown := [key for key in chosen if key not in schema.by_key]:
        raise Refused(
            f"The schema has no field {unknown[0]}. Its fields are {', '.join(schema.by_key)}."
        )
    readable = readable_fields(schema) if model == PATTERNS else tuple(schema.by_key)
    # "Not inferred" for a field that was never read would be scored as an abstention.
    if unread := [key for key in chosen if key not in readable]:
        raise Refused(f"patterns cannot read {', '.join(unread)}. Use a language model for that.")
    if not readable:
        raise Refused("patterns cannot read any field of this schema. Give the fields cue words.")
    return [key for key in schema.by_key if key in (chosen or readable)]
