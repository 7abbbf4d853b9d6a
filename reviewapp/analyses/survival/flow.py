"""Who was left out of a model, and why."""

from collections import Counter
from collections.abc import Iterator

from reviewapp.analyses.cohort_inputs import Inputs
from reviewapp.cohorts.events import event_fields
from reviewapp.cohorts.landmark import LandmarkCohort


def flow(inputs: Inputs, endpoint: str, *, imputes: bool = False) -> Iterator[dict[str, object]]:
    """Each case is counted at the first step that it fails."""
    yield from flow_to_times(inputs, endpoint)
    left = list(inputs.cohort.times(endpoint).index)
    for column in inputs.columns:
        values = column.predictor(left)
        lost = {case: column.cell(case) for case in values.index[values.isna()]}
        if imputes:
            lost = {case: cell for case, cell in lost.items() if cell in column.outside_models}
        left = [case for case in left if case not in lost]
        if reasons := Counter(lost.values()):
            detail = "; ".join(f"{why}: {count:,}" for why, count in reasons.most_common())
            yield _step(endpoint, f"No usable {column.label}", reasons.total(), len(left), detail)


def flow_to_times(inputs: Inputs, endpoint: str) -> Iterator[dict[str, object]]:
    """The steps that come before any variable. With no endpoint, only the filter."""
    cohort = inputs.cohort
    yield _step(endpoint, "All cases", 0, cohort.size)
    remaining = len(cohort.cases)
    if cohort.sources.filter:
        yield _step(endpoint, "Outside the filter", cohort.size - remaining, remaining)
    if not endpoint:
        return
    given = [
        cohort.outcomes[case].endpoints.get(endpoint) if case in cohort.outcomes else None
        for case in cohort.cases
    ]
    set_aside = Counter(time for time in given if isinstance(time, str))
    if endpoint not in event_fields(cohort.schema):
        set_aside = Counter({"Outcome set aside on import": set_aside.total()})
    reasons = {
        "No outcome": given.count(None),
        **set_aside,
        **(cohort.left_out(endpoint) if isinstance(cohort, LandmarkCohort) else {}),
    }
    for why, count in reasons.items():
        if count:
            remaining -= count
            yield _step(endpoint, why, count, remaining)


def _step(
    endpoint: str, name: str, left_out: int, remaining: int, detail: str = ""
) -> dict[str, object]:
    counts = {"left_out": left_out, "remaining": remaining}
    return {"endpoint": endpoint, "step": name, **counts, "detail": detail}
