"""Who was left out of a model, and why."""

from collections import Counter
from collections.abc import Iterator

from reviewapp.analyses.cohort_inputs import Inputs
from reviewapp.cohorts.landmark import LandmarkCohort


def flow(inputs: Inputs, endpoint: str, *, imputes: bool = False) -> Iterator[dict[str, object]]:
    """Each case is counted at the first step that it fails."""
    cohort = inputs.cohort

    def step(name: str, left_out: int, remaining: int, detail: str = "") -> dict[str, object]:
        counts = {"left_out": left_out, "remaining": remaining}
        return {"endpoint": endpoint, "step": name, **counts, "detail": detail}

    yield step("All cases", 0, len(cohort.ids))
    if cohort.sources.filter:
        yield step("Outside the filter", len(cohort.ids) - len(cohort.cases), len(cohort.cases))
    left = list(cohort.times(endpoint).index)
    given = (
        cohort.outcomes[each].endpoints.get(endpoint)
        for each in cohort.cases
        if each in cohort.outcomes
    )
    set_aside = sum(isinstance(each, str) for each in given)
    reasons_for_no_time = {
        "Outcome set aside on import": set_aside,
        **(cohort.left_out(endpoint) if isinstance(cohort, LandmarkCohort) else {}),
    }
    remaining = len(cohort.cases)
    lacking = remaining - len(left) - sum(reasons_for_no_time.values())
    for why, count in ({"No outcome": lacking} | reasons_for_no_time).items():
        if count:
            remaining -= count
            yield step(why, count, remaining)
    for column in inputs.columns:
        values = column.predictor(left)
        lost = {case: column.cell(case) for case in values.index[values.isna()]}
        if imputes:
            lost = {case: cell for case, cell in lost.items() if cell in column.outside_models}
        left = [case for case in left if case not in lost]
        if reasons := Counter(lost.values()):
            detail = "; ".join(f"{why}: {count:,}" for why, count in reasons.most_common())
            yield step(f"No usable {column.label}", reasons.total(), len(left), detail)
