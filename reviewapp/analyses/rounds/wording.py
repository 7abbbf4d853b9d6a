"""A round's figures in plain words."""

import math
from collections.abc import Iterator

from analytics.disagreement import Pattern
from reviewapp.reviews.models import Item, Method, Round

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


def methods_of(round_: Round, *, as_published: bool = False) -> Iterator[str]:
    values, cases = Item.objects.filter(case__round=round_), round_.cases.count()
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
    yield (
        "A value counted as right or wrong when more than half of the panel said so; a blank "
        f"verdict {blank}. {rates}. Agreement is Gwet's AC1; its interval over all fields {pooled}."
    )
