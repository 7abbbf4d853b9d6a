"""The shape of what the review screen posts. The operations judge its meaning."""

from django import forms


class VerdictForm(forms.Form):
    verdict = forms.ChoiceField(
        choices=[("agree", "Agree"), ("disagree", "Disagree"), ("none", "None yet")]
    )
    revision = forms.IntegerField(min_value=0)
    proposed = forms.CharField(required=False)
    cause = forms.CharField(required=False)
    comment = forms.CharField(required=False)


class DraftForm(forms.Form):
    revision = forms.IntegerField(min_value=0)
    answer = forms.CharField(required=False)


class SubmitForm(forms.Form):
    revisions = forms.IntegerField(min_value=0)
