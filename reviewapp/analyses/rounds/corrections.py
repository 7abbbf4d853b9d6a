"""What a round can tell of each value before and after the clinical rules."""

import pandas as pd

from analytics.consensus import Outcome
from extraction.values import load_answer
from reviewapp.access.actors import SYSTEM
from reviewapp.references.standings import Standing, standings_of
from reviewapp.reviews.models import Round

_TYPES = {"before": "boolean", "after": "boolean", "changed": "bool"}


def correction_table(round_: Round, *, weighted: bool) -> pd.DataFrame:
    rows = [
        {
            "case_id": standing.item.case_id,
            "field": standing.field.key,
            "weight": 1 / standing.item.case.probability if weighted else 1.0,
        }
        | _told(standing)
        for standing in standings_of(actor=SYSTEM, round_=round_)
    ]
    return pd.DataFrame(rows).astype(_TYPES)


def _told(standing: Standing) -> dict[str, bool | None]:
    """The panel judged the corrected value, so the original is known only by the right answer."""
    original, shown = (
        value.content(standing.field) for value in (standing.item.value, standing.item.shown)
    )
    right = {Outcome.ACCEPTED: True, Outcome.REJECTED: False}.get(standing.outcome)
    if original == shown:
        return {"changed": False, "before": right, "after": right}
    if not standing.answer or standing.field.is_free_text:
        return {"changed": True, "before": None, "after": right}
    settled = load_answer(standing.field, standing.answer)
    return {"changed": True, "before": settled.matches(original), "after": settled.matches(shown)}
