"""Trying a draft's changed fields on a reference's cases, before it is published."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from extraction.editing.changes import fields_read_otherwise
from extraction.editing.dependents import rules_reading
from extraction.fields import Field
from extraction.patterns.reader import readable_fields
from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from extraction.values import Content
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.benchmarking.models import DraftTrial
from reviewapp.errors import Refused
from reviewapp.references.answers import read_answers, refuse_if_withdrawn, right_answers
from reviewapp.references.models import Reference
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.changed import changed_cases
from reviewapp.runs.models import PATTERNS, Run
from reviewapp.runs.operations import publish_runs, reports_to_read, store_hidden
from reviewapp.runs.planning import ModelOptions, prepare_run
from reviewapp.runs.selection import TO_LANDMARK
from reviewapp.runs.values import read_values
from reviewapp.studies.long_writes import begin_writing, long_write, store_along
from reviewapp.studies.models import SchemaVersion
from reviewapp.studies.operations import check_schema

USUAL_CASES = 100


class Turn(StrEnum):
    """What the draft did to an answer, with what most needs a look first."""

    BECAME_WRONG = "became wrong"
    BECAME_RIGHT = "became right"
    STILL_WRONG = "still wrong"
    STILL_RIGHT = "still right"


_TURNS = {
    (True, False): Turn.BECAME_WRONG,
    (False, True): Turn.BECAME_RIGHT,
    (False, False): Turn.STILL_WRONG,
    (True, True): Turn.STILL_RIGHT,
}


class Compared(NamedTuple):
    field: Field
    case: int
    turn: Turn
    right: Content
    before: Content | None  # None if the published schema does not read the field
    after: Content


class Tally(NamedTuple):
    field: Field
    answers: int
    right_before: int
    right_now: int
    became_right: int
    became_wrong: int


@long_write
def start_trial(
    *, actor: Actor, reference: Reference, source: str, model: str, limit: int = USUAL_CASES
) -> DraftTrial:
    """Both schemas read the reference's first `limit` cases that are in no holdout."""
    study = reference.study
    require_off_panel(actor, Permission.MANAGE, study)
    reference.refresh_from_db(fields=["withdrawn_at"])  # an erasure can have made it start again
    refuse_if_withdrawn(reference)
    check_schema(source)
    published, draft = study.schema_version, SchemaVersion(study=study, source=source)
    keys = _keys_to_compare(reference, published.schema, draft.schema, model)
    carried = counterparts(published.schema, draft.schema)
    earlier = [key for key, counterpart in carried.items() if counterpart.field.key in keys]
    # An unnumbered copy keeps that run, too, out of every list of the study's real ones.
    before = _prepare(SchemaVersion(study=study, source=published.source), model, earlier)
    after = _prepare(draft, model, keys)
    assert after
    begin_writing(study)
    reports = _reports_to_try(reference, draft.schema, keys, limit)

    def stored(run: Run) -> Run:
        store_along(run.schema_version)
        return store_hidden(run, "Try-out", TO_LANDMARK, reports)

    before, after = before and stored(before), stored(after)
    runs = [before, after] if before else [after]
    publish_runs(actor, study, runs)
    trial = study.draft_trials.create(
        reference=reference, field_keys=keys, before=before, after=after, published=published
    )
    record(actor, "schema.try_draft", study.pk, reference=reference.pk, run=after.pk)
    return trial


def compare(trial: DraftTrial) -> list[Compared]:
    """Each of the reference's answers in the cases that both runs have read."""
    schema, keys = trial.after.schema, trial.field_keys
    right = read_answers(trial.reference, schema, fields=keys)
    after = read_values(trial.after, schema, fields=keys)
    before = read_values(trial.before, schema, fields=keys) if trial.before else {}
    read = set((trial.before or trial.after).settled_cases.values_list("case", flat=True))
    compared = []
    for key in keys:
        for case in sorted(right[key].keys() & after[key].keys() & read):
            answer, now = right[key][case], after[key][case].content
            was = earlier.content if (earlier := before.get(key, {}).get(case)) else None
            was_right, is_right = (
                given is not None and answer.matches(given, in_part=trial.reference.is_partial)
                for given in (was, now)
            )
            turn = _TURNS[was_right, is_right]
            compared.append(Compared(schema.by_key[key], case, turn, answer, was, now))
    return sorted(compared, key=lambda row: list(Turn).index(row.turn))


def tallies(trial: DraftTrial, compared: Iterable[Compared]) -> list[Tally]:
    counts = Counter((row.field.key, row.turn) for row in compared)
    found = []
    for key in trial.field_keys:
        lost, gained, wrong, right = (counts[key, turn] for turn in Turn)
        answers, field = lost + gained + wrong + right, trial.after.schema.by_key[key]
        found.append(Tally(field, answers, right + lost, right + gained, gained, lost))
    return found


def why_outdated(trial: DraftTrial, draft_source: str | None) -> list[str]:
    reference = trial.reference
    newer = trial.study.references.filter(name=reference.name, version__gt=reference.version)
    reasons = {
        "The draft has changed since.": draft_source != trial.after.schema_version.source,
        "Another version has been published since.": trial.published != trial.study.schema_version,
        "The reference has a newer version.": newer.exists(),
        "The reference was withdrawn when a case was erased.": reference.withdrawn_at,
        "Some of the cases' reports have changed.": changed_cases(trial.after),
    }
    return [reason for reason, holds in reasons.items() if holds]


def _keys_to_compare(reference: Reference, old: Schema, new: Schema, model: str) -> list[str]:
    """Free text is left out, since only a benchmark's embeddings can score it."""
    answered = {
        counterpart.field.key
        for key, counterpart in counterparts(reference.schema_version.schema, new).items()
        if key in reference.field_keys and not counterpart.field.is_free_text
    }
    changed = fields_read_otherwise(old, new, by_patterns=model == PATTERNS)
    if keys := [key for key in _readable(new, model) if key in answered and key in changed]:
        return keys
    raise Refused(
        f"The draft changes no field that {model} reads and “{reference}” has answers for, so "
        "there is nothing to compare. Text and lists are not compared."
    )


def _readable(schema: Schema, model: str) -> Sequence[str]:
    return readable_fields(schema) if model == PATTERNS else tuple(schema.by_key)


def _prepare(version: SchemaVersion, model: str, keys: Sequence[str]) -> Run | None:
    """With the fields that share a rule with these, since a rule may correct one from another."""
    schema = version.schema
    rules = [getattr(schema.rules, name) for key in keys for name in rules_reading(schema, key)]
    wanted = {*keys, *(need.key for rule in rules for need in rule.needs())}
    fields = [key for key in _readable(schema, model) if key in wanted]
    return prepare_run(version, model, fields, ModelOptions()) if fields else None


def _reports_to_try(
    reference: Reference, schema: Schema, keys: Sequence[str], limit: int
) -> dict[int, list[int]]:
    study = reference.study
    carried = counterparts(reference.schema_version.schema, schema)
    own_keys = [key for key, counterpart in carried.items() if counterpart.field.key in keys]
    answered = right_answers(reference).filter(field__in=own_keys).values("case")
    free = study.cases.filter(pk__in=answered).exclude(splits__in=study.holdouts)
    if not (cases := list(free.order_by("pk").values_list("pk", flat=True)[:limit])):
        raise Refused(
            f"“{reference}” has no answer for those fields outside a holdout, which is not for "
            "tuning."
        )
    return reports_to_read(study, TO_LANDMARK, cases)
