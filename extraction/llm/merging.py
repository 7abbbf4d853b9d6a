"""One value from the answers given for the parts of a case, or for its separate reports.

A preferred kind of report outranks the others, and a stated answer an inferred one. The field's
rule chooses among those that remain. Wherever answers conflict, the value is flagged.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from extraction.fields import Field, FieldType
from extraction.llm.readings import Reading, flagged, joined, pooled
from extraction.llm.spec import MergeRule, MergeSpec, Merging
from extraction.llm.sums import add_up
from extraction.parsing import parse_value
from extraction.parsing.lists import NONE
from extraction.parsing.tnm import category_order, tnm_parts
from extraction.values import Basis, State, Value


def merge(field: Field, spec: MergeSpec, readings: Sequence[Reading]) -> Value:
    """`readings` are in the order of the text. There is at least one."""
    values = [reading.value for reading in readings]
    if failed := [value for value in values if value.state is State.FAILED]:
        return failed[0]
    found = [reading for reading in readings if reading.value.found]
    unreadable = [value for value in values if value.state is State.UNREADABLE]
    if not found:
        return (unreadable or values)[0]
    merged = _merge_found(field, spec.rule(field), spec.of(field), found)
    if unreadable:
        return flagged(merged, f"Another part of the case gave '{unreadable[0].text}'.")
    return merged


def _merge_found(field: Field, rule: MergeRule, how: Merging, found: Sequence[Reading]) -> Value:
    best = min(_rank(how, reading) for reading in found)
    preferred = [reading for reading in found if _rank(how, reading) == best]
    values = [reading.value for reading in preferred]
    # The answers that lost, by the reason why.
    losers: dict[str, Sequence[Value]] = {}
    if rule is MergeRule.UNION:
        listed = [value for value in values if value.text.casefold() != NONE] or values
        merged = _union(field, listed)
        losers["what was listed was kept"] = [value for value in values if value not in listed]
    elif rule is MergeRule.SUM:
        merged = add_up(field, preferred)
    else:
        stated = [value for value in values if value.basis is Basis.STATED] or values
        merged = _choose(field, rule, how, stated)
        losers[f"the {rule} was kept"] = stated
        losers["a stated answer outranks an inferred one"] = [v for v in values if v not in stated]
    # Two reports seldom word free text alike, and that is no conflict.
    if len(preferred) < len(found) and field.type is not FieldType.TEXT:
        outranked = [reading.value for reading in found if _rank(how, reading) != best]
        losers[f"a {how.prefer[best]} report outranks the others"] = outranked
    if how.pool_details:
        merged = replace(merged, detail=joined(reading.value.detail for reading in found))
    for reason, rivals in losers.items():
        if others := _conflicting(field, merged, rivals):
            merged = flagged(merged, f"The case also gave {', '.join(others)}; {reason}.")
    return merged


def _rank(how: Merging, reading: Reading) -> int:
    """'pathology' is also the rank of a kind named 'Surgical pathology'."""
    kinds = " ".join(reading.kinds).casefold()
    ranks = (rank for rank, kind in enumerate(how.prefer) if kind.casefold() in kinds)
    return next(ranks, len(how.prefer))


def _union(field: Field, values: Sequence[Value]) -> Value:
    if len(values) == 1:
        return values[0]
    union = parse_value(field, joined(value.text for value in values))
    inferred = any(value.basis is Basis.INFERRED for value in values)
    return pooled(replace(union, basis=Basis.INFERRED) if inferred else union, values)


def _choose(field: Field, rule: MergeRule, how: Merging, values: Sequence[Value]) -> Value:
    if rule is MergeRule.HIGHEST and field.type is FieldType.TNM:
        return _highest_stage(values)
    if rule is MergeRule.HIGHEST:
        chosen = max(values, key=lambda value: float(value.text))
    elif rule is MergeRule.WORST:
        chosen = min(values, key=lambda value: how.order.index(value.text))
    else:
        chosen = values[0]
    return pooled(chosen, [value for value in values if value.text == chosen.text])


def _highest_stage(values: Sequence[Value]) -> Value:
    """The highest T, N and M, which may each come from a different specimen."""
    stages = [tnm_parts(value.text) for value in values]
    best = {
        part: max(given, key=category_order)
        for part in "TNM"
        if (given := [stage[part] for stage in stages if part in stage])
    }
    used = [value for value in values if tnm_parts(value.text).items() & best.items()]
    prefix = max((tnm_parts(value.text).get("prefix", "") for value in used), key=len)
    text = prefix + "".join(part + category for part, category in best.items())
    whole = next((value for value in used if value.text == text), None)
    return pooled(whole or replace(used[0], text=text, written=text), used)


def _conflicting(field: Field, merged: Value, values: Iterable[Value]) -> list[str]:
    if field.type is FieldType.TNM:
        stage = tnm_parts(merged.text).items()
        values = [value for value in values if not tnm_parts(value.text).items() <= stage]
    return list(dict.fromkeys(value.text for value in values if value.text != merged.text))
