"""References whose cases were drawn at random, so that they can stand for the other cases."""

from dataclasses import dataclass

from reviewapp.references.answers import latest_references
from reviewapp.references.models import Reference
from reviewapp.reviews.frames import cases_at_opening
from reviewapp.reviews.models import Method, Round
from reviewapp.studies.models import Study


@dataclass(frozen=True)
class RandomSample:
    reference: Reference
    weights: dict[int, float]  # by case: one over its chance of being drawn
    population: set[int]  # the cases that could have been drawn


def is_random_sample(reference: Reference) -> bool:
    """Of a size that was fixed beforehand, and with no cut-off to keep a case from being drawn."""
    if (round_ := reference.round) is None:
        return reference.drawn_up_to is not None
    return _was_drawn(round_) and not (round_.coverage or {}).get("cut_off")


def declared_samples(study: Study) -> tuple[int, ...]:
    """The imported ones. They need no adopting, since they change no value of the dataset."""
    declared = latest_references(study).filter(withdrawn_at=None).exclude(drawn_up_to=None)
    return tuple(declared.values_list("pk", flat=True))


def case_weights(reference: Reference) -> dict[int, float]:
    """Empty unless its round drew its cases at random."""
    if reference.round is None or not _was_drawn(reference.round):
        return {}
    drawn = reference.round.cases.values_list("run_case__case", "probability")
    return {case: 1 / probability for case, probability in drawn}


def sample_of(reference: Reference) -> RandomSample:
    """Of one that `is_random_sample`."""
    if round_ := reference.round:
        drawable = cases_at_opening(round_).values_list("pk", flat=True)
        weights = case_weights(reference)
        return RandomSample(reference, weights, {*drawable, *weights})
    cases = reference.study.cases.filter(pk__lte=reference.drawn_up_to)
    population = set(cases.values_list("pk", flat=True))
    drawn = reference.cases.values_list("pk", flat=True)
    return RandomSample(reference, dict.fromkeys(drawn, len(population) / len(drawn)), population)


def _was_drawn(round_: Round) -> bool:
    return round_.estimates_accuracy and round_.method in (Method.STRATIFIED, Method.SIMPLE)
