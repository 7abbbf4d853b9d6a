"""How long an endpoint's cases were followed, and what ended their times."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from analytics.survival.curves import follow_up
from analytics.survival.incidence import aalen_johansen, incidence_at
from reviewapp.analyses.findings import NamedTable
from reviewapp.analyses.layout import estimate
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.outcomes.mapping import DEATH, USUAL_EVENTS

HORIZONS = (24, 60)  # months
# A cause of death that fewer cases have is often a note, which could tell who they are.
FEWEST_TO_NAME = 5
INCIDENCES = [
    (f"Incidence at {months} months", estimate(f"incidence_{months}", ".1%")) for months in HORIZONS
]
FOLLOW_UP = [
    ("Endpoint", "{endpoint}"),
    ("Cases", "{n:,}"),
    ("Events", "{events:,}"),
    ("Median months of follow-up", "{median:.1f}|quartiles {q1:.1f} to {q3:.1f}"),
]
FIRST_EVENTS = [
    ("Endpoint", "{endpoint}"),
    ("What came first", "{ended_by}|{note}"),
    ("Cases", "{count:,} of {n:,}"),
    *INCIDENCES,
]


def incidences(curve: pd.DataFrame) -> dict[str, float]:
    return {
        f"incidence_{months}{end}": value
        for months in HORIZONS
        for end, value in zip(
            ("", "_low", "_high"), incidence_at(curve, months).values(), strict=True
        )
    }


def tables(cohort: Cohort, endpoints: Sequence[str]) -> Iterator[NamedTable]:
    outcomes = {endpoint: cohort.first_events(endpoint) for endpoint in endpoints}
    followed = [
        {"endpoint": endpoint, "n": len(own), "events": own["event"].sum(), **follow_up(own)}
        for endpoint, own in outcomes.items()
    ]
    yield NamedTable("follow-up", "Follow-up", pd.DataFrame(followed), FOLLOW_UP)
    kinds = [
        {"endpoint": endpoint} | row
        for endpoint, own in outcomes.items()
        for row in _by_kind(own, cohort)
    ]
    if kinds:
        yield NamedTable("first-events", "First events", pd.DataFrame(kinds), FIRST_EVENTS)


def _by_kind(outcome: pd.DataFrame, cohort: Cohort) -> Iterator[dict[str, object]]:
    """Each kind competes with the others. Nothing if there is only one."""
    ended = outcome["ended_by"].dropna()
    causes = _listed(cohort.causes_of_death)
    names = [
        f"Death: {causes.get(case, 'cause not given')}"
        if kind == DEATH and causes
        else USUAL_EVENTS.get(kind, kind.capitalize())
        for case, kind in zip(ended.index, ended, strict=True)
    ]
    if len(set(names)) < 2:
        return
    kinds = pd.Series(names, ended.index).reindex(outcome.index)
    for name in sorted(set(names)):
        is_it = kinds == name
        curve = aalen_johansen(outcome.assign(event=is_it, competing=kinds.notna() & ~is_it))
        note = "not part of the endpoint" * bool(outcome.loc[is_it, "competing"].all())
        counts = {"count": is_it.sum(), "n": len(outcome)}
        yield {"ended_by": name, "note": note, **counts, **incidences(curve)}


def _listed(causes: dict[int, str]) -> dict[int, str]:
    counts = Counter(cause.casefold() for cause in causes.values())
    spellings = {cause.casefold(): cause for cause in sorted(causes.values(), reverse=True)}
    return {
        case: spellings[cause.casefold()]
        if counts[cause.casefold()] >= FEWEST_TO_NAME
        else "a rarer cause"
        for case, cause in causes.items()
    }
