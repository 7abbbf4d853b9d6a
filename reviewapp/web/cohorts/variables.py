"""Making a variable: first which one it comes from, and then a form for each way that suits it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.cohorts import recipes
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.columns import Column
from reviewapp.cohorts.making import delete_variable, make_variable
from reviewapp.cohorts.sources import Sources
from reviewapp.names import NAME_LENGTH
from reviewapp.studies.models import Study
from reviewapp.web.forms import offer
from reviewapp.web.pages import Request, post_only, refusals_as_messages, refusals_on, study_page
from reviewapp.web.waiting import may_take_long


class RecipeForm(forms.Form):
    kind: str
    title: str

    name = forms.CharField(label="Name of the new variable", max_length=NAME_LENGTH)

    def __init__(self, data: Any, cohort: Cohort, source: Column) -> None:
        super().__init__(data, prefix=self.kind)
        self.cohort, self.source = cohort, source

    def recipe(self) -> recipes.Recipe:
        raise NotImplementedError

    def start_from(self, recipe: Any) -> None:
        raise NotImplementedError


class RegroupForm(RecipeForm):
    kind, title = "regroup", "Merge its levels"

    reference = forms.CharField(
        label="Compare the others with", required=False, help_text="A group's name. Optional."
    )

    def __init__(self, data: Any, cohort: Cohort, source: Column) -> None:
        super().__init__(data, cohort, source)
        counts = source.by_level(cohort.tallies[source.key])
        # By its label, so that a box keeps to its level if the levels change meanwhile.
        self._boxes = {
            f"level-{level.label.encode().hex()}": level.label for level in source.levels
        }
        for box, level in self._boxes.items():
            label = f"{level} ({counts[level]:,}) goes in"
            self.fields[box] = forms.CharField(label=label, initial=level, required=False)
        self.order_fields([*self._boxes, "reference", "name"])

    def recipe(self) -> recipes.Recipe:
        groups = {level: self.cleaned_data[box] for box, level in self._boxes.items()}
        return recipes.regrouping(self.source, groups, self.cleaned_data["reference"])

    def start_from(self, recipe: recipes.Regrouping) -> None:
        self.initial["reference"] = recipe.reference
        for box, level in self._boxes.items():
            self.initial[box] = recipe.groups.get(level, level)


class CutForm(RecipeForm):
    kind, title = "cut", "Cut it into groups"
    field_order = ["points", "name"]

    points = forms.CharField(
        label="Cut at", help_text="Such as 50, 65. A number at a cut goes in the lower group."
    )

    def recipe(self) -> recipes.Recipe:
        return recipes.cut(self.source, self.cleaned_data["points"])

    def start_from(self, recipe: recipes.Cut) -> None:
        self.initial["points"] = ", ".join(f"{point:.15g}" for point in recipe.points)


class RatioForm(RecipeForm):
    kind, title = "ratio", "Divide it by another"
    field_order = ["below", "name"]

    below = forms.ChoiceField(label="Divide by")

    def __init__(self, data: Any, cohort: Cohort, source: Column) -> None:
        super().__init__(data, cohort, source)
        others = [column for column in cohort.columns.values() if column.key != source.key]
        offer(self, below=[(column.key, column.label) for column in others if column.has_numbers])

    def recipe(self) -> recipes.Recipe:
        return recipes.ratio(self.source, self.cohort.columns[self.cleaned_data["below"]])

    def start_from(self, recipe: recipes.Ratio) -> None:
        self.initial["below"] = recipe.of[1]


@study_page(Permission.READ)
@may_take_long("Making the variable")
def variables(request: Request, study: Study) -> HttpResponse:
    cohort = Cohort(request.user, Sources.current(study))
    changed = None
    if pk := request.GET.get("change"):
        if not pk.isdecimal():
            raise Http404
        changed = get_object_or_404(study.made_variables, pk=pk[:18])
    recipe = cohort.made.recipes.get(changed.key) if changed else None
    source = cohort.columns.get(request.GET.get("of") or (recipe.of[0] if recipe else ""))
    ways = _ways(request, cohort, source) if source else []
    for form in ways:
        if changed:
            form.initial["name"] = changed.name
        if recipe and recipe.kind == form.kind:
            form.start_from(recipe)
        if form.is_valid():
            with refusals_on(form):
                made = make_variable(
                    actor=request.user,
                    cohort=cohort,
                    name=form.cleaned_data["name"],
                    recipe=form.recipe(),
                    instead_of=changed,
                )
                messages.success(request, f"“{made}” can now be used in filters and analyses.")
                return redirect("made_variables", study.pk)
    context = {
        "columns": cohort.columns.values(),
        "source": source,
        "changed": changed,
        "ways": ways,
        "rows": [
            _row(cohort, variable.key) | {"variable": variable} for variable in cohort.sources.made
        ],
    }
    return TemplateResponse(request, "cohorts/variables.html", context)


@post_only
@study_page(Permission.READ)
def delete(request: Request, study: Study, variable_id: int) -> HttpResponse:
    variable = get_object_or_404(study.made_variables, pk=variable_id)
    with refusals_as_messages(request):
        delete_variable(actor=request.user, variable=variable)
        messages.success(request, f"Deleted “{variable}”.")
    return redirect("made_variables", study.pk)


def _ways(request: Request, cohort: Cohort, source: Column) -> list[RecipeForm]:
    has_divisor = sum(column.has_numbers for column in cohort.columns.values()) > 1
    suits: dict[type[RecipeForm], bool] = {
        RegroupForm: bool(source.levels),
        CutForm: source.has_numbers,
        RatioForm: source.has_numbers and has_divisor,
    }
    return [
        way(request.POST if request.POST.get("do") == way.kind else None, cohort, source)
        for way, is_suited in suits.items()
        if is_suited
    ]


def _row(cohort: Cohort, key: str) -> dict[str, object]:
    if (column := cohort.columns.get(key)) is None:
        return {"problem": cohort.made.problems[key]}
    counts = column.by_level(cohort.tallies[column.key])
    if not column.levels:
        counts = {"A number": len(cohort.selection) - sum(counts.values())} | counts
    return {"recipe": cohort.recipe_in_words(column), "counts": counts.items()}
