from django import forms

from reviewapp.files.encodings import ENCODINGS


def encoding_field() -> forms.ChoiceField:
    return forms.ChoiceField(
        help_text="Only for text whose accents or letters come out wrong.",
        choices=[("", "Unicode, or else Western European"), *ENCODINGS.items()],
        required=False,
    )
