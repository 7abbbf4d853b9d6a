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
    eligible = (
        Item.objects.filter(case__round=round_, carried_from=None, value__field__in=typed)
        .alias(state=Coalesce("correction__state", "value__state"))
        .exclude(state=State.UNREADABLE)
    )
    pks = list(eligible.order_by("pk").values_list("pk", flat=True))
    count = round(round_.answer_first_share * len(pks))
    _mark(pks, answer_first_eligible=True)
    _mark(sorted(random.Random(f"{seed}/answer first").sample(pks, count)), answer_first=True)


def _mark(items: list[int], **marks: bool) -> None:
    in_batches(items, lambda batch: Item.objects.filter(pk__in=batch).update(**marks))
