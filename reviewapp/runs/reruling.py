"""In which fields one version of the rules gives a run other values than another."""

from collections.abc import Collection

from django.db.models import F, FilteredRelation, Q
from django.db.models.functions import Coalesce

from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from extraction.schema.rule_lineage import keys_within_reach
from extraction.values import load
from reviewapp.runs.keeping import kept_of_run
from reviewapp.runs.models import Correction, RuleVersion, Run
from reviewapp.runs.rows import Rules
from reviewapp.runs.values import results_of, values_under
from reviewapp.steps import in_steps


def keys_that_changed(run: Run, earlier: int | None, later: int | None, *, last: int) -> set[str]:
    """By the stored corrections of two versions, in its cases up to the primary key `last`."""
    if earlier == later:
        return set()

    def compare() -> set[str]:
        corrected = Correction.objects.filter(rules__in=[earlier or 0, later or 0]).values("value")
        values = values_under(later).filter(
            pk__in=corrected, run_case__is_current=True, run_case__lte=last
        )
        values = values.alias(
            old=FilteredRelation("corrections", condition=Q(corrections__rules=earlier or 0)),
            old_text=Coalesce("old__text", "text"),
            old_state=Coalesce("old__state", "state"),
        ).exclude(old_text=F("final_text"), old_state=F("final_state"))
        parts = map(F, ["old_text", "old_state", "final_text", "final_state"])
        fields = run.schema_version.schema.by_key
        return {  # an earlier release may have stored the same content in other words
            key
            for key, old_text, old_state, text, state in values.values_list("field", *parts)
            .order_by()
            .distinct()
            if load(fields[key], old_text, old_state) != load(fields[key], text, state)
        }

    return kept_of_run(run, ("ruled otherwise", earlier, later, last), compare)


def keys_that_would_change(run: Run, rules: RuleVersion, keys: Collection[str]) -> set[str]:
    """Those of these fields, if the run were given rules that it does not have yet."""
    own = run.schema_version.schema
    wanted = keys_that_may_differ(run.rules, rules, own) & set(keys)
    if not wanted:
        return set()

    def try_them() -> set[str]:
        fields, changed = wanted | keys_read_by(run, rules), set[str]()
        apply = applicable(run, rules).apply
        cases = results_of(run, run.current_cases.order_by("pk"), fields)
        for _, results in in_steps("Trying the rules", cases, run.current_cases.count()):
            made = apply({one.field.key: one.raw for one in results}).corrections
            for one in results:
                row = made.get(one.field.key)
                content = load(one.field, row["text"], row["state"]) if row else one.raw.content
                if content != one.final.content:
                    changed.add(one.field.key)
            if changed >= wanted:
                break
        return changed & wanted

    name = "would change", rules.schema_version_id, rules.as_published, sorted(wanted)
    return kept_of_run(run, name, try_them)


def keys_that_may_differ(
    earlier: RuleVersion | None, later: RuleVersion | None, schema: Schema
) -> set[str]:
    """As `schema` calls them. It goes by what the rules say, and reads no value."""
    versions = [version for version in (earlier, later) if version]
    ways = {version and (version.engine, version.as_published) for version in (earlier, later)}
    schemas, every_rule = [version.schema_version.schema for version in versions], len(ways) > 1
    return {
        key
        for old, new in zip(schemas, reversed(schemas), strict=True)
        for key in _keys_in(schema, keys_within_reach(old, new, every_rule=every_rule), of=old)
    }


def keys_read_by(run: Run, version: RuleVersion) -> set[str]:
    """The run's fields that those rules read or correct."""
    schema = version.schema_version.schema
    read = {key for _, rule in schema.rules if rule for key in rule.reads()}
    return _keys_in(run.schema_version.schema, read, of=schema)


def applicable(run: Run, version: RuleVersion) -> Rules:
    return Rules(
        run.schema_version.schema,
        version.schema_version.schema,
        imported=run.source == Run.Source.IMPORT,
        as_published=version.as_published,
    )


def _keys_in(schema: Schema, keys: Collection[str], *, of: Schema) -> set[str]:
    renamed = counterparts(of, schema)
    return {renamed[key].field.key for key in keys if key in renamed}
