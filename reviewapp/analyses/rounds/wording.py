"""A round's figures in plain words."""

import math
from collections.abc import Iterator, Sequence

from django.db.models import Count

from analytics.disagreement import Pattern
from analytics.rotation import THIRD_ANYWAY
from reviewapp.reviews.certificates import Certificate
from reviewapp.reviews.judgements import counted_items
from reviewapp.reviews.models import Method, Outcome, Round
from reviewapp.reviews.planting import catches_of
from reviewapp.reviews.sampling import Sampling

GOOD_ACCURACY = 0.9
POOR_AGREEMENT = 0.6

PATTERNS = {
    Pattern.ALL_AGREED: "All agreed",
    Pattern.VERDICTS_MISSING: "No Disagree, but a verdict missing",
    Pattern.MINORITY_DISAGREED: "A minority disagreed",
    Pattern.NO_MAJORITY: "No majority",
    Pattern.MOST_DISAGREED: "Most disagreed",
    Pattern.ALL_DISAGREED: "All disagreed",
}

_INTERVALS = (
    "A field's interval is Wilson's at the effective sample size, and one over several fields "
    "allows for a wholly misread case that the sample missed"
)


def cause_in_words(cause: str) -> str:
    return cause.replace("_", " ").capitalize()


def what_it_allows(low: float, high: float, ac1: float) -> str:
    """From the interval of a field's accuracy, and the panel's agreement on it."""
    if math.isnan(low):
        return "No value has a majority, so nothing can be said."
    # Rounded outwards, so that the words never claim more than the interval.
    least, most = math.floor(low * 100), math.ceil(high * 100)
    if low >= GOOD_ACCURACY:
        sentence = f"Very likely right in at least {least}% of cases."
    elif high < GOOD_ACCURACY:
        sentence = f"Very likely wrong in at least {100 - most}% of cases; check it before use."
    else:
        sentence = f"Right in {least} to {most}% of cases; more cases would tell if it reaches 90%."
    if ac1 < POOR_AGREEMENT:
        sentence += " The reviewers disagree with each other, so settle its definition first."
    return sentence


def what_was_carried(round_: Round) -> Iterator[str]:
    values = counted_items(round_)
    carried = values.exclude(carried_from=None)
    by_round = carried.values_list("carried_from__case__round__name").annotate(Count("pk"))
    if counts := dict(by_round.order_by("carried_from__case__round__name")):
        sources = ", ".join(f"{count:,} from “{name}”" for name, count in counts.items())
        scored = carried.filter(outcome=Outcome.SCORED).count()
        changed = f" {scored:,} of those had changed, and were scored by the earlier answer."
        counting = (
            "They do not count in agreement."
            if round_.certifies
            else "They count in accuracy, and not in agreement."
        )
        yield (
            f"Of {values.count():,} values, {sum(counts.values()):,} were carried over and not "
            f"asked again: {sources}.{changed * bool(scored)} {counting}"
        )


def what_certificates_rest_on(round_: Round, certificates: Sequence[Certificate]) -> Iterator[str]:
    """Reviewers can be ahead of a field's test, and verdicts are carried to any place in order."""
    used = [value for certificate in certificates for value in certificate.values]
    if (values := counted_items(round_).count()) > len(used):
        carried = sum(value.is_carried for value in used)
        of_which = f", {carried:,} of them carried over" if carried else ""
        yield (
            f"The certificates rest on {len(used):,} of the round's {values:,} values{of_which}. "
            "The rest lie later in the random order than where their field's test stopped, so "
            "they count in no certificate."
        )


def methods_of(round_: Round, *, as_published: bool = False) -> Iterator[str]:
    values, cases = counted_items(round_), round_.cases.count()
    drawn = "The verdicts were collected elsewhere and imported"
    if round_.method and round_.sampling:
        drawn = f"Sample: {round_.method.label.lower()}, seed {round_.sampling['seed']}"
    if round_.method is Method.CHOSEN:
        drawn = "The cases were chosen, not drawn"
    elif round_.coverage:
        drawn += f", from {round_.coverage['cases']:,} cases"
    yield (
        f"A panel of {round_.panel.count()} marked {values.count():,} values of {cases:,} cases "
        f"from the run “{round_.run}” as Agree or Disagree. {drawn}."
    )
    if round_.sampling:
        yield (
            "Each reviewer saw the reports, the value and the field's definition, and was blind to "
            "the other verdicts and to the model's name. They gave their own answer first on "
            f"{values.filter(answer_first=True).count():,} values."
        )
    yield from what_was_carried(round_)
    if round_.planted_share:
        planted = sum(catches.planted for catches in catches_of(round_))
        yield (
            f"The panel was told to expect planted errors, and judged {planted:,}. Each was "
            "revealed once judged, and replaced by the real value."
        )
    if round_.certifies:
        yield (
            "Cases came in random order. Two reviewers judged each value, and a third their splits "
            f"and a random {THIRD_ANYWAY:.0%} of the rest. Each field was tested against an "
            f"accuracy of {Sampling.of(round_).threshold:g} after every case of the unbroken run "
            "of fully judged ones, by a mixture likelihood ratio for sampling without replacement "
            "at a one-sided 5% (Waudby-Smith and Ramdas, 2020). Intervals invert that test. A "
            "settled answer overruled the majority. Agreement is Gwet's AC1 between the first two."
        )
        return
    rates = f"Rates were not weighted. {_INTERVALS}"
    if round_.method in (Method.STRATIFIED, Method.SIMPLE) and not as_published:
        rates = (
            "Rates were weighted by the inverse of each case's probability of being drawn. "
            f"{_INTERVALS}"
        )
    elif round_.method is Method.FLAGGED:
        rates = "Only flagged values were reviewed, so accuracy was not estimated"
    blank = "counted as Disagree" if as_published else "was missing"
    pooled = "treats values as independent" if as_published else "resamples cases"
    settled = (
        ""
        if as_published
        else "A settled answer overruled that, and an open tie counted as wrong. "
    )
    yield (
        "A value counted as right or wrong when more than half of the panel said so; a blank "
        f"verdict {blank}. {settled}{rates}. Agreement is Gwet's AC1; its interval over all "
        f"fields {pooled}."
    )
