from django import forms

from reviewapp.files.encodings import ENCODINGS


def encoding_field() -> forms.ChoiceField:
    return forms.ChoiceField(
        label="Encoding, if letters come out wrong",
        choices=[("", "Unicode, or else Western European"), *ENCODINGS.items()],
        required=False,
    )
