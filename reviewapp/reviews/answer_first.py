"""Choosing the values on which reviewers give their own answer before they see the model's."""

import random

from django.db.models.functions import Coalesce

from extraction.fields import FieldType
from extraction.values import State
from reviewapp.reviews.models import Item, Round
from reviewapp.studies.long_writes import (
    in_batches,
)

USUAL_SHARE = 0.1


def choose(round_: Round, *, seed: int) -> None:
    """Mark the items that can be asked first, and those that will be."""
    # Two right answers in free text need not be worded alike, so a match would mean little.
    # A list of records would take the reviewer a reading of every note.
    fields = (field for field in round_.run.fields if field.type is not FieldType.RECORDS)
    typed = [field.key for field in fields if not field.is_free_text]
    # Only a carried item has an outcome yet. Given `carried_from=None`, SQLite reads every item.
    eligible = (
        Item.objects.filter(outcome="", value__field__in=typed)
        .alias(state=Coalesce("correction__state", "value__state"))
        .exclude(state=State.UNREADABLE)
    )
    in_batches(
        round_.cases.values_list("pk", flat=True),
        lambda cases: eligible.filter(case__in=cases).update(answer_first_eligible=True),
    )
    marked = Item.objects.filter(case__round=round_, answer_first_eligible=True)
    pks = list(marked.order_by("pk").values_list("pk", flat=True))
    count = round(round_.answer_first_share * len(pks))
    in_batches(
        sorted(random.Random(f"{seed}/answer first").sample(pks, count)),
        lambda items: Item.objects.filter(pk__in=items).update(answer_first=True),
    )
