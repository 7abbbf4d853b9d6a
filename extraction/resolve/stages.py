"""T, N and M are often lines apart, or come from different specimens, so each is settled alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from extraction.fields import Field
from extraction.resolve.pooling import pooled
from extraction.schema.merging import MergeRule
from extraction.values import Candidate, Content, Stage, StagePart, Value
from extraction.values.stages import LETTERS, usual_method


class _Offer(NamedTuple):
    part: StagePart
    candidate: Candidate


def settle_stage(field: Field, rule: MergeRule, candidates: Sequence[Candidate]) -> Value:
    parts, behind = [], []
    for letter in LETTERS:
        offers = [
            _Offer(part, candidate)
            for candidate in candidates
            if (part := candidate.value.content_as(Stage).part(letter))
        ]
        if offers:
            agreeing = _agreeing(field, rule, offers)
            # One that leaves out the y of another does not deny it.
            parts.append(max((offer.part for offer in agreeing), key=lambda part: len(part.timing)))
            behind += [offer.candidate.value for offer in agreeing]
    stage = Stage.of(field, parts)
    whole = next((value for value in behind if value.content == stage), None)
    return pooled(whole or replace(behind[0], content=stage, written=stage.stored), behind)


def rival_parts(kept: Stage, other: Content) -> list[StagePart]:
    """Neither T4 nor TX is a rival of T4a."""
    parts = other.parts if isinstance(other, Stage) else ()
    return [
        part
        for part in parts
        if part.is_assessed and not kept.category(part.letter).startswith(part.category)
    ]


def departs_from_field(field: Field, content: Content) -> bool:
    """As a cN does in a pathological stage."""
    parts = content.parts if isinstance(content, Stage) and usual_method(field) else ()
    return any(part.method not in ("", usual_method(field)) for part in parts)


def _agreeing(field: Field, rule: MergeRule, offers: list[_Offer]) -> list[_Offer]:
    offers = [offer for offer in offers if offer.part.is_assessed] or offers
    if usual := usual_method(field):  # in a pathological stage, pN0 outranks cN1
        offers = [offer for offer in offers if offer.part.method in ("", usual)] or offers
    picked = _pick(rule, offers).category
    refined = [offer.part.category for offer in offers if offer.part.category.startswith(picked)]
    category = max(refined, key=len)  # T4a refines T4
    return [offer for offer in offers if offer.part.category == category]


def _pick(rule: MergeRule, offers: list[_Offer]) -> StagePart:
    parts = [offer.part for offer in offers]
    if rule in (MergeRule.FIRST, MergeRule.LAST):
        return parts[0 if rule is MergeRule.FIRST else -1]
    votes: Counter[str] = Counter()
    if rule is MergeRule.VOTE:
        for part, candidate in offers:
            votes[part.category] += candidate.weight
    return max(parts, key=lambda part: (votes[part.category], part.height))
