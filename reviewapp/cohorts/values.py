"""The best value that there is for each case and field, and where it came from."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from enum import StrEnum
from typing import NamedTuple

from extraction.fields import FieldType
from extraction.parsing.tnm import tnm_parts
from extraction.values import NOT_INFERRED, State
from reviewapp.cohorts.sources import Sources
from reviewapp.references.answers import right_answers
from reviewapp.references.models import Answer, Reference
from reviewapp.reviews.models import Item
from reviewapp.runs.answers import shared_answers
from reviewapp.runs.bounds import bound_of
from reviewapp.studies.models import SchemaVersion


class Origin(StrEnum):
    REVIEWED = "reviewed"
    REGISTRY = "registry"
    CORRECTED = "corrected"
    RAW = "raw"


class Held(NamedTuple):
    state: str
    answer: str
    origin: Origin
    bound: str = ""  # of a number that was given only as ">40"

    @property
    def is_from_reference(self) -> bool:
        return self.origin in (Origin.REVIEWED, Origin.REGISTRY)


Layer = dict[str, dict[int, Held]]  # by field key, and then by the case's primary key


class Layers(NamedTuple):
    raw: Layer
    corrected: Layer
    best: Layer


def load_values(
    sources: Sources, cases: Collection[int] | None = None, fields: Collection[str] | None = None
) -> Layers:
    """Of all cases and fields, unless some are named."""

    def wanted(version: SchemaVersion) -> list[str]:
        return [key for key in sources.alike_fields(version) if fields is None or key in fields]

    raw: Layer = defaultdict(dict)
    corrections: Layer = defaultdict(dict)
    if run := sources.run:
        extracted, changed = shared_answers(run, wanted(run.schema_version), cases)
        for key, state, answer, bound, sharing in extracted:
            raw[key].update(dict.fromkeys(sharing, Held(state, answer, Origin.RAW, bound)))
        for key, state, answer, bound, sharing in changed:
            held = Held(state, answer, Origin.CORRECTED, bound)
            for case in sharing:
                if case in raw[key] and raw[key][case][:2] != held[:2]:
                    corrections[key][case] = held
    best = corrected = _overlaid(raw, corrections)
    for reference in sources.references:
        given: Layer = defaultdict(dict)
        for key, case, held in _answers(reference, wanted(reference.schema_version), cases):
            is_stage = sources.schema.by_key[key].type is FieldType.TNM
            if is_stage and reference.is_partial and (earlier := best[key].get(case)):
                held = held._replace(answer=_completed(held.answer, earlier))
            given[key][case] = held
        best = _overlaid(best, given)
    return Layers(raw, corrected, best)


def _overlaid(under: Layer, over: Layer) -> Layer:
    """The two share the fields that do not change, which saves copying them."""
    return defaultdict(dict, under | {key: under[key] | each for key, each in over.items()})


def _answers(
    reference: Reference, fields: Collection[str], cases: Collection[int] | None
) -> Iterator[tuple[str, int, Held]]:
    origin = Origin.REGISTRY if reference.is_partial else Origin.REVIEWED
    answers = right_answers(reference).filter(field__in=fields)
    answers = answers if cases is None else answers.filter(case__in=cases)
    bounds = _reviewed_bounds(reference)
    for case, key, answer, status in answers.values_list("case", "field", "value", "status"):
        state = State.NOT_INFERRED if answer == NOT_INFERRED else State.FOUND
        bound = bounds.get((case, key), "") if status == Answer.Status.ACCEPTED else ""
        yield key, case, Held(state, answer, origin, bound)


def _reviewed_bounds(reference: Reference) -> dict[tuple[int, str], str]:
    """A reference holds only the number, so the bound is that of the value that its panel saw."""
    if reference.round_id is None:
        return {}
    numbers = {each.key: each for each in reference.fields if each.type is FieldType.NUMBER}
    items = Item.objects.filter(case__round=reference.round_id, value__field__in=numbers)
    return {
        (item.case.run_case.case_id, item.value.field): bound_of(
            numbers[item.value.field], item.shown.text, item.shown.detail
        )
        for item in items.select_related("value", "correction", "case__run_case")
    }


def _completed(stage: str, earlier: Held) -> str:
    """A registry that gives only N does not take away the T that was extracted."""
    given = tnm_parts(stage)
    if not given or earlier.state != State.FOUND:
        return stage
    parts = tnm_parts(earlier.answer) | given
    return given.get("prefix", "") + "".join(each + parts[each] for each in "TNM" if each in parts)
