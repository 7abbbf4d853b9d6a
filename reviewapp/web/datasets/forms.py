from collections.abc import Collection
from typing import Any

from django import forms

from extraction.schema.lineage import counterparts
from extraction.values import Span
from reviewapp.datasets.adopting import Source
from reviewapp.web.forms import offer


class AdoptionForm(forms.Form):
    extent = forms.ChoiceField(
        label="Adopt",
        choices=[("all", "All its fields"), ("some", "Only some fields")],
        initial="all",
        widget=forms.RadioSelect,
    )
    field_keys = forms.MultipleChoiceField(
        label="Fields", required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: Any, *, source: Source, fields: Collection[str] = ()) -> None:
        super().__init__(data)
        renamed = counterparts(source.schema_version.schema, source.study.schema_version.schema)
        given = (renamed[key].field for key in source.field_keys if key in renamed)
        self.labels = {field.key: field.label for field in given}
        offer(self, field_keys=self.labels)
        if ticked := [key for key in self.labels if key in fields]:
            self.initial = {"extent": "some", "field_keys": ticked}

    def clean(self) -> None:
        if self.cleaned_data.get("extent") == "all":
            self.cleaned_data["field_keys"] = []
        elif self.cleaned_data.get("field_keys") == []:
            self.add_error("field_keys", "Tick the fields to adopt.")

    @property
    def chosen(self) -> list[str]:
        """Nothing stands for all."""
        return list((self.cleaned_data if self.is_bound else self.initial).get("field_keys", []))


class PassageForm(forms.Form):
    """Where the page's script found the passage that was chosen as evidence."""

    report = forms.IntegerField(min_value=1, max_value=2**63 - 1, required=False)
    start = forms.IntegerField(min_value=0, required=False)
    end = forms.IntegerField(min_value=0, required=False)

    @property
    def span(self) -> Span | None:
        data = self.cleaned_data
        return data["report"] and Span(data["report"], data["start"] or 0, data["end"] or 0)
