"""What a round can tell of each value before and after the clinical rules."""

import pandas as pd
from django.db.models import Q

from extraction.values import Content, load, load_answer
from reviewapp.reviews.judgements import Judgement, counted_items, is_plainly_right, judgements_of
from reviewapp.reviews.models import Round

_TYPES = {"before": "boolean", "after": "boolean", "changed": "bool"}


def correction_table(round_: Round, *, weighted: bool) -> pd.DataFrame:
    items = counted_items(round_).order_by("pk")
    chances = dict(round_.cases.values_list("run_case__case", "probability"))
    corrected = items.exclude(correction=None).values_list("pk", "value__text", "value__state")
    originals = {item: stored for item, *stored in corrected}
    is_plain = is_plainly_right() & Q(correction=None)
    plain = items.filter(is_plain).values_list("case__run_case__case", "value__field")
    rows: list[tuple[object, ...]] = [(case, key, True, True, False) for case, key in plain]
    for judgement in judgements_of(items.exclude(is_plain)):
        stored = originals.get(judgement.item_id)
        original = load(judgement.field, *stored) if stored else judgement.shown
        told = _told(judgement, original)
        rows.append((judgement.case_id, judgement.field.key, *map(told.get, _TYPES)))
    table = pd.DataFrame(rows, columns=["case_id", "field", *_TYPES]).astype(_TYPES)
    return table.assign(weight=1 / table["case_id"].map(chances) if weighted else 1.0)


def _told(judgement: Judgement, original: Content) -> dict[str, bool | None]:
    """The panel judged the corrected value, so the original is known only by the right answer."""
    right = judgement.is_right
    if original == judgement.shown:
        return {"changed": False, "before": right, "after": right}
    if not judgement.answer or judgement.field.is_free_text:
        return {"changed": True, "before": None, "after": right}
    settled = load_answer(judgement.field, judgement.answer)
    return {"changed": True, "before": settled.matches(original), "after": right}
