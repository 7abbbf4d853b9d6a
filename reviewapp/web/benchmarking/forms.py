from typing import Any

from django import forms

from reviewapp.benchmarking.embeddings import USUAL_MODEL, USUAL_THRESHOLD, Scoring, choose_scoring
from reviewapp.names import NAME_LENGTH, suggest_name
from reviewapp.runs.models import Run
from reviewapp.runs.servers import offered_models
from reviewapp.studies.models import Study
from reviewapp.web.forms import ReferenceField, offer
from reviewapp.web.runs.forms import ModelOptionsForm, model_choices


class ScoringForm(forms.Form):
    model = forms.ChoiceField(
        label="Embedding model",
        required=False,
        help_text=f"Compares free text. The paper used {USUAL_MODEL}.",
    )
    threshold = forms.FloatField(
        label="Cosine threshold",
        min_value=0.05,
        max_value=1,
        initial=USUAL_THRESHOLD,
        widget=forms.NumberInput({"step": "any"}),
        help_text="Texts match from here up, unless a negation or a side differs.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        models, _ = offered_models("embedding")
        offer(
            self, model=[("", "None: leave free text unscored"), *zip(models, models, strict=True)]
        )
        usual = [model for model in models if model.partition(":")[0] == USUAL_MODEL]
        self.initial.setdefault("model", usual[0] if usual else "")

    def scoring(self) -> Scoring:
        return choose_scoring(**self.cleaned_data)


class BenchmarkForm(ModelOptionsForm):
    name = forms.CharField(max_length=NAME_LENGTH)
    reference = ReferenceField(empty_label=None)
    models = forms.MultipleChoiceField(
        label="Models to run",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each reads the reference's cases, with the same prompts.",
    )
    runs = forms.ModelMultipleChoiceField(
        Run.objects.none(),
        label="Runs that are there already",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    limit = forms.IntegerField(
        label="Only so many cases",
        min_value=1,
        max_value=1_000_000,
        required=False,
        help_text="Drawn at random. Every run is scored on those alone. Empty means all.",
    )

    def __init__(self, data: Any, *, study: Study, models: list[str], reference: str) -> None:
        initial = {"name": suggest_name(among=study.benchmarks.all()), "reference": reference}
        super().__init__(data, study=study, initial=initial)
        offer(
            self,
            reference=study.references.all(),
            runs=study.runs.without_tryouts().filter(cell=None),
            models=model_choices(models),
        )

    def arguments(self) -> dict[str, Any]:
        given = {name: self.cleaned_data[name] for name in ("name", "reference", "models", "limit")}
        return given | {"runs": list(self.cleaned_data["runs"]), "options": self.options()}
