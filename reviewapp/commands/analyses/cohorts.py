from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses import cohort_requests as requests
from reviewapp.analyses.models import Analysis
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Column
from reviewapp.cohorts.usual_models import UsualModels
from reviewapp.commands.analyses import AddKind
from reviewapp.commands.arguments import add_sources, commas, seed, sources_named
from reviewapp.errors import Refused
from reviewapp.studies.models import Study


def add_kinds(add: AddKind) -> None:
    _add_baseline(add)
    cohort = add("cohort", "how each variable is distributed", _cohort, table="distributions")
    univariate = add("univariate", "each variable on its own", _univariate, table="univariate")
    curves = add("curves", "curves of survival or incidence", _curves, table="survival-by-group")
    survival = add("survival", "what variables add to a Cox model", _survival, table="survival")
    cox = add("cox", "adjusted hazard ratios, from one Cox model", _cox, table="cox")
    for parser in (cohort, univariate, curves, survival, cox):
        add_sources(parser)
    for parser in (cohort, univariate, curves, cox):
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
    cox.add_argument("--endpoint", metavar="NAME", help="needed if the study has several")
    cox.add_argument(
        "--strata", type=commas, metavar="A,B", help="a baseline hazard for each level"
    )
    for parser in (survival, cox):
        parser.add_argument("--complete-cases", action="store_true", help="impute nothing")
        parser.add_argument("--seed", type=seed, default=0, help="of what is drawn; default: 0")


def _cohort(study: Study, options: dict[str, Any]) -> Analysis:
    cohort, variables = _variables(study, options)
    return requests.describe_cohort(actor=SYSTEM, cohort=cohort, variables=variables)


def _add_baseline(add: AddKind) -> None:
    parser = add("baseline", "a paper's Table 1", _baseline, table="baseline")
    add_sources(parser)
    parser.add_argument("--variables", type=commas, metavar="A,B", help="default: the schema's")
    parser.add_argument("--by", metavar="VARIABLE", help="a column for each of its levels")
    parser.add_argument("--endpoint", default="", metavar="NAME", help="only its analysed cases")


def _baseline(study: Study, options: dict[str, Any]) -> Analysis:
    cohort, variables = _variables(study, options)
    variables = variables if options["variables"] else cohort.baseline_columns
    by = cohort.named(options["by"], extracted_first=True) if options["by"] else None
    return requests.tabulate_baseline(
        actor=SYSTEM, cohort=cohort, variables=variables, by=by, endpoint=options["endpoint"]
    )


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


def _cox(study: Study, options: dict[str, Any]) -> Analysis:
    if options["as_published"]:
        raise Refused("The paper has no such model. Its own is 'survival --as-published'.")
    cohort = Cohort(SYSTEM, sources_named(study, options))
    strata = [cohort.named(name) for name in options["strata"] or ()]
    variables = [
        cohort.named(name, extracted_first=name not in cohort.schema.cohort.base)
        for name in options["variables"] or ()
    ]
    if not variables:
        usual, apart = _usual(cohort, options), {column.key for column in strata}
        variables = [column for column in (*usual.base, *usual.added) if column.key not in apart]
    return requests.fit_cox_model(
        actor=SYSTEM,
        cohort=cohort,
        variables=variables,
        strata=strata,
        endpoints=[options["endpoint"]] if options["endpoint"] else [],
        **{name: options[name] for name in ("complete_cases", "seed")},
    )


def _survival(study: Study, options: dict[str, Any]) -> Analysis:
    cohort = Cohort(SYSTEM, sources_named(study, options))
    methods = {name: options[name] for name in ("complete_cases", "penalizer", "as_published")}
    names = {role: options[role] or () for role in ("base", "added")}
    if any(methods.values()):  # nothing is imputed, so nothing is too sparse
        names = {
            role: given or getattr(cohort.schema.cohort, role) for role, given in names.items()
        }
    base = [cohort.named(name) for name in names["base"]]
    added = [cohort.named(name, extracted_first=True) for name in names["added"]]
    if not (base and added):
        usual, given = _usual(cohort, options), {column.key for column in (*base, *added)}
        base = base or [column for column in usual.base if column.key not in given]
        added = added or [column for column in usual.added if column.key not in given]
        options["say"](f"Adding {_labels(added)} to {_labels(base)}.")
    return requests.measure_added_value(
        actor=SYSTEM,
        cohort=cohort,
        base=base,
        added=added,
        endpoints=options["endpoint"],
        seed=options["seed"],
        **methods,
    )


def _usual(cohort: Cohort, options: dict[str, Any]) -> UsualModels:
    usual = UsualModels(cohort)
    for column in usual.passed_over if cohort.sources.endpoints else ():
        options["say"](f"{column.label} is not in the default model. {usual.why_not(column)}")
    return usual


def _labels(columns: list[Column]) -> str:
    return ", ".join(column.label for column in columns) or "nothing"


def _variables(study: Study, options: dict[str, Any]) -> tuple[Cohort, list[Column]]:
    cohort = Cohort(SYSTEM, sources_named(study, options))
    chosen = [cohort.named(name, extracted_first=True) for name in options["variables"] or ()]
    return cohort, chosen or cohort.main_columns
