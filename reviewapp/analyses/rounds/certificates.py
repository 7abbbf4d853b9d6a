"""The results of a round that certifies. Each figure allows for its stopping early."""

import math
from collections.abc import Sequence

import pandas as pd

from analytics.agreement import agreement_table
from analytics.certification import Decision, ac1_bounds
from analytics.consensus import ALL_FIELDS, majority
from reviewapp.access.actors import SYSTEM
from reviewapp.reviews.certificates import Certificate
from reviewapp.reviews.models import Round
from reviewapp.reviews.tables import counted_verdicts, table_of

ANY_TIME = "valid at any stop"
_ORDER = [Decision.BELOW, Decision.UNDECIDED, Decision.CERTIFIED]


def pair_agreement(round_: Round, certificates: Sequence[Certificate]) -> pd.DataFrame:
    """Between the first two on each value. The third is asked mostly where they split.

    No row pools the fields, since the weak ones are reviewed for longer.
    """
    used = [value.item_id for certificate in certificates for value in certificate.values]
    verdicts = counted_verdicts(actor=SYSTEM, round_=round_).filter(is_third=False, item__in=used)
    pairs = table_of(verdicts, round_)
    table = agreement_table(pairs, round_.run.field_keys)
    table = table[table["field"] != ALL_FIELDS].reset_index(drop=True)
    cohorts = {certificate.field.key: certificate.rule.cohort for certificate in certificates}
    items = majority(pairs).loc[lambda counted: counted["agree"] + counted["disagree"] == 2]
    bounds = {
        key: ac1_bounds(
            cohort=cohorts[str(key)],
            reviewed=len(own),
            splits=int((own["disagree"] == 1).sum()),
            doubted=int((own["disagree"] > 0).sum()),
        )
        for key, own in items.groupby("field", observed=True)
    }
    ends = [bounds.get(key, (math.nan, math.nan)) for key in table["field"]]
    return table.assign(
        ci_low=[low for low, _ in ends],
        ci_high=[high for _, high in ends],
        interval=ANY_TIME,
        se=math.nan,
        p_value=math.nan,
        note=table["note"].where(table["ac1"].isna(), ""),
    )


def certificate_table(certificates: Sequence[Certificate], agreement: pd.DataFrame) -> pd.DataFrame:
    """The fields that need attention come first."""
    rows = []
    for certificate in sorted(certificates, key=lambda one: _ORDER.index(one.decision)):
        _, reviewed, errors, _ = certificate.stop
        low, high = certificate.bounds
        rows.append(
            {
                "field": certificate.field.key,
                "decision": certificate.decision.value,
                "threshold": certificate.rule.threshold,
                "cohort": certificate.rule.cohort,
                "reviewed": reviewed,
                "errors": errors,
                "carried": sum(value.is_carried for value in certificate.values),
                "accuracy_low": low,
                "accuracy_high": high,
                "label": certificate.field.label,
                "reading": certificate.in_words,
            }
        )
    ac1 = agreement.set_index("field")[["ac1", "ci_low", "ci_high"]]
    return pd.DataFrame(rows).join(ac1.set_axis(["ac1", "ac1_low", "ac1_high"], axis=1), on="field")
