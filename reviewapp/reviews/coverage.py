"""What a round's certificates are of, and whether that is still the run as it is."""

from collections.abc import Iterator

from django.db.models import Count, Max, Q

from reviewapp.reviews.frames import cases_at_opening
from reviewapp.reviews.models import Round
from reviewapp.reviews.sampling import Coverage
from reviewapp.runs.changed import (
    changed_cases,
    changes_by_rules,
    changes_in_reading,
    ruled_otherwise,
)
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.values import pin_values

WHAT_A_NEW_ROUND_ASKS = (
    "A new round draws its cases afresh, and asks about each value that no panel has answered."
)


def what_it_is_of(round_: Round) -> Iterator[str]:
    """An erased case leaves the cohort, and the certificates are then of those that remain."""
    run, coverage = round_.run, Coverage.model_validate(round_.coverage)
    cases = min(coverage.cases, cases_at_opening(round_).count())
    yield (
        f"These certificates are of the run “{run}”, {run.model_label}, in the "
        f"{cases:,} cases that it had read on {round_.opened_at:%Y-%m-%d}"
        f"{' and that have not been erased' if cases < coverage.cases else ''}."
    )
    if changes := changes_since(round_):
        yield f"They do not cover the run as it is now. {' '.join(changes)} {WHAT_A_NEW_ROUND_ASKS}"
    elif keys := ruled_otherwise_since(round_, run):
        said = " ".join(changes_by_rules(run, keys))
        yield f"{said} The certificates of those fields do not cover the run as it is now."


def ruled_otherwise_since(round_: Round, run: Run) -> set[str]:
    """Its fields to which other rules have given other values, which outdates only their own.

    `run` is its own, with the rules that it has now or had for some result.
    """
    coverage = Coverage.model_validate(round_.coverage)
    return ruled_otherwise(run, coverage.run) & coverage.cases_by_field.keys()


def changes_since(round_: Round) -> list[str]:
    """To the cases of its run, other than by an erasure. These outdate all its certificates."""
    run, coverage = round_.run, Coverage.model_validate(round_.coverage)
    then = coverage.run
    if cases_at_opening(round_).count() < coverage.cases:
        read_since = Q(pk__gt=then["last"] or 0) | Q(finished_at__gt=round_.opened_at)
        finished = run.cases.filter(status__in=RunCase.FINISHED).exclude(read_since)
        remaining = finished.aggregate(cases=Count("pk"), last=Max("pk"))
        then = then | remaining
    changes = list(changes_in_reading(run, then, pin_values(run)))
    if changed_cases(run):
        changes.append("Some of its cases' reports have changed.")
    return changes
