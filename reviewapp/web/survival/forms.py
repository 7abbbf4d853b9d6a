from typing import Any

from django import forms

from reviewapp.analyses.cohort_requests import MAX_PENALIZER
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Column
from reviewapp.web.forms import offer

ROLES = ("alone", "base", "added")
# A model keeps only the cases that have all its variables, so a rare one is not ticked unasked.
LEAST_SHARE = 0.25


class SurvivalForm(forms.Form):
    """A row for each variable, with a box for each role that it can have."""

    endpoints = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    alone = forms.MultipleChoiceField(required=False)
    base = forms.MultipleChoiceField(required=False)
    added = forms.MultipleChoiceField(required=False)
    as_published = forms.BooleanField(
        label="As published",
        required=False,
        help_text="The paper's penalizer and intervals, to compare with it.",
    )
    penalizer = forms.FloatField(
        label="Ridge penalizer",
        min_value=0,
        max_value=MAX_PENALIZER,
        required=False,
        help_text="Empty means none, or 0.1 as published.",
    )
    seed = forms.IntegerField(min_value=0, max_value=2**31 - 1, initial=0)

    def __init__(self, data: Any, cohort: Cohort) -> None:
        self.cohort, usual = cohort, cohort.schema.cohort
        self._usable = {
            key: column.predictor(cohort.cases).count() for key, column in cohort.columns.items()
        }
        base = map(cohort.find, usual.base)
        added = (cohort.find(name, extracted_first=True) for name in usual.added)
        least = max(1, LEAST_SHARE * len(cohort.cases))
        initial: dict[str, Any] = {
            role: [
                column.key for column in columns if column and self._usable[column.key] >= fewest
            ]
            for role, columns, fewest in [
                ("alone", cohort.main_columns, 1),
                ("base", base, least),
                ("added", added, least),
            ]
        }
        endpoints = cohort.sources.endpoints
        super().__init__(data, initial=initial | {"endpoints": endpoints})
        keys = [(key, key) for key in cohort.columns]
        offer(
            self,
            endpoints=list(zip(endpoints, endpoints, strict=True)),
            **dict.fromkeys(ROLES, keys),
        )

    def chosen(self, role: str) -> list[Column]:
        return [self.cohort.columns[key] for key in self.cleaned_data[role]]

    def rows(self) -> dict[str, list[dict[str, Any]]]:
        ticked = {role: self[role].value() or () for role in ROLES}
        shown = {column.key for column in self.cohort.main_columns}.union(*ticked.values())
        rows: dict[str, list[dict[str, Any]]] = {"main": [], "others": []}
        in_order = dict.fromkeys(
            [*self.initial["base"], *self.initial["added"], *self.cohort.columns]
        )
        for key in in_order:
            if self._usable[key]:
                roles = [(role, key in ticked[role]) for role in ROLES]
                row = {
                    "column": self.cohort.columns[key],
                    "usable": self._usable[key],
                    "roles": roles,
                }
                rows["main" if key in shown else "others"].append(row)
        return rows
