"""What differs between two schemas, for a person to read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from extraction.editing.dependents import rules_reading
from extraction.fields import Field
from extraction.schema import Schema
from extraction.schema.cohort import CohortSpec
from extraction.schema.lineage import same_fields, same_options
from extraction.schema.needs import Rule
from extraction.schema.rule_lineage import carried_rules
from extraction.schema.rules import rule_label

# For the settings of a field whose names in the file say too little.
_PLAINLY = {
    "key": "key, its name in tables",
    "short": "short key, for a model's replies",
    "mcode": "profile in a FHIR export",
}


@dataclass(frozen=True)
class Change:
    subject: str
    what: str
    before: str = ""
    after: str = ""


def changes(old: Schema, new: Schema) -> list[Change]:
    whole = {"name", "title", "guidance", "silence", "sampling"}
    found = [*_compare("Schema", old.model_dump(include=whole), new.model_dump(include=whole))]
    earlier = {after.key: before for before, after in same_fields(old, new)}
    for field in new.fields:
        if field.key in earlier:
            found += _field_changes(old, earlier[field.key], new, field)
        else:
            found.append(Change(field.label, "Added", after=field.definition))
    keys = {field.key: key for key, field in earlier.items()}
    kept = list(keys)
    found += [
        Change(field.label, "Removed", before=field.definition)
        for field in old.fields
        if field.key not in kept
    ]
    if kept != [key for key in old.by_key if key in kept]:
        found.append(Change("Schema", "The order of the fields changed"))
    shared = [schema.patterns.model_dump(exclude={"fields"}) for schema in (old, new)]
    if shared[0] != shared[1]:
        found.append(Change("Schema", "The shared patterns changed"))
    for key, variant in (old.variants | new.variants).items():
        subject, before, after = (
            f"Variant “{variant.label}”",
            old.variants.get(key),
            new.variants.get(key),
        )
        if before and after:
            definitions = {keys.get(key, key): own for key, own in before.definitions.items()}
            carried = before.model_dump() | {"definitions": definitions}
            found += _compare(subject, carried, after.model_dump())
        else:
            found.append(Change(subject, "Added" if after else "Removed"))
    return [*found, *rule_changes(old, new), *_cohort_changes(old.cohort, new.cohort, keys)]


def fields_read_otherwise(old: Schema, new: Schema, *, by_patterns: bool) -> list[str]:
    """The keys of those in `new` that could get other values, from `patterns` or from a model."""

    def shared(schema: Schema) -> object:
        if by_patterns:
            return schema.patterns.model_dump(exclude={"fields"})
        return schema.title, schema.guidance, schema.silence

    def own(schema: Schema, field: Field) -> object:
        rules = [getattr(schema.rules, name) for name in rules_reading(schema, field.key)]
        settings = field.model_dump(exclude={"group"})
        return settings, schema.merging.of(field), schema.patterns.fields.get(field.key), rules

    pairs = same_fields(old, new) if shared(old) == shared(new) else ()
    same = {after.key for before, after in pairs if own(old, before) == own(new, after)}
    return [key for key in new.by_key if key not in same]


def rule_changes(old: Schema, new: Schema) -> list[Change]:
    """A new name for a field or an option is none."""
    found: list[Change] = []
    earlier = carried_rules(old, new)
    labels = {field.key: field.label for field in (*old.fields, *new.fields)}
    for name, rule in carried_rules(new, new):
        subject, before = f"Rule “{rule_label(name)}”", getattr(earlier, name)
        if before and rule:
            found += _compare(subject, _rule_settings(before, labels), _rule_settings(rule, labels))
        elif before or rule:
            found.append(Change(subject, "Added" if rule else "Removed"))
    return found


def _rule_settings(rule: Rule, labels: Mapping[str, str]) -> dict[str, Any]:
    """A setting that names a field says so, and gives the field's label with its key."""
    settings = rule.model_dump()
    for name in {name for key in rule.reads() for name in rule.settings_naming(key, [key])}:
        value = settings.pop(name)
        keys = (value,) if isinstance(value, str) else value
        named = ", ".join(f"{labels[key]} ({key})" for key in keys)
        settings[f"field that it takes for “{name}”"] = named
    return dict(sorted(settings.items()))


def _cohort_changes(old: CohortSpec, new: CohortSpec, keys: Mapping[str, str]) -> Iterator[Change]:
    """`keys` has each field's new key, by its old one."""
    models = [cohort.model_dump(exclude={"variables"}) for cohort in (old, new)]
    yield from _compare("Default survival models", models[0], models[1])
    for key, variable in (old.variables | new.variables).items():
        subject = f"Variable “{variable.label}”"
        before, after = old.variables.get(key), new.variables.get(key)
        if before and after:
            settings = [variable.model_dump(exclude={"levels"}) for variable in (before, after)]
            settings[0]["field"] = keys.get(before.field, before.field)
            yield from _compare(subject, settings[0], settings[1])
            if before.levels != after.levels:
                labels = [
                    tuple(level.label for level in variable.levels) for variable in (before, after)
                ]
                yield Change(subject, "Levels changed", *map(_show, labels))
        else:
            yield Change(subject, "Added" if after else "Removed")


def _field_changes(old: Schema, before: Field, new: Schema, after: Field) -> Iterator[Change]:
    kept = same_options(before, after)
    renamed = {was.value: now.value for was, now in kept}
    yield from _compare(after.label, _settings(old, before, renamed), _settings(new, after, {}))
    for options in kept:
        if options[0].value != options[1].value:
            yield Change(after.label, "Option renamed", options[0].value, options[1].value)
        was, now = (option.model_dump(exclude={"id", "value"}) for option in options)
        yield from _compare(after.label, was, now, options[1].value)
    was_read, is_read = old.patterns.fields.get(before.key), new.patterns.fields.get(after.key)
    if was_read != is_read:
        how = "changed" if was_read and is_read else "added" if is_read else "removed"
        yield Change(after.label, f"Patterns {how}")


def _settings(schema: Schema, field: Field, renamed: Mapping[str, str]) -> dict[str, Any]:
    """With options under their new names, so that a rename is not told as a removal too."""
    options = tuple(renamed.get(value, value) for value in field.option_values)
    merging = schema.merging.of(field).model_dump()
    merging["order"] = tuple(renamed.get(value, value) for value in merging["order"])
    settings = field.model_dump(exclude={"id"}) | {"options": options, "merging": merging}
    return {_PLAINLY.get(name, name): value for name, value in settings.items()}


def _compare(subject: str, old: Any, new: Any, *path: str) -> Iterator[Change]:
    if old == new:
        return
    what = ", ".join(path).replace("_", " ")
    what = what[:1].upper() + what[1:]
    if isinstance(old, dict) or isinstance(new, dict):
        old, new = old or {}, new or {}
        for key in old | new:
            yield from _compare(subject, old.get(key), new.get(key), *path, key)
    elif isinstance(old, tuple) and isinstance(new, tuple) and set(old) != set(new):
        if added := _without(new, old):
            yield Change(subject, f"{what}: added", after=_show(added))
        if removed := _without(old, new):
            yield Change(subject, f"{what}: removed", before=_show(removed))
    else:
        yield Change(subject, what, _show(old), _show(new))


def _without(items: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    unwanted = set(others)
    return tuple(item for item in items if item not in unwanted)


def _show(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return str(value).removesuffix(".0")
        case tuple():
            return ", ".join(map(_show, value))
    return str(value)
