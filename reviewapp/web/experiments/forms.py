from typing import Any

from django import forms

from extraction.llm.plan import DEFAULT_CONTEXT
from extraction.schema import Schema
from reviewapp.analyses.stability.operations import FEWEST_POSITIVES, LEAST_KAPPA
from reviewapp.experiments.design import MAX_RUNS, Design
from reviewapp.experiments.operations import USUAL_CASES
from reviewapp.names import NAME_LENGTH, free_name, suggest_name
from reviewapp.runs.planning import MAX_SEED
from reviewapp.studies.models import Split, Study
from reviewapp.web.forms import ReferenceField, offer
from reviewapp.web.runs.forms import variant_choices

TEMPERATURES = [step / 10 for step in range(11)]
USUAL_VARIANTS = 3


class GridForm(forms.Form):
    models = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    variants = forms.MultipleChoiceField(
        label="Prompt variants", widget=forms.CheckboxSelectMultiple({"class": "columns"})
    )
    temperatures = forms.TypedMultipleChoiceField(
        choices=[(temperature, f"{temperature:g}") for temperature in TEMPERATURES],
        coerce=float,
        widget=forms.CheckboxSelectMultiple({"class": "in-a-row"}),
    )
    repeats = forms.IntegerField(
        min_value=1,
        max_value=MAX_RUNS,
        help_text="Of each combination, each with a seed of its own.",
    )

    def __init__(
        self, data: Any, *, schema: Schema, models: list[str], initial: dict[str, Any]
    ) -> None:
        super().__init__(data, initial=initial)
        offer(self, models=list(zip(models, models, strict=True)), variants=variant_choices(schema))

    def design(self) -> Design:
        return Design(**{name: self.cleaned_data[name] for name in GridForm.base_fields})


class ExperimentForm(GridForm):
    name = forms.CharField(max_length=NAME_LENGTH)
    split = forms.ModelChoiceField(
        Split.objects.none(), label="Cases", empty_label="Drawn at random", required=False
    )
    cases = forms.IntegerField(
        label="How many, if at random", min_value=1, max_value=1_000_000, initial=USUAL_CASES
    )
    field_keys = forms.MultipleChoiceField(
        label="Fields",
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "columns"}),
        help_text="With none ticked, all are extracted.",
    )
    context = forms.IntegerField(
        label="Context window in tokens",
        min_value=1,
        required=False,
        help_text=f"Empty means {DEFAULT_CONTEXT:,}.",
    )
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, initial=0)

    def __init__(self, data: Any, *, study: Study, models: list[str]) -> None:
        schema = study.schema_version.schema
        initial = {
            "name": suggest_name(among=study.experiments.all()),
            "models": models[:1],
            "variants": [key for key, _ in variant_choices(schema)[:USUAL_VARIANTS]],
            "temperatures": [0.0],
            "repeats": 1,
        }
        super().__init__(data, schema=schema, models=models, initial=initial)
        offer(
            self,
            split=study.splits.filter(used_at=None),
            field_keys=[(field.key, field.label) for field in schema.fields],
        )

    def arguments(self) -> dict[str, Any]:
        data = self.cleaned_data
        shared = {
            "fields": tuple(data["field_keys"]),
            "context": data["context"],
            "seed": data["seed"],
        }
        return {name: data[name] for name in ("name", "split", "cases")} | {
            "design": self.design().model_copy(update=shared)
        }


class LimitsForm(forms.Form):
    least_kappa = forms.FloatField(
        label="Stable from a kappa of",
        min_value=0.05,
        max_value=1,
        required=False,
        widget=forms.NumberInput({"step": "any"}),
    )
    fewest_positives = forms.IntegerField(
        label="Too rare under these votes", min_value=0, max_value=10**6, required=False
    )
    reference = ReferenceField(label="F1 against", required=False, empty_label="No reference")

    def __init__(self, query: dict[str, str], study: Study) -> None:
        latest = study.references.order_by("pk").last()
        usual = {
            "least_kappa": LEAST_KAPPA,
            "fewest_positives": FEWEST_POSITIVES,
            "reference": latest and latest.pk,
        }
        super().__init__(usual | query)
        offer(self, reference=study.references.all())

    def arguments(self) -> dict[str, Any]:
        """Those that can be used; the form shows what is wrong with the rest."""
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value is not None}


class SplitsForm(forms.Form):
    tuning_name = forms.CharField(label="A set for tuning: its name", max_length=NAME_LENGTH)
    tuning_size = forms.IntegerField(
        label="Its cases", min_value=0, max_value=1_000_000, initial=USUAL_CASES
    )
    holdout_name = forms.CharField(label="A holdout: its name", max_length=NAME_LENGTH)
    holdout_size = forms.IntegerField(
        label="Its cases",
        min_value=0,
        max_value=1_000_000,
        initial=USUAL_CASES,
        help_text="With 0, a set is not made.",
    )
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, initial=0)

    def __init__(self, data: Any, study: Study) -> None:
        names = {
            f"{split}_name": free_name(split.capitalize(), among=study.splits.all())
            for split in ("tuning", "holdout")
        }
        super().__init__(data, initial=names)

    def clean(self) -> None:
        if self.data.get("tuning_name") == self.data.get("holdout_name"):
            self.add_error("holdout_name", "Give the two sets different names.")

    def arguments(self) -> dict[str, Any]:
        data = self.cleaned_data
        sizes = {
            data[f"{split}_name"]: data[f"{split}_size"]
            for split in ("tuning", "holdout")
            if data[f"{split}_size"]
        }
        return {
            "sizes": sizes,
            "holdouts": sizes.keys() & {data["holdout_name"]},
            "seed": data["seed"],
        }


class RepairForm(forms.Form):
    variant = forms.ChoiceField(label="Variant to mend")
    rewriter = forms.ChoiceField(label="Model that rewrites it", help_text="Choose the largest.")
    smallest_cluster = forms.IntegerField(
        label="Leave clusters of up to",
        min_value=0,
        max_value=10**6,
        help_text="The paper left those of up to 50 cases.",
    )

    def __init__(self, data: Any, *, variants: list[str], models: list[str], smallest: int) -> None:
        super().__init__(data, initial={"smallest_cluster": smallest})
        offer(
            self,
            variant=list(zip(variants, variants, strict=True)),
            rewriter=list(zip(models, models, strict=True)),
        )
