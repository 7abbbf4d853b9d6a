from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from django import forms

from extraction.llm.modes import Mode
from extraction.llm.plan import DEFAULT_CONTEXT
from extraction.schema import Schema
from extraction.schema.variants import STANDARD
from reviewapp.names import NAME_LENGTH, suggest_name
from reviewapp.runs.holdings import report_kinds_of
from reviewapp.runs.models import PATTERNS
from reviewapp.runs.planning import (
    MAX_SEED,
    MAX_TEMPERATURE,
    MAX_VOTES,
    VOTING_TEMPERATURE,
    ModelOptions,
)
from reviewapp.runs.reuse import Reusing
from reviewapp.runs.selection import Selection
from reviewapp.studies.models import Study
from reviewapp.web.forms import offer

PATTERNS_LABEL = "patterns: built-in rules, not a language model. Instant, and a baseline."


def variant_choices(schema: Schema) -> list[tuple[str, str]]:
    return [(STANDARD, "Standard"), *((key, each.label) for key, each in schema.variants.items())]


def model_choices(models: list[str]) -> list[tuple[str, str]]:
    """The servers' models, and then the built-in one."""
    return [*zip(models, models, strict=True), (PATTERNS, PATTERNS_LABEL)]


class ModelOptionsForm(forms.Form):
    mode = forms.TypedChoiceField(
        choices=[(mode.value, mode.label) for mode in Mode], coerce=int, initial=ModelOptions.mode
    )
    context = forms.IntegerField(
        label="Context window in tokens",
        min_value=1,
        required=False,
        help_text=f"Empty means {DEFAULT_CONTEXT:,}. A longer case is read in parts.",
    )
    temperature = forms.FloatField(
        min_value=0,
        max_value=MAX_TEMPERATURE,
        required=False,
        help_text=f"Empty means 0, or {VOTING_TEMPERATURE} with several votes.",
    )
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, initial=0)
    threads = forms.IntegerField(
        label="CPU threads",
        min_value=1,
        max_value=1024,
        required=False,
        help_text="Empty leaves it to Ollama.",
    )
    variant = forms.ChoiceField(label="Prompt variant", initial=STANDARD, required=False)
    votes = forms.IntegerField(
        min_value=1,
        max_value=MAX_VOTES,
        initial=1,
        required=False,
        help_text="An odd number. Each case is asked so often, and the commonest answer wins.",
    )

    def __init__(self, data: Any, *, study: Study, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        offer(self, variant=variant_choices(study.schema_version.schema))

    def option_fields(self) -> list[forms.BoundField]:
        return [self[each.name] for each in fields(ModelOptions)]

    def options(self) -> ModelOptions:
        given = {each.name: self.cleaned_data[each.name] for each in fields(ModelOptions)}
        return ModelOptions(
            **{name: each for name, each in given.items() if each not in (None, "")}
        )


class RunForm(ModelOptionsForm):
    name = forms.CharField(label="Run name", max_length=NAME_LENGTH)
    model = forms.ChoiceField(widget=forms.RadioSelect)
    limit = forms.IntegerField(
        label="Only the first cases",
        min_value=1,
        max_value=1_000_000,
        required=False,
        help_text="Try a model on a few, then add the rest from the run's page. Empty means all.",
    )

    kinds = forms.MultipleChoiceField(
        label="Kinds of report",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, all are read.",
    )
    days_before = forms.IntegerField(label="From days before the index date", required=False)
    days_after = forms.IntegerField(
        label="Up to days after the index date",
        required=False,
        help_text="In place of the study's landmark. Undated reports are then left out.",
    )
    late_reports = forms.BooleanField(
        label="Read reports from after the landmark too",
        required=False,
        help_text="They can give the outcome away, so survival models cannot use such a run.",
    )

    field_keys = forms.MultipleChoiceField(
        label="Fields",
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "columns"}),
        help_text="With none ticked, all are extracted.",
    )

    afresh = forms.BooleanField(
        label="Ask afresh",
        required=False,
        help_text="Otherwise an earlier answer is reused wherever nothing has changed.",
    )
    same_model = forms.BooleanField(
        label="This model has not been replaced since its earlier runs",
        required=False,
        help_text="Only for llama-server and vLLM, which cannot show that themselves.",
    )

    def __init__(
        self, data: Any, *, study: Study, models: list[str], fields: Sequence[str] = ()
    ) -> None:
        initial = {
            "name": suggest_name(among=study.runs.all()),
            "model": [*models, PATTERNS][0],
            "field_keys": fields,
        }
        super().__init__(data, study=study, initial=initial)
        offer(
            self,
            model=model_choices(models),
            kinds=[(kind, kind.capitalize()) for kind in report_kinds_of(study)],
            field_keys=[(each.key, each.label) for each in study.schema_version.schema.fields],
        )

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        """The settings that most runs leave alone."""
        return [
            (
                "Which reports",
                [self[name] for name in ("kinds", "days_before", "days_after", "late_reports")],
            ),
            ("Which fields", [self["field_keys"]]),
            ("How a language model is asked", self.option_fields()),
            ("Reusing earlier answers", [self["afresh"], self["same_model"]]),
        ]

    def arguments(self) -> dict[str, Any]:
        data = self.cleaned_data
        return {
            "name": data["name"],
            "model": data["model"],
            "limit": data["limit"],
            "fields": data["field_keys"],
            "selection": Selection.asked(
                data["kinds"], data["days_before"], data["days_after"], late=data["late_reports"]
            ),
            "options": self.options(),
            "reusing": Reusing(data["afresh"], data["same_model"]),
        }
