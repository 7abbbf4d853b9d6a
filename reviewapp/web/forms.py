"""What forms share."""

from typing import Any

from django import forms

from reviewapp.files.sources import File
from reviewapp.references.models import Reference


class FileForm(forms.Form):
    file = forms.FileField()

    def read(self) -> File:
        upload = self.cleaned_data["file"]
        return File(upload.name, upload.file)


class ReferenceField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def __init__(self, **options: Any) -> None:
        super().__init__(Reference.objects.none(), **options)

    def label_from_instance(self, reference: Reference) -> str:
        return reference.label


def offer(form: forms.BaseForm, **choices: Any) -> None:
    """Give fields the choices, or the query set, that depend on the study."""
    for name, offered in choices.items():
        field = form.fields[name]
        kind = "queryset" if isinstance(field, forms.ModelChoiceField) else "choices"
        setattr(field, kind, offered)
