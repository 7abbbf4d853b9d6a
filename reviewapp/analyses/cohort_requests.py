"""Asking for an analysis of a cohort. Variables go by their columns' keys."""

from collections.abc import Sequence

from reviewapp.access.actors import Actor
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.operations import request_analysis
from reviewapp.analyses.requests import (
    BaselineRequest,
    CohortRequest,
    CoxRequest,
    CurvesRequest,
    DescriptionRequest,
    SurvivalRequest,
    UnivariateRequest,
)
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Column
from reviewapp.cohorts.events import EXTRACTED
from reviewapp.errors import Refused
from reviewapp.references.samples import declared_samples

PUBLISHED_PENALIZER = 0.1
MAX_PENALIZER = 10
MAX_VARIABLES = 100


def describe_cohort(*, actor: Actor, cohort: Cohort, variables: Sequence[Column]) -> Analysis:
    request = DescriptionRequest(sources=cohort.sources.pinned, variables=_keys(variables))
    return _ask(actor, cohort, request, "The cohort")


def tabulate_baseline(
    *,
    actor: Actor,
    cohort: Cohort,
    variables: Sequence[Column],
    by: Column | None = None,
    endpoint: str = "",
) -> Analysis:
    """Of the cases that are analysed for the endpoint or, without one, of the whole cohort."""
    request = BaselineRequest(
        sources=cohort.sources.pinned,
        variables=_keys(variables),
        by=by.key if by else "",
        endpoints=_endpoints(cohort, [endpoint]) if endpoint else (),
    )
    return _ask(actor, cohort, request, f"Table 1, by {by.label}" if by else "Table 1")


def draw_curves(
    *, actor: Actor, cohort: Cohort, variables: Sequence[Column], endpoints: Sequence[str]
) -> Analysis:
    request = CurvesRequest(
        sources=cohort.sources.pinned,
        variables=_keys(variables),
        endpoints=_endpoints(cohort, endpoints),
    )
    return _ask(actor, cohort, request, f"Survival by {_listed(variables)}")


def screen_variables(
    *,
    actor: Actor,
    cohort: Cohort,
    variables: Sequence[Column],
    endpoints: Sequence[str],
    as_published: bool = False,
) -> Analysis:
    request = UnivariateRequest(
        sources=cohort.sources.pinned,
        variables=_keys(variables),
        endpoints=_endpoints(cohort, endpoints),
    )
    return _ask(actor, cohort, request, "Each variable on its own", as_published)


def fit_cox_model(
    *,
    actor: Actor,
    cohort: Cohort,
    variables: Sequence[Column],
    endpoints: Sequence[str],
    strata: Sequence[Column] = (),
    complete_cases: bool = False,
    seed: int = 0,
) -> Analysis:
    endpoint, *others = _endpoints(cohort, endpoints)
    if others:
        raise Refused(f"Choose one endpoint: {', '.join([endpoint, *others])}.")
    for column in strata:
        if column.key in _keys(variables):
            raise Refused(f"{column.label} can have a hazard ratio or give the strata, not both.")
        if not column.levels:
            raise Refused(f"{column.label} is a number. To give strata, cut it into groups first.")
    request = CoxRequest(
        sources=cohort.sources.pinned,
        variables=_keys(variables),
        strata=_keys(strata) if strata else (),
        endpoints=(endpoint,),
        imputes=not complete_cases,
        samples=declared_samples(cohort.sources.study),
    )
    return _ask(actor, cohort, request, f"Cox model of {endpoint}", seed=seed)


def measure_added_value(
    *,
    actor: Actor,
    cohort: Cohort,
    base: Sequence[Column],
    added: Sequence[Column],
    endpoints: Sequence[str],
    complete_cases: bool = False,
    penalizer: float | None = None,
    as_published: bool = False,
    seed: int = 0,
) -> Analysis:
    """Rubin's rules do not hold for a penalised model, so that uses complete cases too."""
    if not (base and added):
        raise Refused("Choose at least one variable for the baseline model, and one to add.")
    if both := [column.label for column in added if column.key in _keys(base)]:
        raise Refused(f"{both[0]} is in the baseline model, so it cannot be added too.")
    if penalizer is None:
        penalizer = PUBLISHED_PENALIZER if as_published else 0.0
    if not 0 <= penalizer <= MAX_PENALIZER:
        raise Refused(f"Give a penalizer from 0 to {MAX_PENALIZER}.")
    request = SurvivalRequest(
        sources=cohort.sources.pinned,
        base=_keys(base),
        added=_keys(added),
        endpoints=_endpoints(cohort, endpoints),
        penalizer=penalizer,
        imputes=not (complete_cases or penalizer or as_published),
    )
    title = f"Added value of {_listed(added)} for {', '.join(request.endpoints)}"
    return _ask(actor, cohort, request, title, as_published, seed)


def _ask(
    actor: Actor,
    cohort: Cohort,
    request: CohortRequest,
    title: str,
    as_published: bool = False,
    seed: int = 0,
) -> Analysis:
    if not cohort.keys:
        raise Refused("No case is in this cohort. Widen its filter.")
    return request_analysis(
        actor=actor,
        study=cohort.sources.study,
        request=request,
        title=f"{title}, in {cohort.sources.filter}" if cohort.sources.filter else title,
        as_published=as_published,
        seed=seed,
    )


def _keys(columns: Sequence[Column]) -> tuple[str, ...]:
    if not 0 < len(columns) <= MAX_VARIABLES:
        raise Refused(f"Choose from one to {MAX_VARIABLES} variables.")
    return tuple(dict.fromkeys(column.key for column in columns))


def _listed(columns: Sequence[Column]) -> str:
    return (
        ", ".join(column.label for column in columns)
        if len(columns) <= 4
        else f"{len(columns)} variables"
    )


def _endpoints(cohort: Cohort, names: Sequence[str]) -> tuple[str, ...]:
    """With no names, all that there are."""
    known = cohort.sources.endpoints
    if not known:
        raise Refused("The study has no outcomes yet. Import them first.")
    by_name = {spelling.removesuffix(EXTRACTED): spelling for spelling in known}
    by_name |= {spelling.casefold(): spelling for spelling in known}
    by_name |= {spelling: spelling for spelling in known}
    chosen = [by_name.get(name) or by_name.get(name.casefold(), "") for name in names]
    if not all(chosen):
        raise Refused(
            f"There is no endpoint {names[chosen.index('')]}. To choose from: {', '.join(known)}."
        )
    return tuple(dict.fromkeys(chosen or known))
