"""Whether two schemas have the same rules, whatever they call their fields and options."""

from collections import defaultdict
from functools import lru_cache

from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from extraction.schema.needs import Rule
from extraction.schema.rules import RuleSpec

# The settings of a field that no rule goes by.
_UNREAD = {"key", "id", "short", "label", "group", "prompt", "definition", "mcode"}


def have_same_rules(old: Schema, new: Schema) -> bool:
    return old is new or not _rules_that_differ(old, new)


@lru_cache(maxsize=64)
def carried_rules(source: Schema, target: Schema) -> RuleSpec:
    """Those of `source`, under the names that `target` gives the fields and their options."""
    carried = {name: _carried(rule, source, target) for name, rule in source.rules if rule}
    return source.rules.model_copy(update=carried)


def keys_within_reach(old: Schema, new: Schema, *, every_rule: bool = False) -> set[str]:
    """The fields, as `old` calls them, to which the rules of `new` could give other values.

    With `every_rule`, none is taken to work as it did, even if its settings are the same.
    """
    before, after = old.rules, carried_rules(new, old)
    differing, forward = _rules_that_differ(old, new), counterparts(old, new)
    reached: set[str] = set()
    unchanged: list[Rule] = []
    for name, rule in before:
        if every_rule or name in differing:
            both = rule, getattr(after, name)
            reached |= {key for one in both if one for key in one.corrects()}
        elif rule:
            unchanged.append(rule)
    altered = {
        key
        for key, field in old.by_key.items()
        if key not in forward
        or field.model_dump(exclude=_UNREAD) != forward[key].field.model_dump(exclude=_UNREAD)
    }
    for _ in unchanged:  # one rule may read what another has corrected
        for rule in unchanged:
            if rule.reads() & (reached | altered):
                reached |= rule.corrects()
    return reached & old.by_key.keys()


def _rules_that_differ(old: Schema, new: Schema) -> set[str]:
    """Both ways round, since a field that one schema lacks keeps a key that may be another's."""
    pairs = [(carried_rules(a, b), carried_rules(b, b)) for a, b in ((old, new), (new, old))]
    return {name for ours, theirs in pairs for name, rule in ours if rule != getattr(theirs, name)}


def _carried(rule: Rule, source: Schema, target: Schema) -> Rule:
    renamed = counterparts(source, target)
    names: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by setting
    for key, _, options in rule.needs():
        if key is None or key not in renamed:
            continue
        field, counterpart = source.by_key[key], renamed[key]
        for setting in rule.settings_naming(key, [key]):
            names[setting][key] = counterpart.field.key
        for setting in rule.settings_naming(key, options):
            for name in options:
                names[setting][name] = counterpart.options.get(
                    field.option_called(name) or "", name
                )
    return rule.model_copy(
        update={setting: _renamed(getattr(rule, setting), by) for setting, by in names.items()}
    )


def _renamed(value: str | tuple[str, ...], by: dict[str, str]) -> str | tuple[str, ...]:
    if isinstance(value, str):
        return by.get(value, value)
    return tuple(by.get(name, name) for name in value)
