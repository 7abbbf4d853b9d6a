"""One value from a field's candidates.

A preferred kind of report outranks the others, and a stated answer an inferred one. The field's
rule chooses among those that remain. Wherever answers conflict, the value is flagged.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from extraction.fields import Field, FieldType
from extraction.parsing.lists import NONE
from extraction.resolve.pooling import doubted, joined, pooled
from extraction.resolve.stages import departs_from_field, rival_parts, settle_stage
from extraction.resolve.sums import add_up
from extraction.schema.merging import MergeRule, Policy
from extraction.values import (
    LIST_SEPARATOR,
    NO_ANSWER,
    Basis,
    Candidate,
    Choices,
    Content,
    Quantity,
    Stage,
    State,
    Value,
    load,
)
from extraction.values.stages import usual_method

_GATHERING = (MergeRule.UNION, MergeRule.SUM)


def resolve(field: Field, policy: Policy, candidates: Sequence[Candidate]) -> Value:
    """`candidates` are in the order of the text. The value keeps those that give an answer."""
    by_state: dict[State, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_state[candidate.value.state].append(candidate)
    found, unreadable = by_state[State.FOUND], by_state[State.UNREADABLE]
    if by_state[State.FAILED]:
        value = by_state[State.FAILED][0].value
    elif found:
        value = _resolve_found(field, policy, found)
        if unreadable:
            value = doubted(value, f"Another part of the case gave '{unreadable[0].value.text}'.")
    elif unreadable:
        value = unreadable[0].value
    else:
        value = _abstention([candidate.value for candidate in candidates])
    kept = [candidate for candidate in candidates if _says_something(candidate.value)]
    return replace(value, candidates=tuple(kept))


def _says_something(value: Value) -> bool:
    return bool(value.text or value.evidence)


def _abstention(values: Sequence[Value]) -> Value:
    """With all that was quoted for a clinical rule, such as a rate of smoking."""
    if quotes := [value for value in values if value.evidence]:
        wording = ". ".join(dict.fromkeys(quote.written for quote in quotes))
        return replace(pooled(quotes[0], quotes), detail=wording, written=wording)
    return values[0] if values else Value(NO_ANSWER)


def _resolve_found(field: Field, policy: Policy, found: Sequence[Candidate]) -> Value:
    found = [candidate for candidate in found if not candidate.is_weak] or found
    if len(found) == 1 and policy.rule not in _GATHERING and not policy.pool_details:
        return _choose(field, policy, found)
    ranks = [policy.rank(candidate.source) for candidate in found]
    best = min(ranks)
    preferred = [candidate for candidate, rank in zip(found, ranks, strict=True) if rank == best]
    if policy.rule is MergeRule.UNION:
        running = [one for one in preferred if one.value.text.casefold() != NONE] or preferred
        value = _union(field, [candidate.value for candidate in running])
        losers = {"what was listed was kept": _without(preferred, running)}
    elif policy.rule is MergeRule.SUM:
        value, losers = add_up(field, preferred), {}
    else:
        stated = [one for one in preferred if one.value.basis is Basis.STATED]
        running = stated if stated and policy.stated_first else preferred
        value = _choose(field, policy, running)
        losers = {
            _reason(field, policy, running): list(running),
            "a stated answer outranks an inferred one": _without(preferred, running),
        }
    if policy.pool_details:
        value = replace(value, detail=joined(candidate.value.detail for candidate in found))
    if len(found) == 1:  # which has no rival
        return value
    # Two reports seldom word free text alike, and that is no conflict.
    if field.type is not FieldType.TEXT:
        losers[_why_outranked(policy, preferred[0])] = _without(found, preferred)
    for reason, rivals in losers.items():
        if others := _conflicting(value.content, (rival.value.content for rival in rivals)):
            value = doubted(value, f"The case also gave {', '.join(others)}; {reason}.")
    return value


def _without(candidates: Sequence[Candidate], kept: Sequence[Candidate]) -> list[Candidate]:
    kept_ids = set(map(id, kept))
    return [candidate for candidate in candidates if id(candidate) not in kept_ids]


def _union(field: Field, values: Sequence[Value]) -> Value:
    if len(values) == 1:
        return values[0]
    listed = joined(value.content.stored for value in values)
    if field.type is FieldType.MULTIPLE_CHOICE:
        content: Content = Choices.of(field, listed.split(LIST_SEPARATOR))
    else:
        content = load(field, listed)
    is_inferred = any(value.basis is Basis.INFERRED for value in values)
    basis = Basis.INFERRED if is_inferred else Basis.STATED
    return pooled(Value(content, basis=basis, written=content.stored), values)


def _choose(field: Field, policy: Policy, candidates: Sequence[Candidate]) -> Value:
    if field.type is FieldType.TNM:
        return settle_stage(field, policy.rule, candidates)
    chosen = _pick(policy, candidates)
    values = [candidate.value for candidate in candidates]
    return pooled(chosen, [value for value in values if value.content.matches(chosen.content)])


def _pick(policy: Policy, candidates: Sequence[Candidate]) -> Value:
    values = [candidate.value for candidate in candidates]
    if ordered := [value for value in values if value.text in policy.order]:
        return min(ordered, key=lambda value: policy.order.index(value.text))
    match policy.rule:
        case MergeRule.HIGHEST:
            return max(values, key=_size)
        case MergeRule.LOWEST:
            return min(values, key=_size)
        case MergeRule.LAST:
            return values[-1]
        case MergeRule.VOTE:
            votes: Counter[Hashable] = Counter()
            for candidate in candidates:
                votes[candidate.value.content.identity] += candidate.weight
            return max(values, key=lambda value: votes[value.content.identity])
    return values[0]


def _size(value: Value) -> float:
    return value.content_as(Quantity).position


def _reason(field: Field, policy: Policy, candidates: Sequence[Candidate]) -> str:
    if any(departs_from_field(field, candidate.value.content) for candidate in candidates):
        return f"a part with {usual_method(field)} outranks the others, and then the rule decides"
    return f"the {'commonest' if policy.rule is MergeRule.VOTE else policy.rule} was kept"


def _why_outranked(policy: Policy, winner: Candidate) -> str:
    place = policy.preference(winner.source)
    kind = policy.prefer[place] if place < len(policy.prefer) else winner.source.kind
    return f"a {kind} report outranks the others"


def _conflicting(kept: Content, rivals: Iterable[Content]) -> list[str]:
    if isinstance(kept, Stage):
        others = [str(part) for rival in rivals for part in rival_parts(kept, rival)]
    else:
        others = [rival.stored for rival in rivals if not kept.matches(rival)]
    return list(dict.fromkeys(others))
