"""What a round's figures do not stand for, in words that go wherever the figures go."""

from collections.abc import Iterator

from reviewapp.reviews.models import Method, Round
from reviewapp.reviews.planting import catches_of
from reviewapp.reviews.sampling import Coverage, Sampling

_OF_METHOD = {
    None: (
        "These verdicts were imported. How their cases were drawn is not on record, so they are "
        "not weighted, and the figures describe only these cases."
    ),
    Method.CHOSEN: (
        "These cases were chosen, not drawn. They are not weighted, and stand for no cohort."
    ),
    Method.FLAGGED: (
        "These values were picked because they were flagged, so they give no estimate of accuracy."
    ),
}


def limits_of(round_: Round) -> Iterator[str]:
    if round_.method in _OF_METHOD:
        yield _OF_METHOD[round_.method]
        return
    coverage = Coverage.model_validate(round_.coverage)
    if earlier := round_.study.rounds.filter(pk=Sampling.of(round_).repeats or 0).first():
        yield (
            f"These are the cases of “{earlier}” again. If the run was improved by studying their "
            "mistakes, the figures flatter it."
        )
    if round_.certifies and (tries := _earlier_tries(round_)):
        yield (
            f"Earlier rounds that tried to certify this run: {tries}. Each try adds its own 5% "
            "chance of a false certificate."
        )
    if coverage.cut_off:
        yield (
            f"The cut-offs excluded {coverage.cut_off:,} of {coverage.cases:,} cases "
            f"({coverage.cut_off_share:.0%}), those with the most Not inferred. The figures say "
            "nothing of them."
        )
    if coverage.left_out:
        counts = ", ".join(f"{count:,} {why}" for why, count in coverage.left_out.items())
        yield f"The figures say nothing of the run's cases that could not be drawn: {counts}."


def doubts_of(round_: Round) -> Iterator[str]:
    """Of a panel in which no seat was marked, though it has not shown that it catches errors."""
    panel = catches_of(round_)
    if any(one.seat.is_inattentive for one in panel):
        return
    planted, caught = sum(one.planted for one in panel), sum(one.caught for one in panel)
    if round_.certifies and not planted:
        yield "No planted value was judged, so nothing shows that this panel would notice an error."
    if 2 * caught < planted:
        yield (
            f"The panel caught only {caught:,} of {planted:,} planted wrong values. So few "
            "could be chance, but if it misses real errors too, this accuracy is too high."
        )


def _earlier_tries(round_: Round) -> int:
    rounds = round_.run.rounds.filter(sampling__method=Method.CERTIFYING.value)
    return rounds.filter(pk__lt=round_.pk).count()
