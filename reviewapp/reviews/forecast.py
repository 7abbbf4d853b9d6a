"""What a round will ask of its panel, going by the study's earlier rounds."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Count, F, Q, QuerySet, Sum

from analytics.rotation import PAIR, THIRD_ANYWAY
from reviewapp.reviews.carrying import to_carry
from reviewapp.reviews.items import values_to_judge
from reviewapp.reviews.models import Assignment, Item, Method, Outcome, Seat, Verdict
from reviewapp.reviews.sampling import Sample, Sampling, in_order_of_review
from reviewapp.runs.models import Run
from reviewapp.studies.models import Study

# The published review's rates. They count for as much as this many of the study's own values.
WRONG, SPLIT, PRIOR_VALUES = 0.02, 0.07, 30
# A case's time is taken to be half for reading its reports, and half for its verdicts.
READING = 0.5
SHORTEST = 5  # seconds. A quicker case was not read, or had a simulated reviewer.


@dataclass(frozen=True)
class Forecast:
    values: int  # in the cases that are drawn
    carried: int
    verdicts: int  # of the whole panel, without planted values
    cases_each: int
    hours: float | None  # of the whole panel; None until a closed round has timings


def forecast(run: Run, sampling: Sampling, sample: Sample, *, panel: int, carry: bool) -> Forecast:
    drawn = dict(
        zip(*(sample.drawn[name].tolist() for name in ("run_case", "values")), strict=True)
    )
    found = to_carry(run, drawn, values_to_judge(run, sampling), panel=panel) if carry else ()
    carried = {(one.run_case, one.key) for one in found}
    values = sum(drawn.values())
    if sampling.method is Method.CERTIFYING:
        verdicts, opened = _until_decided(run.study, sampling, sample, carried)
        cases = round(opened / max(panel, PAIR + 1))
    else:
        by_case = Counter(run_case for run_case, _ in carried)
        verdicts = (values - len(carried)) * panel
        cases = sum(count > by_case[run_case] for run_case, count in drawn.items())
    hours = _hours(run.study, cases=cases * panel, verdicts=verdicts)
    return Forecast(values, len(carried), verdicts, cases, hours)


def _until_decided(
    study: Study, sampling: Sampling, sample: Sample, carried: Collection[tuple[int, str]]
) -> tuple[int, float]:
    """The whole panel's verdicts, and how often one of them opens a case."""
    from analytics.certification import Rule  # NumPy is slow to import

    earlier = _judged_items(study).values_list("value__field")
    counts = {
        key: rest
        for key, *rest in earlier.annotate(
            judged=Count("pk"),
            wrong=Count("pk", filter=Q(outcome=Outcome.REJECTED)),
            split=Count("pk", filter=Q(agree__gt=0, disagree__gt=0)),
        )
    }
    cases = in_order_of_review(sample.drawn["run_case"].tolist(), sampling.seed)
    # By case, the chances that no field needs a pair, and that none needs a third.
    verdicts, no_pair, no_third = 0.0, dict.fromkeys(cases, 1.0), dict.fromkeys(cases, 1.0)
    for key, cohort in sample.coverage.cases_by_field.items():
        judged, wrong, split = counts.get(key, (0, 0, 0))
        error_rate = (wrong + WRONG * PRIOR_VALUES) / (judged + PRIOR_VALUES)
        # A lone dissenter among three is one of the pair two times in three.
        splits = (split * 2 / 3 + SPLIT * PRIOR_VALUES) / (judged + PRIOR_VALUES)
        third = splits + (1 - splits) * THIRD_ANYWAY
        rule = Rule(cohort, sampling.threshold, min(len(cases), cohort))
        for case, chance in zip(cases, rule.chances_of_review(error_rate), strict=False):
            if (case, key) not in carried:
                verdicts += chance * (PAIR + third)
                no_pair[case] *= 1 - chance
                no_third[case] *= 1 - chance * third
    return round(verdicts), sum(PAIR * (1 - no_pair[case]) + 1 - no_third[case] for case in cases)


def _judged_items(study: Study) -> QuerySet[Item]:
    items = Item.objects.filter(case__round__study=study, case__round__is_practice=False)
    return items.filter(carried_from=None, agree__gte=2 - F("disagree"))


def _hours(study: Study, *, cases: int, verdicts: int) -> float | None:
    # Of someone who mostly does not read, the odd slow case is a pause and no pace.
    readers = (
        Seat.objects.filter(
            round__study=study,
            round__closed_at__isnull=False,
            assignments__submitted_at__isnull=False,
        )
        .alias(
            read=Count("assignments", filter=Q(assignments__seconds__gte=SHORTEST)),
            submitted=Count("assignments"),
        )
        .filter(submitted__lte=2 * F("read"))
    )
    timed = Assignment.objects.filter(
        seat__in=list(readers), submitted_at__isnull=False, seconds__gte=SHORTEST
    )
    spent = timed.aggregate(seconds=Sum("seconds"), cases=Count("pk"))
    if not (given := Verdict.objects.filter(assignment__in=timed).count()):
        return None
    share = READING * cases / spent["cases"] + (1 - READING) * verdicts / given
    return float(spent["seconds"] * share / 3600)
