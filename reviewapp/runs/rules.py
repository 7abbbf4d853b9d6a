"""Applying the clinical rules to stored values. The original stays beside its correction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from extraction import values as extracted
from extraction.rules.apply import RULES_VERSION
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.bulk import batches, insert_plain
from reviewapp.errors import Refused
from reviewapp.jobs.claims import UNDER_WAY
from reviewapp.runs.models import Correction, Flag, RuleVersion, Run, RunCase
from reviewapp.runs.reruling import applicable, keys_read_by
from reviewapp.runs.rows import Ruled, Rules
from reviewapp.runs.values import results_of
from reviewapp.steps import in_steps
from reviewapp.studies.long_writes import (
    begin_writing,
    in_batches,
    long_write,
    publish,
)
from reviewapp.studies.models import SchemaVersion
from reviewapp.studies.permissions import require

CHUNK = 500

ValueKeys = Mapping[str, int]  # the primary keys of a case's stored values, by field


@long_write
def reapply_rules(*, actor: Actor, run: Run, as_published: bool = False) -> RuleVersion:
    """Correct a run's values by the study's current rules, without asking a model.

    Earlier corrections are kept, since verdicts may point at them.
    """
    require(actor, Permission.MANAGE, run.study)
    shadow = begin_writing(run.study)
    run.refresh_from_db()
    refuse_if_at_work(run)
    rules = current_rules(run, as_published=as_published)
    rules.shadow = shadow
    rules.save()
    in_batches(_ruled_cases(run, rules), partial(store_ruled, rules.pk))
    publish()
    run.rules, rules.shadow = rules, None
    rules.save(update_fields=["shadow"])
    run.save(update_fields=["rules"])
    record(actor, "run.reapply_rules", run.study_id, run=run.pk, rules=rules.pk)
    return rules


def current_rules(run: Run, *, as_published: bool) -> RuleVersion:
    """Those that applying them would give the run. They are not saved."""
    version = run.study.schema_version
    return RuleVersion(
        run=run, schema_version=version, engine=RULES_VERSION, as_published=as_published
    )


def refuse_if_at_work(run: Run) -> None:
    owed = run.cases.filter(status__in=RunCase.OWED)
    busy = owed if run.state == Run.State.ACTIVE else owed.filter(UNDER_WAY)
    if busy.exists():
        raise Refused("The run is still at work. Let it finish, or pause it, then try again.")


def _ruled_cases(run: Run, rules: RuleVersion) -> Iterator[tuple[ValueKeys, Ruled]]:
    apply, fields = applicable(run, rules).apply, keys_read_by(run, rules)
    cases = run.current_cases.order_by("pk").values_list("pk", flat=True)
    for keys in batches(in_steps("Applying the rules", cases), CHUNK):
        # Read whole, since a cursor must not stay open while their corrections are stored.
        for _, results in list(results_of(run, RunCase.objects.filter(pk__in=keys), fields)):
            stored = {one.field.key: one.pk for one in results}
            yield stored, apply({one.field.key: one.raw for one in results})


def adopt_rules(run: Run, version: SchemaVersion, *, as_published: bool = False) -> RuleVersion:
    run.rules = rules = run.rule_versions.create(
        schema_version=version, engine=RULES_VERSION, as_published=as_published
    )
    run.save(update_fields=["rules"])
    return rules


def rules_of(run: Run) -> Rules | None:
    return applicable(run, run.rules) if run.rules else None


def store_ruled(rules_id: int, cases: Sequence[tuple[ValueKeys, Ruled]]) -> None:
    """Given each case's stored values, and what the rules make of them."""
    corrections = (
        columns | {"value_id": values[key], "rules_id": rules_id}
        for values, ruled in cases
        for key, columns in ruled.corrections.items()
    )
    insert_plain(Correction, corrections)
    store_flags(rules_id, ((values, ruled.flags) for values, ruled in cases))


def store_flags(
    rules_id: int | None, cases: Iterable[tuple[ValueKeys, Mapping[str, Sequence[extracted.Flag]]]]
) -> None:
    """With no rules, they are those that extraction raised."""
    flags = (
        {
            "value_id": values[key],
            "rules_id": rules_id,
            "source": one.source,
            "message": one.message,
        }
        for values, by_field in cases
        for key, raised in by_field.items()
        for one in raised
    )
    insert_plain(Flag, flags)
