"""What a round will ask of its panel, going by the study's earlier rounds."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, F, Q, QuerySet, Sum

from analytics.rotation import PAIR, THIRD_ANYWAY
from reviewapp.reviews.carrying import to_carry
from reviewapp.reviews.items import values_to_judge
from reviewapp.reviews.models import Assignment, Item, Method, Outcome, Verdict
from reviewapp.reviews.sampling import Sample, Sampling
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
    by_case, by_field = Counter[int](), Counter[str]()
    if carry:
        for carried in to_carry(run, drawn, values_to_judge(run, sampling), panel=panel):
            by_case[carried.run_case] += 1
            by_field[carried.key] += 1
    values = sum(drawn.values())
    verdicts = (values - by_case.total()) * panel
    cases = sum(count > by_case[run_case] for run_case, count in drawn.items())
    if sampling.method is Method.CERTIFYING:
        left = {key: 1 - by_field[key] / len(drawn) for key in sample.coverage.cases_by_field}
        verdicts, cases = _until_decided(run.study, sampling, sample, left, panel)
    hours = _hours(run.study, cases=cases * panel, verdicts=verdicts)
    return Forecast(values, by_case.total(), verdicts, cases, hours)


def _until_decided(
    study: Study, sampling: Sampling, sample: Sample, left: dict[str, float], panel: int
) -> tuple[int, int]:
    """Verdicts, and cases for each reviewer. `left` is each field's share that is not carried."""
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
    verdicts, lengths = 0.0, []
    for key, cohort in sample.coverage.cases_by_field.items():
        judged, wrong, split = counts.get(key, (0, 0, 0))
        error_rate = (wrong + WRONG * PRIOR_VALUES) / (judged + PRIOR_VALUES)
        # A lone dissenter among three is one of the pair two times in three.
        splits = (split * 2 / 3 + SPLIT * PRIOR_VALUES) / (judged + PRIOR_VALUES)
        rule = Rule(cohort, sampling.threshold, min(len(sample.drawn), cohort))
        lengths.append(rule.expected_cases(error_rate) * left[key])
        verdicts += lengths[-1] * (PAIR + splits + (1 - splits) * THIRD_ANYWAY)
    # Of many fields, one nearly always runs to the cap.
    longest = min(len(sample.drawn), sum(lengths))
    return round(verdicts), round(longest * (PAIR + 0.5) / max(panel, PAIR + 1))


def _judged_items(study: Study) -> QuerySet[Item]:
    items = Item.objects.filter(case__round__study=study, case__round__is_practice=False)
    return items.filter(carried_from=None, agree__gte=2 - F("disagree"))


def _hours(study: Study, *, cases: int, verdicts: int) -> float | None:
    timed = Assignment.objects.filter(
        seat__round__study=study,
        seat__round__closed_at__isnull=False,
        submitted_at__isnull=False,
        seconds__gte=SHORTEST,
    )
    spent = timed.aggregate(seconds=Sum("seconds"), cases=Count("pk"))
    if not (given := Verdict.objects.filter(assignment__in=timed).count()):
        return None
    share = READING * cases / spent["cases"] + (1 - READING) * verdicts / given
    return float(spent["seconds"] * share / 3600)
