"""Carrying a change of a field over to the merging, patterns, rules and variables that name it.

Each function changes `data` in place, and yields a note of whatever it had to drop.
"""

from collections.abc import Iterable, Iterator, Mapping

from extraction.editing.field_change import FieldChange
from extraction.editing.layout import Data
from extraction.editing.variables import follow_variables
from extraction.fields import Field, FieldType
from extraction.schema import Schema
from extraction.schema.merging import MergeSpec
from extraction.schema.needs import Rule
from extraction.schema.patterns import PatternSpec
from extraction.schema.rules import RuleSpec


def follow(change: FieldChange, schema: Schema, data: Data) -> list[str]:
    """`schema` is as it was before the change, and `data` already has the changed field."""
    notes = [
        *_follow_merging(change, data.get("merging", {})),
        *_follow_patterns(change, data.get("patterns", {})),
        *_follow_rules(change, schema, data.get("rules", {})),
        *follow_variables(change, data.get("cohort", {})),
        *_follow_variants(change, data.get("variants", {})),
    ]
    inner = [(data.get("patterns", {}), "fields"), (data.get("cohort", {}), "variables")]
    outer = [(data, name) for name in ("merging", "patterns", "rules", "cohort")]
    for parent, name in inner + outer:
        if parent.get(name) == {}:
            del parent[name]
    return notes


def rules_reading(schema: Schema, key: str) -> list[str]:
    return [name for name, rule in schema.rules if rule and rule.needs_of(key)]


def _follow_merging(change: FieldChange, tables: Data) -> Iterator[str]:
    old, new = change.old, change.new
    if (merging := tables.pop(old.key, None)) is None:
        return
    if new is None:
        yield f"Dropped the way that several answers for “{old.label}” are merged."
        return
    added = change.added if merging.get("order") else []
    if "order" in merging:
        merging["order"] = change.options(merging["order"]) + added
    if not fits(MergeSpec, {new.key: merging}, {new.key: new}):
        merging.pop("order", None)
        rule = merging.pop("rule")
        yield f"Dropped the merging of “{old.label}” by “{rule}”, which no longer fits."
    elif added:
        order = ", ".join(merging["order"])
        yield f"Where answers differ the worst is kept, in this order: {order}."
    if merging:
        tables[new.key] = merging


def _follow_variants(change: FieldChange, variants: Data) -> Iterator[str]:
    old, new = change.old, change.new
    for variant in variants.values():
        definitions = variant.get("definitions", {})
        if (own := definitions.pop(old.key, None)) and new:
            definitions[new.key] = own
            if new.definition != old.definition:
                yield f"The variant “{variant['label']}” keeps its own definition of “{new.label}”."


def _follow_patterns(change: FieldChange, spec: Data) -> Iterator[str]:
    old, new = change.old, change.new
    if (patterns := spec.get("fields", {}).pop(old.key, None)) is None:
        return
    # Patterns for one kind of answer would read nonsense into another.
    kinds = {old.type, new.type} if new else set()
    if new and (len(kinds) == 1 or kinds == {FieldType.CHOICE, FieldType.MULTIPLE_CHOICE}):
        relabelling = _Relabelling(change, spec.get("readings", {}))
        patterns = relabelling.patterns(patterns) if old.options else patterns
        alone = spec | {"fields": {new.key: patterns}}
        if patterns["mentions"] and fits(PatternSpec, alone, {new.key: new}):
            spec["fields"][new.key] = patterns
            if lost := ", ".join(sorted(relabelling.lost)):
                yield f"Dropped the patterns that read “{old.label}” as {lost}."
            if added := ", ".join(change.added):
                yield f"The patterns of “{old.label}” were not written to find {added}."
            return
    yield f"Dropped the patterns of “{old.label}”."


class _Relabelling:
    """Gives a field's patterns its new options, and keeps those that are gone in `lost`."""

    def __init__(self, change: FieldChange, shared_readings: Data) -> None:
        self.change, self.shared_readings = change, shared_readings
        self.lost: set[str] = set()

    def patterns(self, patterns: Data) -> Data:
        mentions = [
            self._table(mention) for mention in patterns["mentions"] if self._is_left(mention)
        ]
        return self._table(patterns) | {"mentions": mentions}

    def _is_left(self, table: Data) -> bool:
        values = {table.get("value", ""), *table.get("values", ())} - {""}
        self.lost |= values - self.change.renamed.keys()
        return not values or bool(self.change.options(values))

    def _table(self, old: Data) -> Data:
        table, renamed = dict(old), self.change.renamed
        if old.get("value"):
            table["value"] = renamed.get(old["value"], "")
        for name in {"prefer", "overrules"} & old.keys():
            table[name] = self.change.options(old[name])
        if "values" in old:
            table["values"] = {renamed[k]: v for k, v in old["values"].items() if k in renamed}
        if "readings" in old:
            table["readings"] = [
                new for reading in old["readings"] for new in self._readings(reading)
            ]
        return table

    def _readings(self, reading: Data | str) -> list[Data | str]:
        if isinstance(reading, str):
            # Other fields share these, so this one gets its own copy if they must change.
            own = [
                new for shared in self.shared_readings[reading] for new in self._readings(shared)
            ]
            return [reading] if own == self.shared_readings[reading] else own
        # Were it deleted, "possible invasion" would fall to the next reading and be "present".
        return [self._table(reading) | ({} if self._is_left(reading) else {"skip": True})]


def _follow_rules(change: FieldChange, schema: Schema, tables: Data) -> Iterator[str]:
    old, new = change.old, change.new
    fields = {key: field for key, field in schema.by_key.items() if key != old.key}
    fields |= {new.key: new} if new else {}
    for name in rules_reading(schema, old.key):
        rule, table = getattr(schema.rules, name), tables[name]
        keys = rule.settings_naming(old.key, [old.key])
        options = rule.settings_naming(old.key, old.option_values)
        carried = _replace(table, rule, keys, {old.key: new.key} if new else {}, [old.key])
        carried = _replace(carried, rule, options, change.renamed, old.option_values)
        without = _replace(table, rule, keys, {}, [old.key])
        if new and fits(RuleSpec, {name: carried}, fields):
            tables[name] = carried
            needed = (word for need in rule.needs_of(old.key) for word in need.options)
            named = {old.option_called(word) or word for word in needed}
            if gone := sorted(named - change.renamed.keys()):
                yield f"Rule “{name}” no longer applies to {', '.join(gone)}."
            if new.unit != old.unit:
                yield f"Rule “{name}” reads “{old.label}”, but still as in its old unit."
        elif [] not in map(without.get, keys) and fits(RuleSpec, {name: without}, fields):
            tables[name] = without
            yield f"Rule “{name}” no longer reads “{old.label}”."
        else:
            del tables[name]
            yield f"Dropped rule “{name}” and all its settings: it needs “{old.label}” as it was."


def _replace(
    table: Data, rule: Rule, settings: list[str], by: Mapping[str, str], names: Iterable[str]
) -> Data:
    """The table with each of `names` in these settings replaced, or else taken out."""
    table = dict(table)
    for setting in settings:
        value = getattr(rule, setting)
        if isinstance(value, tuple):
            table[setting] = [by.get(v, v) for v in value if v in by or v not in names]
        elif value not in by:
            table.pop(setting, None)
        elif by[value] != value:
            table[setting] = by[value]
    return table


def fits(
    part: type[MergeSpec | PatternSpec | RuleSpec], data: Data, fields: Mapping[str, Field]
) -> bool:
    try:
        part.model_validate(data).check_against(fields)
    except ValueError:
        return False
    return True
