from collections.abc import Collection
from typing import Any

from django import forms

from reviewapp.access.models import User
from reviewapp.checking.sharing import MOST_AT_ONCE, checkers_of
from reviewapp.datasets.dataset import Dataset
from reviewapp.reviews.panels import marked_among
from reviewapp.reviews.visibility import is_blinded
from reviewapp.web.forms import offer


class ShareForm(forms.Form):
    size = forms.IntegerField(
        label="How many values", initial=100, min_value=1, max_value=MOST_AT_ONCE
    )
    people = forms.ModelMultipleChoiceField(
        User.objects.none(),
        label="Among",
        widget=forms.CheckboxSelectMultiple,
        help_text="Reviewers and coordinators, unless they are on an open round's panel.",
        error_messages={"required": "Choose at least one person to check them."},
    )
    keys = forms.MultipleChoiceField(
        label="Only these fields", required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: Any, dataset: Dataset, in_full: Collection[str] = ()) -> None:
        """It proposes every value of the fields `in_full`, or as many as can be shared at once."""
        super().__init__(data)
        if ticked := [field.key for field in dataset.fields if field.key in in_full]:
            size = min(dataset.count_cases() * len(ticked), MOST_AT_ONCE)
            self.initial = {"keys": ticked, "size": size}
        checkers = checkers_of(dataset.study)
        blinded = [person.pk for person in checkers if is_blinded(person, dataset.study)]
        keys = [(field.key, field.label) for field in dataset.fields]
        offer(self, people=checkers.exclude(pk__in=blinded), keys=keys)
        self.marked = marked_among(checkers, dataset.study)
