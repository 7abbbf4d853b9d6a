from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses import cohort_requests as requests
from reviewapp.analyses.models import Analysis
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Column
from reviewapp.commands.analyses import AddKind
from reviewapp.commands.arguments import add_sources, commas, seed, sources_named
from reviewapp.studies.models import Study


def add_kinds(add: AddKind) -> None:
    cohort = add("cohort", "how each variable is distributed", _cohort, table="distributions")
    univariate = add("univariate", "each variable on its own", _univariate, table="univariate")
    curves = add("curves", "Kaplan-Meier curves", _curves, table="survival-by-group")
    survival = add("survival", "what variables add to a Cox model", _survival, table="survival")
    for parser in (cohort, univariate, curves, survival):
        add_sources(parser)
    for parser in (cohort, univariate, curves):
        parser.add_argument("--variables", type=commas, metavar="A,B", help="default: the schema's")
    for parser in (univariate, curves, survival):
        parser.add_argument(
            "--endpoint",
            nargs="+",
            action="extend",
            default=[],
            metavar="NAME",
            help="default: all",
        )
    survival.add_argument("--base", type=commas, metavar="A,B", help="default: the schema's")
    survival.add_argument("--added", type=commas, metavar="C,D", help="default: the schema's")
    survival.add_argument("--penalizer", type=float, help="a ridge, as lifelines takes it")
    survival.add_argument("--seed", type=seed, default=0, help="of the resamples; default: 0")


def _cohort(study: Study, options: dict[str, Any]) -> Analysis:
    cohort, variables = _variables(study, options)
    return requests.describe_cohort(actor=SYSTEM, cohort=cohort, variables=variables)


def _univariate(study: Study, options: dict[str, Any]) -> Analysis:
    cohort, variables = _variables(study, options)
    return requests.screen_variables(
        actor=SYSTEM,
        cohort=cohort,
        variables=variables,
        endpoints=options["endpoint"],
        as_published=options["as_published"],
    )


def _curves(study: Study, options: dict[str, Any]) -> Analysis:
    cohort, variables = _variables(study, options)
    return requests.draw_curves(
        actor=SYSTEM, cohort=cohort, variables=variables, endpoints=options["endpoint"]
    )


def _survival(study: Study, options: dict[str, Any]) -> Analysis:
    cohort = Cohort(SYSTEM, sources_named(study, options))
    usual = cohort.schema.cohort
    return requests.measure_added_value(
        actor=SYSTEM,
        cohort=cohort,
        base=[cohort.named(name) for name in options["base"] or usual.base],
        added=[
            cohort.named(name, extracted_first=True) for name in options["added"] or usual.added
        ],
        endpoints=options["endpoint"],
        **{name: options[name] for name in ("penalizer", "as_published", "seed")},
    )


def _variables(study: Study, options: dict[str, Any]) -> tuple[Cohort, list[Column]]:
    cohort = Cohort(SYSTEM, sources_named(study, options))
    chosen = [cohort.named(name, extracted_first=True) for name in options["variables"] or ()]
    return cohort, chosen or cohort.main_columns
