from analytics.survival.univariate import univariate
from reviewapp.analyses.cohort_inputs import Inputs, Steps
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.hazard_ratios import RATIO, with_contrasts
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import UnivariateRequest

P_VALUES = [
    ("p", "{p_value:p}"),
    ("Adjusted p (BH)", "{p_bh:p}"),
    ("Across endpoints (Holm)", "{p_holm:p}"),
]
COUNTS = ("Events", "{events:,} of {n:,}")
TESTS = [
    ("Endpoint", "{endpoint}"),
    ("Variable", "{variable}"),
    COUNTS,
    ("χ²", "{chi2:.2f}|{df:d} df"),
    *P_VALUES,
]
RATIOS = [("Endpoint", "{endpoint}"), ("Variable", "{contrast}|{note}"), COUNTS, RATIO, *P_VALUES]
AS_PUBLISHED = (
    "As published, raw p-values decide. With this many tests, some fall under 0.05 by chance."
)
METHODS = (
    "Each variable was tested against each endpoint on all the cases that had both, by the "
    "log-rank test and an unpenalised Cox model with Efron's ties. Hazard ratios have 95% Wald "
    "intervals. P-values were adjusted over all tests by Benjamini and Hochberg's method, and "
    "across endpoints by Holm's. A test counted as significant if its {deciding} was under 0.05."
)


def compute(analysis: Analysis, progress: Progress) -> Findings:
    request = analysis.request_as(UnivariateRequest)
    inputs, endpoints = Inputs(analysis.study, request), request.endpoints
    outcomes = {endpoint: inputs.cohort.times(endpoint) for endpoint in endpoints}
    done = Steps(progress, len(endpoints) * len(inputs.columns))
    tests, ratios = univariate(outcomes, inputs.predictors(), done=done)
    tests["key"] = tests["variable"].map({column.label: column.key for column in inputs.columns})
    tests["is_significant"] = tests["p_value" if analysis.as_published else "p_bh"] < 0.05
    tables = [
        NamedTable("log-rank", "Log-rank tests", tests, TESTS),
        NamedTable("univariate", "Hazard ratios", with_contrasts(ratios), RATIOS),
    ]
    deciding = "raw p-value" if analysis.as_published else "p-value, adjusted over all tests,"
    notes = [AS_PUBLISHED] * analysis.as_published
    return inputs.findings(tables, notes, METHODS.format(deciding=deciding))
