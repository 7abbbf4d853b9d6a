"""A form for each analysis: a row for each variable, with a box for each role that it can have."""

from collections.abc import Sequence
from typing import Any, ClassVar

from django import forms

from reviewapp.access.actors import Actor
from reviewapp.analyses import cohort_requests as requests
from reviewapp.analyses.models import Analysis
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Column
from reviewapp.cohorts.usual_models import UsualModels
from reviewapp.web.forms import offer


class AnalysisForm(forms.Form):
    kind: ClassVar[str]
    title: ClassVar[str]
    purpose: ClassVar[str]
    button: ClassVar[str]
    roles: ClassVar[dict[str, str]]  # each one's heading

    endpoints: forms.Field = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)

    def __init__(self, data: Any, cohort: Cohort) -> None:
        self.cohort, self.usual = cohort, UsualModels(cohort)
        ticks = {role: [column.key for column in columns] for role, columns in self.ticks().items()}
        endpoints = cohort.sources.endpoints
        super().__init__(data, initial=ticks | {"endpoints": endpoints})
        self._options = [name for name in self.fields if name != "endpoints"]
        for role in self.roles:
            choices = [(key, key) for key in cohort.columns]
            self.fields[role] = forms.MultipleChoiceField(choices=choices, required=False)
        offer(self, endpoints=list(zip(endpoints, endpoints, strict=True)))

    def ticks(self) -> dict[str, Sequence[Column]]:
        raise NotImplementedError

    def start(self, actor: Actor) -> Analysis:
        raise NotImplementedError

    def why_not(self, column: Column, *, is_main: bool) -> str:
        return self.usual.why_not(column) if is_main else self.usual.why_sparse(column)

    def options(self) -> list[forms.BoundField]:
        return [self[name] for name in self._options]

    def has_bad_option(self) -> bool:
        return any(option.errors for option in self.options())

    def rows(self) -> dict[str, list[dict[str, Any]]]:
        ticked = {role: self[role].value() or () for role in self.roles}
        main = {column.key for column in self.cohort.main_columns}.union(*ticked.values())
        first = [*self.usual.base, *self.usual.added, *self.usual.passed_over]
        rows: dict[str, list[dict[str, Any]]] = {"main": [], "others": []}
        for key in dict.fromkeys([*(column.key for column in first), *self.cohort.columns]):
            column, known = self.cohort.columns[key], self.usual.known(self.cohort.columns[key])
            if known or column in self.usual.passed_over:
                is_main = key in main
                boxes = [
                    (role, key in ticked[role], role != "strata" or bool(column.levels))
                    for role in self.roles
                ]
                why = self.why_not(column, is_main=is_main)
                row = {"column": column, "known": known, "why_not": why, "boxes": boxes}
                row["inaccuracy"] = self.usual.why_inaccurate(column)
                row["is_sparse"] = bool(why and self.usual.why_sparse(column))
                row["left_out"] = left_out = self.usual.left_out(column)
                row["cases"] = self.usual.cases - sum(left_out.values())
                rows["main" if is_main else "others"].append(row)
        return rows

    def _asked(self, actor: Actor) -> dict[str, Any]:
        """The arguments that go by the names of its fields."""
        given = {name: self.cleaned_data[name] for name in ("endpoints", *self._options)}
        return {"actor": actor, "cohort": self.cohort} | given

    def _chosen(self, role: str) -> list[Column]:
        return [self.cohort.columns[key] for key in self.cleaned_data[role]]


class ModelForm(AnalysisForm):
    complete_cases = forms.BooleanField(
        label="Complete cases only",
        required=False,
        help_text="Leave out each case that lacks a value. That loses cases, and can bias a ratio.",
    )
    seed = forms.IntegerField(min_value=0, max_value=2**31 - 1, initial=0)


class CoxForm(ModelForm):
    kind, title, button = "cox", "Cox model", "Fit the model"
    purpose = (
        "A hazard ratio for each variable, allowing for the others. Missing values are imputed, so "
        "their cases stay in. Strata allow for a variable without giving it a ratio."
    )
    roles = {"variables": "In the model", "strata": "Strata"}

    endpoints = forms.ChoiceField(label="Endpoint", widget=forms.RadioSelect)

    def __init__(self, data: Any, cohort: Cohort) -> None:
        super().__init__(data, cohort)
        self.initial["endpoints"] = next(iter(cohort.sources.endpoints), None)

    def clean_endpoints(self) -> list[str]:
        return [self.cleaned_data["endpoints"]]

    def ticks(self) -> dict[str, Sequence[Column]]:
        return {"variables": [*self.usual.base, *self.usual.added]}

    def start(self, actor: Actor) -> Analysis:
        return requests.fit_cox_model(
            variables=self._chosen("variables"), strata=self._chosen("strata"), **self._asked(actor)
        )


class AddedValueForm(ModelForm):
    kind, title, button = "survival", "Added value", "Compare the two models"
    purpose = (
        "Whether some variables predict anything that a baseline model does not. Missing values "
        "are imputed, so their cases stay in."
    )
    roles = {"base": "Baseline model", "added": "Added to it"}

    as_published = forms.BooleanField(
        label="As published",
        required=False,
        help_text="The paper's complete cases, penalizer and intervals, to compare with it.",
    )
    penalizer = forms.FloatField(
        label="Ridge penalizer",
        min_value=0,
        max_value=requests.MAX_PENALIZER,
        required=False,
        help_text="Empty means none, or 0.1 as published. A penalised model uses complete cases.",
    )
    field_order = ["complete_cases", "as_published", "penalizer", "seed"]

    def ticks(self) -> dict[str, Sequence[Column]]:
        return {"base": self.usual.base, "added": self.usual.added}

    def start(self, actor: Actor) -> Analysis:
        return requests.measure_added_value(
            base=self._chosen("base"), added=self._chosen("added"), **self._asked(actor)
        )


class UnivariateForm(AnalysisForm):
    kind, title, button = "univariate", "Each variable on its own", "Test each on its own"
    purpose = "A log-rank test, a hazard ratio and curves for each, from the cases that have it."
    roles = {"alone": "Test it"}

    as_published = forms.BooleanField(
        label="As published", required=False, help_text="Raw p-values decide, as in the paper."
    )

    def ticks(self) -> dict[str, Sequence[Column]]:
        known = filter(self.usual.known, self.cohort.main_columns)
        return {"alone": [column for column in known if not self.usual.why_inaccurate(column)]}

    def why_not(self, column: Column, *, is_main: bool) -> str:
        return ""

    def start(self, actor: Actor) -> Analysis:
        return requests.screen_variables(variables=self._chosen("alone"), **self._asked(actor))


FORMS = {form.kind: form for form in (CoxForm, AddedValueForm, UnivariateForm)}
