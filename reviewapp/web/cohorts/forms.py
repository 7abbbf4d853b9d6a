from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django import forms

from extraction.schema.cohort import GAPS
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Cell, Column
from reviewapp.cohorts.filters import Condition
from reviewapp.names import NAME_LENGTH
from reviewapp.web.forms import offer

_PARTS = ("levels", "low", "high")


class FilterForm(forms.Form):
    """It is laid out as the distributions themselves, with a box to tick on each bar."""

    field = forms.ChoiceField(label="A field's value", required=False)
    # Not `contains`, since a control of that name hides its form's own method from scripts.
    mentions = forms.CharField(max_length=100, required=False)
    name = forms.CharField(label="Save as", max_length=NAME_LENGTH, required=False)

    def __init__(self, data: Any, cohort: Cohort, conditions: Sequence[Condition]) -> None:
        super().__init__(data)
        self.cohort = cohort
        self._labels = {field.key: field.label for field in cohort.sources.dataset.fields}
        offer(self, field=list(self._labels.items()))
        for key, column in cohort.columns.items():
            levels = [*(level.label for level in column.levels), *GAPS]
            choices = list(zip(levels, levels, strict=True))
            self.fields[f"{key}-levels"] = forms.MultipleChoiceField(
                choices=choices, required=False
            )
            for end, word in [] if column.levels else [("low", "from"), ("high", "up to")]:
                widget = forms.NumberInput(
                    {"aria-label": f"{column.label} {word}", "placeholder": word}
                )
                self.fields[f"{key}-{end}"] = forms.FloatField(required=False, widget=widget)
        for condition in conditions:
            if condition.contains:
                self.initial.update(field=condition.on, mentions=condition.contains)
            else:
                self.initial.update(
                    {f"{condition.on}-{part}": getattr(condition, part) for part in _PARTS}
                )

    def conditions(self) -> Iterator[Condition]:
        data = self.cleaned_data
        for key, column in self.cohort.columns.items():
            parts = {part: data.get(f"{key}-{part}") for part in _PARTS}
            if any(given not in (None, []) for given in parts.values()):
                yield Condition.model_validate({"on": key, "label": column.label} | parts)
        if data["field"] and data["mentions"]:
            yield Condition(
                on=data["field"], label=self._labels[data["field"]], contains=data["mentions"]
            )

    def panels(self) -> dict[str, list[dict[str, Any]]]:
        main = {column.key for column in self.cohort.main_columns}
        panels = [self._panel(column) for column in self.cohort.columns.values()]
        return {
            "main": [panel for panel in panels if panel["column"].key in main],
            "others": [panel for panel in panels if panel["column"].key not in main],
        }

    def _panel(self, column: Column) -> dict[str, Any]:
        tally, boxes = self.cohort.tallies[column.key], self[f"{column.key}-levels"]
        ticked = boxes.value() or ()
        counts = column.by_level(tally)
        counts |= {level: 0 for level in ticked if level not in counts}
        bars = [
            {"level": level, "count": count, "is_ticked": level in ticked, "is_gap": level in GAPS}
            for level, count in counts.items()
        ]
        panel = {"column": column, "name": boxes.html_name, "bars": bars}
        if column.levels:
            return panel
        return panel | {
            "spread": _spread(tally),
            "limits": [self[f"{column.key}-{end}"] for end in ("low", "high")],
        }


def _spread(tally: Counter[Cell]) -> str:
    if numbers := {cell: count for cell, count in tally.items() if isinstance(cell, float)}:
        median = np.median(np.repeat(list(numbers), list(numbers.values())))
        return f"Median {median:g}, from {min(numbers):g} to {max(numbers):g}"
    return "No numbers"
