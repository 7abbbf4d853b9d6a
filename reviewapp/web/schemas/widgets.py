"""Inputs for lists of words, and for the options of a choice."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from django import forms

from extraction.editing.fields import OptionEdit
from reviewapp.files.content import tidy

LONGEST_TEXT = 20_000


def join_words(words: Iterable[str]) -> str:
    return ", ".join(
        '"{}"'.format(word.replace('"', '""')) if word[0] == '"' or {*word} & {*",\n\r"} else word
        for word in words
    )


def split_words(text: str) -> tuple[str, ...]:
    """Parted by commas or line breaks. Quotation marks keep a comma within one."""
    if len(text) > LONGEST_TEXT:
        raise forms.ValidationError(f"Keep a list of words under {LONGEST_TEXT:,} characters.")
    rows = csv.reader(io.StringIO(tidy(text)), skipinitialspace=True)
    return tuple(dict.fromkeys(word.strip() for row in rows for word in row if word.strip()))


class TextField(forms.CharField):
    widget = forms.Textarea({"rows": 3})

    def to_python(self, value: str | None) -> str:
        return tidy(value or "")  # a browser sends every line break as CRLF


class WordsField(forms.Field):
    widget = forms.Textarea({"rows": 1})

    def prepare_value(self, value: str | tuple[str, ...] | None) -> str | None:
        return join_words(value) if isinstance(value, tuple) else value

    def to_python(self, value: str | None) -> tuple[str, ...]:
        return split_words(value or "")


class OptionRow(NamedTuple):
    value: str = ""
    synonyms: str = ""
    was: str = ""


class OptionRows(forms.Widget):
    """The rows share their inputs' names, so they are posted in the order in which they stand."""

    template_name = "schemas/parts/options.html"
    use_fieldset = True

    def value_from_datadict(self, data: Any, files: Mapping[str, Any], name: str) -> Any:
        columns = [data.getlist(f"{name}_{part}") for part in OptionRow._fields]
        return [OptionRow(*row) for row in zip(*columns, strict=False)]

    def format_value(self, value: Any) -> Any:
        return [*value, OptionRow(), OptionRow()][: max(len(value), 2)]


class OptionsField(forms.Field):
    widget = OptionRows

    def prepare_value(self, value: tuple[OptionEdit, ...] | list[OptionRow] | None) -> Any:
        if isinstance(value, tuple):
            return [
                OptionRow(option.value, join_words(option.synonyms), option.was) for option in value
            ]
        return value or []

    def to_python(self, value: list[OptionRow] | None) -> tuple[OptionEdit, ...]:
        rows = [row for row in value or () if tidy(row.value + row.synonyms)]
        if unnamed := [row.synonyms for row in rows if not tidy(row.value)]:
            raise forms.ValidationError(f"The option that is also called “{unnamed[0]}” is empty.")
        return tuple(
            OptionEdit(tidy(row.value), split_words(row.synonyms), row.was) for row in rows
        )
