"""Applying the clinical rules to stored values. The original stays beside its correction."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from django.db import transaction

from extraction import values as extracted
from extraction.rules.apply import RULES_VERSION, apply_rules
from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.jobs.claims import UNDER_WAY
from reviewapp.runs.models import Correction, Flag, RuleVersion, Run, RunCase, Value
from reviewapp.studies.models import SchemaVersion
from reviewapp.studies.operations import lock
from reviewapp.studies.permissions import require

CHUNK = 500


@transaction.atomic
def reapply_rules(*, actor: Actor, run: Run, as_published: bool = False) -> RuleVersion:
    """Correct a run's values by the study's current rules, without asking a model.

    Earlier corrections are kept, since verdicts may point at them.
    """
    require(actor, Permission.MANAGE, run.study)
    lock(run.study)
    run.refresh_from_db()
    owed = run.cases.filter(status__in=RunCase.OWED)
    busy = owed if run.state == Run.State.ACTIVE else owed.filter(UNDER_WAY)
    if busy.exists():
        raise Refused("The run is still at work. Let it finish, or pause it, then try again.")
    rules = adopt_rules(run, run.study.schema_version, as_published=as_published)
    run_cases = run.current_cases.prefetch_related("values").iterator(chunk_size=CHUNK)
    while chunk := list(islice(run_cases, CHUNK)):
        correct(rules, (list(run_case.values.all()) for run_case in chunk))
    record(actor, "run.reapply_rules", run.study_id, run=run.pk, rules=rules.pk)
    return rules


def adopt_rules(run: Run, version: SchemaVersion, *, as_published: bool = False) -> RuleVersion:
    run.rules = rules = run.rule_versions.create(
        schema_version=version, engine=RULES_VERSION, as_published=as_published
    )
    run.save(update_fields=["rules"])
    return rules


def correct(rules: RuleVersion, cases: Iterable[Sequence[Value]]) -> None:
    """Store what the rules make of each case's values."""
    own, schema = rules.run.schema_version.schema, rules.schema_version.schema
    # A correction is stored in the run's own words, whatever the rules' schema calls things.
    back = counterparts(schema, own)
    corrections, flags = [], []
    for rows, case in as_rules_see_them(rules.run, schema, cases):
        outcome = apply_rules(
            schema,
            case,
            imported=rules.run.source == Run.Source.IMPORT,
            as_published=rules.as_published,
        )
        for key, correction in outcome.corrections.items():
            value = replace(correction.value, content=back[key].carry(correction.value.content))
            corrections.append(
                Correction(
                    value=rows[key],
                    rules=rules,
                    rule=correction.rule,
                    reason=correction.reason,
                    **Correction.columns(value),
                )
            )
        flags += [
            Flag(value=rows[key], rules=rules, source=flag.source, message=flag.message)
            for key, raised in outcome.flags.items()
            for flag in raised
        ]
    Correction.objects.bulk_create(corrections, batch_size=2000)
    Flag.objects.bulk_create(flags, batch_size=2000)


def as_rules_see_them(
    run: Run, schema: Schema, cases: Iterable[Iterable[Value]]
) -> Iterator[tuple[dict[str, Value], dict[str, extracted.Value]]]:
    """Each case's rows and values, under the names that `schema` gives fields and options."""
    own = run.schema_version.schema
    forward = counterparts(own, schema)
    for stored in cases:
        rows, values = {}, {}
        for row in stored:
            if counterpart := forward.get(row.field):
                value = row.as_extracted(own.by_key[row.field])
                rows[counterpart.field.key] = row
                content = counterpart.carry(value.content)
                values[counterpart.field.key] = replace(value, content=content)
        yield rows, values
