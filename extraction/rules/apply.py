"""Apply a schema's rules to the stored values of one case."""

from collections.abc import Collection, Mapping

from extraction.rules.case import Case, Outcome
from extraction.rules.dominant import include_dominant
from extraction.rules.hpv import settle_hpv
from extraction.rules.performance import convert_performance
from extraction.rules.staging import check_nodes, check_stage, flag_second_primary
from extraction.schema import Schema
from extraction.values import Value

# Raise it whenever the same values and schema would give another outcome.
RULES_VERSION: int = 2


def apply_rules(
    schema: Schema,
    values: Mapping[str, Value],
    *,
    imported: bool = False,
    as_published: bool = False,
    settled: Collection[str] = (),
) -> Outcome:
    """Corrections and flags by field key, from the values alone: no report, no model.

    `imported` says that another tool gave the values, so their lack of evidence means nothing.
    `as_published` copies p16 to HPV at every site, as the paper does.
    `settled` names the values that people gave. A rule flags one of those, and never changes it.
    """
    case = Case(schema.by_key, values, imported, as_published, settled)
    rules = schema.rules
    if rules.charlson:
        from extraction.rules.charlson.scoring import score_charlson  # it loads slowly

        score_charlson(rules.charlson, case)
    if rules.pack_years:
        from extraction.rules.pack_years import compute_pack_years  # so does this

        compute_pack_years(rules.pack_years, case)
    if rules.hpv:
        settle_hpv(rules.hpv, case)
    if rules.performance:
        convert_performance(rules.performance, case)
    if rules.nodes:
        check_nodes(rules.nodes, case)
    if rules.stage:
        check_stage(rules.stage, case)
    if rules.dominant:
        include_dominant(rules.dominant, case)
    if rules.second_primary:
        flag_second_primary(rules.second_primary, case)
    return Outcome(case.corrections, case.flags)
