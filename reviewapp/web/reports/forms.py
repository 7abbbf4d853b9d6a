from django import forms

from reviewapp.studies.models import IDENTIFIER_LENGTH, KIND_LENGTH


class DescribeForm(forms.Form):
    kind = forms.CharField(max_length=KIND_LENGTH, widget=forms.TextInput({"list": "kinds"}))
    date = forms.DateField(
        required=False,
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
    )


class MoveForm(forms.Form):
    case_id = forms.CharField(
        label="The right case's id",
        max_length=IDENTIFIER_LENGTH,
        widget=forms.TextInput({"autocomplete": "off"}),
    )
    may_create = forms.BooleanField(label="The study does not have that case yet", required=False)
