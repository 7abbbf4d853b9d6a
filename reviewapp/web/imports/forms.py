import shutil
import tempfile
import zipfile
from pathlib import PurePath
from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from reviewapp.files.dates import DateOrder
from reviewapp.files.limits import MAX_FILE_BYTES
from reviewapp.files.sources import File
from reviewapp.files.tables import Column
from reviewapp.files.wide import WIDE, is_wide
from reviewapp.imports.kinds import Options
from reviewapp.imports.models import Import
from reviewapp.names import NAME_LENGTH
from reviewapp.web.imports.encoding import encoding_field

NAMED = ("values", "verdicts", "reference")


class SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class SeveralFilesField(forms.FileField):
    """Gives one File: that which was chosen, or a zip of them."""

    widget = SeveralFilesInput(
        {
            "data-most-bytes": MAX_FILE_BYTES,
            "data-most-files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        }
    )

    def clean(self, data: "list[UploadedFile[bytes]]", initial: object = None) -> File:
        if len(data or ()) < 2:
            upload = super().clean(data[0] if data else None, initial)
            return File(upload.name, upload.file)
        with zipfile.ZipFile(stream := tempfile.TemporaryFile(), "w") as archive:
            for chosen in data:
                with archive.open(chosen.name or "", "w", force_zip64=True) as member:
                    shutil.copyfileobj(chosen, member)
        return File(f"{len(data)} files.zip", stream)


def name_field(kind: str) -> forms.CharField:
    help_text = (
        "A name that is in use adds to that set, as a new version. An export brings its own."
    )
    is_reference = kind == "reference"
    return forms.CharField(
        max_length=NAME_LENGTH, required=not is_reference, help_text=help_text * is_reference
    )


def random_sample_field() -> forms.BooleanField:
    return forms.BooleanField(
        label="Its cases are a simple random sample of the study's",
        help_text="Cox models then use it to correct their hazard ratios for extraction error. "
        "Tick this only if chance alone picked the cases, and their number was fixed beforehand.",
        required=False,
    )


class UploadForm(forms.Form):
    file = SeveralFilesField()

    def __init__(self, *args: Any, kind: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if kind in NAMED:
            self.fields = {"name": name_field(kind), **self.fields}
        if kind == "reference":
            self.fields["random_sample"] = random_sample_field()

    @property
    def name(self) -> str:
        """A table that is given none is named after its file. An exported zip has its own."""
        file = PurePath(self.cleaned_data["file"].name)
        if "name" not in self.fields or file.suffix.lower() == ".zip":
            return str(self.cleaned_data.get("name", ""))
        return str(self.cleaned_data["name"] or file.stem[:NAME_LENGTH])


class ChoicesForm(forms.Form):
    date_order = forms.ChoiceField(
        label="Dates such as 03/04/2019 have",
        choices=[
            ("", "the order that the other dates show"),
            (DateOrder.DAY_FIRST, "the day first"),
            (DateOrder.MONTH_FIRST, "the month first"),
        ],
        required=False,
    )
    encoding = encoding_field()

    def __init__(self, data: Any, begun: Import, columns: list[Column]) -> None:
        table = begun.table or {"headings": [], "mapping": {}}
        mapping = {f"column-{name}": heading for name, heading in table["mapping"].items()}
        super().__init__(data, initial=begun.options | mapping)
        self.is_wide = is_wide(table["mapping"])
        self.columns = columns if begun.table else []
        if begun.kind in NAMED:
            self.fields = {"name": name_field(begun.kind), **self.fields}
        if not (begun.table or begun.kind == "reports") or begun.kind in ("verdicts", "codes"):
            del self.fields["date_order"]
        if begun.kind == "reference" and begun.table:
            self.fields["random_sample"] = random_sample_field()
            if begun.upload.study.references.filter(name=begun.options.get("name")).exists():
                self.fields["replace"] = forms.BooleanField(
                    label="Drop the answers that were imported under this name before",
                    help_text="Otherwise this file adds to them, and corrects what it gives again.",
                    required=False,
                )
        self.others = [self[name] for name in self.fields]
        for column in self.columns:
            self.fields[f"column-{column.name}"] = forms.ChoiceField(
                label=column.label or column.name.replace("_", " ").capitalize(),
                choices=[("", "(none)"), *((heading, heading) for heading in table["headings"])],
                required=False,
            )

    def main_columns(self) -> list[forms.BoundField]:
        return [self[f"column-{column.name}"] for column in self.columns if WIDE not in column.name]

    def field_columns(self) -> list[forms.BoundField]:
        return [self[f"column-{column.name}"] for column in self.columns if WIDE in column.name]

    def options(self) -> Options:
        given = self.cleaned_data
        columns = {column.name: given[f"column-{column.name}"] for column in self.columns}
        if "encoding" in self.changed_data:  # and with it the headings
            columns = {}
        # A column that is needed and was not chosen stays missing, and is named as such.
        needed = {column.name for column in self.columns if column.required}
        return Options(
            name=given.get("name", ""),
            random_sample=given.get("random_sample", False),
            replace=given.get("replace", False),
            columns={
                name: heading for name, heading in columns.items() if heading or name not in needed
            },
            date_order=given.get("date_order") or None,
            encoding=given["encoding"] or None,
        )
