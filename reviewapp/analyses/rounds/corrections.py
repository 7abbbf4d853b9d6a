"""What a round can tell of each value before and after the clinical rules."""

from collections.abc import Sequence

import pandas as pd

from extraction.values import Content, load, load_answer
from reviewapp.reviews.judgements import Judgement, counted_items
from reviewapp.reviews.models import Round

_TYPES = {"before": "boolean", "after": "boolean", "changed": "bool"}


def correction_table(
    scored: pd.DataFrame, exceptions: Sequence[Judgement], round_: Round
) -> pd.DataFrame:
    corrected = counted_items(round_).exclude(correction=None)
    originals = {
        item: stored for item, *stored in corrected.values_list("pk", "value__text", "value__state")
    }
    told = {}
    for judgement in exceptions:
        stored = originals.get(judgement.item_id)
        original = load(judgement.field, *stored) if stored else judgement.shown
        told[judgement.item_id] = _told(judgement, original)
    of_exceptions = pd.DataFrame(told.values(), index=list(told), columns=list(_TYPES))
    items = scored.drop_duplicates("item").set_index("item")[["case_id", "field", "weight"]]
    for name, usual in {"before": True, "after": True, "changed": False}.items():
        column = of_exceptions.astype(_TYPES)[name]
        items[name] = column.reindex(items.index, fill_value=usual)
    return items


def _told(judgement: Judgement, original: Content) -> dict[str, bool | None]:
    """The panel judged the corrected value, so the original is known only by the right answer."""
    right = judgement.is_right
    if original == judgement.shown:
        return {"changed": False, "before": right, "after": right}
    if not judgement.answer or judgement.field.is_free_text:
        return {"changed": True, "before": None, "after": right}
    settled = load_answer(judgement.field, judgement.answer)
    return {"changed": True, "before": settled.matches(original), "after": right}
