from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from extraction.editing.fields import DEFAULT_GROUP, TYPES_WITH, FieldEdit
from extraction.editing.terms import places
from extraction.fields import FieldType
from extraction.llm.prompts import standard_role
from extraction.schema import Schema, built_in_names, built_in_outline
from extraction.schema.charlson import CharlsonRule
from extraction.schema.variants import ReplyStyle, Variant
from reviewapp.benchmarking.models import DraftTrial
from reviewapp.benchmarking.trials import USUAL_CASES
from reviewapp.references.answers import latest_references
from reviewapp.references.models import Reference
from reviewapp.studies.models import Case, Study
from reviewapp.studies.schemas import Mistaken
from reviewapp.web.forms import FileForm, offer
from reviewapp.web.pages import refusals_on
from reviewapp.web.runs.forms import model_choices
from reviewapp.web.schemas.widgets import OptionsField, TextField, WordsField

TYPE_NAMES = {
    FieldType.CHOICE: "Choice: one of a set of options",
    FieldType.MULTIPLE_CHOICE: "Multiple choice: any of a set of options",
    FieldType.NUMBER: "Number",
    FieldType.TNM: "TNM stage",
    FieldType.DATE: "Date",
    FieldType.LIST: "List",
    FieldType.TEXT: "Text",
    FieldType.RECORDS: "Records: dated events or treatments",
}


@contextmanager
def mistakes_on(form: forms.Form) -> Iterator[None]:
    """Show each mistake at its input, and any other refusal above the form."""
    with refusals_on(form):
        try:
            yield
        except Mistaken as refusal:
            for mistake in refusal.mistakes:
                form.add_error(
                    mistake.setting if mistake.setting in form.fields else None, mistake.message
                )


class StartForm(forms.Form):
    CURRENT, NOTHING = "current", "nothing"

    origin = forms.ChoiceField(label="Start from", widget=forms.RadioSelect, initial=CURRENT)

    def __init__(self, data: Any, *, study: Study) -> None:
        super().__init__(data)
        offer(
            self,
            origin=[
                (self.CURRENT, f"The current schema: {study.schema_version}"),
                *(
                    (
                        f"built_in:{name}",
                        f"A copy of the built-in schema: {built_in_outline(name)[0]}",
                    )
                    for name in built_in_names()
                ),
                (self.NOTHING, "Nothing: an empty schema"),
            ],
        )


class ImportForm(FileForm):
    file = forms.FileField(
        label="Schema file",
        widget=forms.FileInput({"accept": ".toml,.txt,.csv,.xlsx"}),
        help_text="A .toml file from another study, or a REDCap data dictionary.",
    )


class AboutForm(forms.Form):
    title = forms.CharField(help_text="The model is told that this is the registry's subject.")
    guidance = TextField(
        required=False,
        help_text="What holds for every field, such as which report to trust when two disagree. "
        "The model and the reviewers both read it.",
    )


class LimitField(forms.FloatField):
    def prepare_value(self, value: object) -> object:
        """200, not 200.0."""
        return str(value).removesuffix(".0") if isinstance(value, float) else value


class FieldForm(forms.Form):
    label = forms.CharField(help_text="What reviewers see, such as “Tumour size”.")
    key = forms.CharField(
        required=False,
        help_text="Its name in exported tables: small letters, digits and underscores.",
    )
    group = forms.CharField(
        required=False,
        widget=forms.TextInput({"list": "groups", "placeholder": DEFAULT_GROUP}),
        help_text="The heading that it is shown under.",
    )
    type = forms.ChoiceField(choices=[(type_.value, name) for type_, name in TYPE_NAMES.items()])
    options = OptionsField(
        required=False,
        help_text="Part synonyms with commas. “Not inferred” is always possible, so leave it out.",
    )
    unit = forms.CharField(required=False)
    minimum = LimitField(required=False)
    maximum = LimitField(required=False)
    integer = forms.BooleanField(
        label="Whole numbers only",
        required=False,
        help_text="Tick this for a count, so that “2 of 28” and “3 + 4” are read.",
    )
    of_several = forms.TypedChoiceField(
        label="Of several numbers",
        required=False,
        empty_value=None,
        choices=[("", "Take none"), ("greatest", "Take the greatest"), ("sum", "Add the counts")],
        help_text="As in “18 x 13 mm”, or “2/15 left, 1/20 right”.",
    )
    of_range = forms.TypedChoiceField(
        label="Of a range",
        required=False,
        empty_value=None,
        choices=[
            ("", "Take none"),
            ("lower", "Take the lower end"),
            ("middle", "Take the middle"),
            ("higher", "Take the higher end"),
        ],
        help_text="As in “2 to 3 cm”.",
    )
    of_ratio = forms.TypedChoiceField(
        label="Of a count out of a total",
        required=False,
        empty_value=None,
        choices=[("", "Go by the label"), ("part", "Take the count"), ("whole", "Take the total")],
        help_text="As in “2 of 28”. A label such as “Nodes examined” takes the 28.",
    )
    subject = forms.CharField(
        label="Each record names a",
        required=False,
        help_text="Such as “site” or “regimen”. List as options those that go by several names; "
        "any other is kept as written.",
    )
    lasting = forms.BooleanField(label="A record has an end as well as a start", required=False)
    when = forms.ChoiceField(
        label="When it is about",
        required=False,
        choices=[
            ("", "No time in particular: read the reports together"),
            ("latest", "The latest answer in any note"),
            ("earliest", "The earliest answer"),
            ("nearest", "The answer nearest to the index date"),
        ],
        help_text="The last three keep a dated answer for each note, through all of follow-up.",
    )
    definition = TextField(
        help_text="The model and the reviewers read this same text. Settle the doubtful cases."
    )
    cues = WordsField(
        label="Cue words",
        required=False,
        help_text="Words that stand just before the answer in a report, parted by commas.",
    )
    prompt = forms.ChoiceField(
        widget=forms.RadioSelect,
        initial="P1",
        choices=[
            ("P1", "P1: take only what a report states"),
            ("P2", "P2: the model may also work it out from the reports"),
        ],
    )

    # For each setting that only some types have, those types.
    types_with = {name: " ".join(types) for name, types in TYPES_WITH.items()}
    types_with["when"] = " ".join(kind for kind in FieldType if kind is not FieldType.RECORDS)

    def clean(self) -> None:
        # What is left in the hidden inputs of another type must not hold up the form.
        for name, types in TYPES_WITH.items():
            if self.cleaned_data.get("type") not in types:
                self.errors.pop(name, None)
        if self.cleaned_data.get("of_ratio"):  # which is read only for a whole number
            self.cleaned_data["integer"] = True

    def edit(self) -> FieldEdit:
        return FieldEdit(**self.cleaned_data)


class VariantForm(forms.Form):
    label = forms.CharField(label="Name", help_text="Such as “Brief”. The model does not see it.")
    role = TextField(
        label="Opening",
        required=False,
        help_text="Tells the model who it is and what the task is.",
    )
    guidance = TextField(required=False, help_text="Holds for every field.")
    request = TextField(
        required=False, help_text="Follows the reports, such as “Extract from the reports above.”"
    )
    reply = forms.TypedChoiceField(
        label="Form of the reply",
        choices=[
            (ReplyStyle.SHORT, "Short, as is standard"),
            (ReplyStyle.FULL, "Full: every field, under its whole key"),
        ],
        required=False,
        empty_value=ReplyStyle.SHORT,
        help_text="A short reply may leave out a field whose cue words are not in the reports.",
    )

    def __init__(self, data: Any, *, schema: Schema, variant: Variant | None) -> None:
        super().__init__(data, initial=variant.model_dump() if variant else {})
        self.keys = list(schema.by_key)
        self.fields["role"].widget.attrs["placeholder"] = standard_role(schema)
        self.fields["guidance"].widget.attrs["placeholder"] = schema.guidance
        for field in schema.fields:
            self.fields[f"definition-{field.key}"] = TextField(
                label=field.label,
                required=False,
                initial=variant and variant.definitions.get(field.key),
                widget=forms.Textarea({"rows": 1, "placeholder": field.definition}),
            )

    def definitions(self) -> list[forms.BoundField]:
        return [self[f"definition-{key}"] for key in self.keys]

    def variant(self) -> Variant:
        data = self.cleaned_data
        return Variant(
            **{name: data[name] for name in self.base_fields},
            definitions={key: text for key in self.keys if (text := data[f"definition-{key}"])},
        )


class TryForm(forms.Form):
    case = forms.CharField(
        widget=forms.TextInput({"list": "cases", "autocomplete": "off"}),
        help_text="The id of any case of the study.",
    )
    model = forms.ChoiceField(widget=forms.RadioSelect)

    def __init__(self, data: Any, *, study: Study, models: list[str], initial: Any) -> None:
        super().__init__(data, initial=initial)
        self.study = study
        offer(self, model=model_choices(models))

    def clean_case(self) -> Case:
        identifier = self.cleaned_data["case"]
        if case := self.study.cases.filter(identifier=identifier).first():
            return case
        raise forms.ValidationError(f"The study has no case “{identifier}”.")


class TrialForm(forms.Form):
    reference = forms.ModelChoiceField(Reference.objects.none(), empty_label=None)
    model = forms.ChoiceField(widget=forms.RadioSelect)
    limit = forms.IntegerField(
        label="Cases, at most",
        min_value=1,
        max_value=100_000,
        initial=USUAL_CASES,
        help_text="The first ones of the reference, so that each try reads the same. Each case is "
        "read twice, and those of a holdout are left out.",
    )

    def __init__(
        self, data: Any, *, study: Study, models: list[str], initial: Any, last: DraftTrial | None
    ) -> None:
        super().__init__(data, initial=initial | {"reference": last and last.reference})
        self.references = latest_references(study).filter(withdrawn_at=None)
        offer(self, reference=self.references, model=model_choices(models))


class TermForm(forms.Form):
    term = forms.CharField(max_length=200)
    place = forms.ChoiceField(label="File under")

    def __init__(self, *args: Any, rule: CharlsonRule | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offered = [("", "Not filed"), *(places(rule).items() if rule else ())]
        offer(self, place=offered)
