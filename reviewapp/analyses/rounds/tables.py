from collections.abc import Iterator

import pandas as pd

from analytics.accuracy import accuracy_by_reviewer, accuracy_tables
from analytics.agreement import agreement_tables
from analytics.consensus import ALL_FIELDS
from analytics.corrections import before_and_after
from analytics.disagreement import divisions, flow_table, unanimity_table
from analytics.sway import sway_table
from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.findings import WARNING, Findings, NamedTable, Progress
from reviewapp.analyses.labels import labelled
from reviewapp.analyses.layout import estimate
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import RoundRequest
from reviewapp.analyses.rounds.catches import catch_table, warnings_of
from reviewapp.analyses.rounds.certificates import certificate_table, pair_agreement
from reviewapp.analyses.rounds.corrections import correction_table
from reviewapp.analyses.rounds.wording import (
    PATTERNS,
    methods_of,
    what_certificates_rest_on,
    what_it_allows,
    what_was_carried,
)
from reviewapp.reviews.certificates import Certificate, certificates_of
from reviewapp.reviews.coverage import what_it_is_of
from reviewapp.reviews.limits import limits_of
from reviewapp.reviews.models import Round
from reviewapp.reviews.tables import (
    answer_first_table,
    cause_table,
    exceptions_in,
    scored_table,
    verdict_table,
)

AS_PUBLISHED = (
    "As published: a blank verdict counts as Disagree, cases are not weighted, and values are "
    "treated as independent. Use this only to compare with the paper."
)
PROMPTS = {"P1": "P1: stated fields", "P2": "P2: inferred fields"}

FIELD, PROMPT = ("Field", "{label}"), ("Prompt", "{group}")
RATES = [
    ("Values", "{n:,}"),
    ("Accuracy", estimate("accuracy", ".1%")),
    ("Precision", estimate("precision", ".1%")),
    ("Recall", estimate("recall", ".1%")),
    ("F1", estimate("f1", ".1%")),
    ("Strict F1", estimate("strict_f1", ".1%")),
    ("FNR", estimate("fnr", ".1%")),
]
AGREEMENT = [
    ("Values", "{items:,}"),
    ("AC1", "{ac1:.3f}"),
    ("95% interval", "{ci_low:.3f} to {ci_high:.3f}"),
    ("p", "{p_value:p}"),
    ("Raw agreement", "{percent_agreement:.1%}"),
    ("Share of Agree", "{prevalence:.1%}"),
    ("Fleiss' kappa", "{fleiss_kappa:.3f}"),
]
RULES = [
    FIELD,
    ("Values", "{n:,}"),
    ("Before the rules", estimate("accuracy_before", ".1%")),
    ("After", estimate("accuracy_after", ".1%")),
    ("Changed", "{changed:,}"),
    ("Mended", "{mended:,}"),
    ("Broken", "{broken:,}"),
    ("Cannot tell", "{untold:,}"),
]
UNANIMITY = [("The panel", "{label}"), ("Values", "{count:,} of {n:,}"), ("Share", "{share:.1%}")]
CERTIFICATES = [
    FIELD,
    ("Decision", "{reading}"),
    ("Wrong", "{errors:,} of {reviewed:,}"),
    ("Accuracy", "{accuracy_low:.1%} to {accuracy_high:.1%}"),
    ("AC1", estimate("ac1", ".3f")),
]
CATCHES = [
    ("Reviewer", "{reviewer}|{reading}"),
    ("Caught", "{caught:,} of {planted:,}"),
    ("Catch rate", estimate("catch_rate", ".1%")),
]


def compute(analysis: Analysis, progress: Progress) -> Findings:
    round_ = analysis.study.rounds.get(pk=analysis.request_as(RoundRequest).round)
    verdicts = verdict_table(actor=SYSTEM, round_=round_)
    notes = [AS_PUBLISHED] * analysis.as_published
    basis: list[str] = []
    if round_.certifies:
        certificates = list(certificates_of(actor=SYSTEM, round_=round_))
        tables = list(_certificates(round_, certificates))
        basis += what_certificates_rest_on(round_, certificates)
        notes += what_it_is_of(round_)
    else:
        tables = list(_agreement(analysis, round_, verdicts))
    progress(0.4)
    if round_.estimates_accuracy:
        tables[:0] = _accuracy(analysis, round_, verdicts, agreement=tables[0].frame)
    progress(0.8)
    tables += _disagreement(analysis, round_, verdicts)
    sway = sway_table(answer_first_table(verdicts, round_))
    tables.append(NamedTable("sway", "The model's sway on the panel", sway))
    catches = catch_table(round_)
    if round_.planted_share:
        tables.append(NamedTable("catches", "Planted values caught", catches, CATCHES))
    warnings = warnings_of(round_, catches, as_published=analysis.as_published)
    notes += [WARNING + warning for warning in warnings]
    notes += [*what_was_carried(round_), *basis, *limits_of(round_)]
    cases = round_.cases.values_list("run_case__case", flat=True)
    methods = methods_of(round_, as_published=analysis.as_published)
    return Findings(tables, list(cases), notes, [*methods, *basis], [round_.run_id])


def _certificates(round_: Round, certificates: list[Certificate]) -> Iterator[NamedTable]:
    agreement = labelled(pair_agreement(round_, certificates), round_.run.fields)
    table = certificate_table(certificates, agreement)
    yield NamedTable("certificates", "Certificates by field", table, CERTIFICATES)
    layout = [FIELD, *AGREEMENT[:2], ("Interval", AGREEMENT[2][1]), *AGREEMENT[4:]]
    yield NamedTable("agreement", "Agreement of the first two reviewers", agreement, layout)


def _accuracy(
    analysis: Analysis, round_: Round, verdicts: pd.DataFrame, agreement: pd.DataFrame
) -> Iterator[NamedTable]:
    fields, keys = round_.run.fields, round_.run.field_keys
    as_published, seed = analysis.as_published, analysis.seed
    exceptions = exceptions_in(round_)
    scored = scored_table(verdicts, exceptions, round_)
    by_field, by_prompt = accuracy_tables(
        scored, keys, _prompts(round_), as_published=as_published, seed=seed
    )
    table = labelled(by_field, fields)
    ac1s = table["field"].map(agreement.set_index("field")["ac1"])  # a carried field has none
    figures = zip(table["accuracy_low"], table["accuracy_high"], ac1s, strict=True)
    table["reading"] = [what_it_allows(low, high, ac1) for low, high, ac1 in figures]
    table.loc[table["field"] == ALL_FIELDS, "reading"] = ""
    yield NamedTable("accuracy", "Accuracy by field", _weakest_first(table), [FIELD, *RATES])
    yield NamedTable("accuracy-by-prompt", "Accuracy by prompt", by_prompt, [PROMPT, *RATES])

    if len(verdicts):
        table = labelled(accuracy_by_reviewer(verdicts, keys, as_published=as_published), fields)
        yield NamedTable("reviewers", "Each reviewer taken as the truth", table)

    corrections = correction_table(scored, exceptions, round_)
    if as_published:
        corrections["weight"] = 1.0
    if corrections["changed"].any():
        table = labelled(before_and_after(corrections, keys), fields)
        yield NamedTable("rules", "Accuracy before and after the clinical rules", table, RULES)


def _agreement(analysis: Analysis, round_: Round, verdicts: pd.DataFrame) -> Iterator[NamedTable]:
    run, as_published, seed = round_.run, analysis.as_published, analysis.seed
    by_field, by_prompt = agreement_tables(
        verdicts, run.field_keys, _prompts(round_), as_published=as_published, seed=seed
    )
    table = labelled(by_field, run.fields)
    yield NamedTable("agreement", "Agreement by field", table, [FIELD, *AGREEMENT])
    yield NamedTable("agreement-by-prompt", "Agreement by prompt", by_prompt, [PROMPT, *AGREEMENT])


def _disagreement(
    analysis: Analysis, round_: Round, verdicts: pd.DataFrame
) -> Iterator[NamedTable]:
    causes = cause_table(actor=SYSTEM, round_=round_)
    items = divisions(verdicts, causes, as_published=analysis.as_published)
    table = unanimity_table(items)
    table["label"] = table["pattern"].map(PATTERNS)
    yield NamedTable("unanimity", "How the panel divided", table, UNANIMITY)
    table = labelled(flow_table(items), round_.run.fields)
    yield NamedTable("disagreement", "Disagreement by pattern, cause and field", table)

    cases = dict(round_.cases.values_list("run_case__case__identifier", "run_case__case"))
    doubted = items[items["disagree"] > 0].assign(case=lambda frame: frame["case_id"].map(cases))
    columns = ["case", "field", "pattern", "cause", "agree", "disagree", "missing"]
    yield NamedTable("doubted", "Values that someone disagreed with", doubted[columns])


def _prompts(round_: Round) -> dict[str, str]:
    return {field.key: PROMPTS[field.prompt] for field in round_.run.fields}


def _weakest_first(table: pd.DataFrame) -> pd.DataFrame:
    total, fields = table[:1], table[1:]
    return pd.concat([total, fields.sort_values("accuracy", kind="stable")])
