from django import forms
from django.contrib.auth.forms import UsernameField

from extraction.schema import DEFAULT_SCHEMA, built_in_names, built_in_outline
from reviewapp.access.roles import Role
from reviewapp.names import NAME_LENGTH
from reviewapp.web.accounts.forms import NewcomerForm

ROLE_CHOICES = [
    (Role.REVIEWER, "Reviewer: gives verdicts, and between rounds can read and edit any case"),
    (Role.ANALYST, "Analyst: reads and downloads reports, values and results"),
    (Role.COORDINATOR, "Coordinator: runs the study, and reads all that an analyst does"),
]


def _schema_choices() -> list[tuple[str, str]]:
    outlines = {name: built_in_outline(name) for name in built_in_names()}
    return [(name, f"{title} ({fields} fields)") for name, (title, fields) in outlines.items()]


class StudyForm(forms.Form):
    name = forms.CharField(label="Study name", max_length=NAME_LENGTH)
    schema = forms.ChoiceField(
        choices=_schema_choices,
        initial=DEFAULT_SCHEMA,
        widget=forms.RadioSelect,
        help_text="The fields to extract. If your disease is not listed, choose “Any cancer”. "
        "Later you can add fields from the library, or your own.",
    )


class RolesForm(forms.Form):
    roles = forms.TypedMultipleChoiceField(
        choices=ROLE_CHOICES,
        coerce=Role,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With no role, they leave the study. Verdicts that they gave are kept.",
    )


class MemberForm(NewcomerForm):
    username = UsernameField(max_length=150, help_text="Such as their hospital username.")
    name = forms.CharField(
        label="Full name",
        max_length=150,
        required=False,
        help_text="For someone new. Leave it empty to add a person who already has an account.",
    )
    roles = forms.TypedMultipleChoiceField(
        choices=ROLE_CHOICES,
        coerce=Role,
        initial=[Role.REVIEWER],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one role."},
    )
    field_order = ["username", "name", "roles", "uses_directory"]
