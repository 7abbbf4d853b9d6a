"""Shapes only. The operations judge their meaning."""

from typing import Any

from rest_framework import serializers as shapes

from reviewapp.analyses.models import Analysis
from reviewapp.analyses.outdated import Result
from reviewapp.analyses.requests import Present
from reviewapp.names import NAME_LENGTH
from reviewapp.references.models import Answer, Reference
from reviewapp.runs import values
from reviewapp.studies.models import Study

Shape = shapes.Serializer[Any]


class Text(shapes.CharField):
    """Never a number, in which an id has already lost its leading zeros."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


class StudyShape(shapes.ModelSerializer[Study]):
    class Meta:
        model = Study
        fields = ["id", "name", "is_synthetic", "created_at"]


class ReportShape(Shape):
    case_id = Text()
    text = Text()
    kind = Text(required=False)
    date = shapes.DateField(required=False)
    index_date = shapes.DateField(required=False)
    report_id = Text(required=False)


class ReportsShape(Shape):
    reports = ReportShape(many=True, allow_empty=False)


class GivenValueShape(Shape):
    case_id = Text()
    field = Text()
    value = Text()


class GivenValuesShape(Shape):
    name = Text(max_length=NAME_LENGTH)
    values = GivenValueShape(many=True, allow_empty=False)


class SetAsideShape(Shape):
    place = Text()
    case_id = Text(allow_blank=True)
    cause = Text()


class ImportShape(Shape):
    new = shapes.IntegerField(source="changes.new")
    unchanged = shapes.IntegerField(source="changes.unchanged")
    changed = shapes.IntegerField(source="changes.changed")
    set_aside = SetAsideShape(many=True)
    run = shapes.IntegerField(source="made", allow_null=True)


class NewRunShape(Shape):
    name = Text(max_length=NAME_LENGTH)
    model = Text(max_length=300, help_text="`patterns`, or a language model.")
    field_keys = shapes.ListField(child=Text(), required=False, help_text="By default, all.")
    mode = shapes.ChoiceField([1, 2, 3, 4], default=2)
    limit = shapes.IntegerField(min_value=1, required=False, help_text="The most cases to read.")
    afresh = shapes.BooleanField(default=False, help_text="Reuse no earlier answer.")
    same_model = shapes.BooleanField(
        default=False, help_text="Reuse answers although the model's server gives no digest."
    )


class RunShape(Shape):
    id = shapes.IntegerField()
    name = Text()
    model = Text(allow_blank=True)
    field_keys = shapes.ListField(child=Text())
    created_at = shapes.DateTimeField()


class ProgressShape(Shape):
    run = RunShape()
    status = shapes.ChoiceField(["running", "finished", "paused", "cancelled"])
    problem = Text(source="run.problem", allow_blank=True)
    total = shapes.IntegerField()
    finished = shapes.IntegerField()
    failed = shapes.IntegerField()
    time_left = shapes.DurationField(allow_null=True)
    lacks_worker = shapes.BooleanField()


class FlagShape(Shape):
    message = Text()


class ValueShape(Shape):
    field = Text()
    value = Text(allow_blank=True)
    in_full = Text(allow_blank=True)
    state = Text()
    original = Text(allow_blank=True)
    detail = Text(allow_blank=True)
    flags = FlagShape(many=True)

    def to_representation(self, instance: values.Result) -> dict[str, Any]:
        """By hand, since a page has up to 30,000, and the fields above would take far longer."""
        final = instance.final
        return {
            "field": instance.field.key,
            "value": final.content.plain_answer,
            "in_full": final.content.answer,
            "state": final.state,
            "original": instance.raw.content.plain_answer,
            "detail": final.detail,
            "flags": [{"message": flag.message} for flag in instance.flags],
        }


class CaseValuesShape(Shape):
    case_id = Text()
    values = ValueShape(many=True)


class ReferenceShape(shapes.ModelSerializer[Reference]):
    sha256 = Text(source="digest")
    caution = Text(allow_blank=True, help_text="Why its panel cannot be trusted, if it cannot.")

    class Meta:
        model = Reference
        fields = [
            "id",
            "name",
            "version",
            "kind",
            "sha256",
            "frozen_at",
            "withdrawn_at",
            "has_newer_decisions",
            "caution",
        ]


class AnswerShape(shapes.ModelSerializer[Answer]):
    case_id = Text(source="case.identifier")
    value = Text(source="whole_value", allow_blank=True)

    class Meta:
        model = Answer
        fields = ["case_id", "field", "value", "status", "agree", "disagree", "missing"]


class NewBenchmarkShape(Shape):
    reference = shapes.IntegerField(min_value=1, max_value=2**53)
    runs = shapes.ListField(
        child=shapes.IntegerField(min_value=1, max_value=2**53), allow_empty=False, max_length=100
    )


class AnalysisShape(shapes.ModelSerializer[Analysis]):
    tables = shapes.ListField(source="table_names", child=Text())
    is_outdated = shapes.SerializerMethodField()
    why_outdated = shapes.SerializerMethodField()
    why_unfinished = shapes.SerializerMethodField()
    sources = shapes.SerializerMethodField()
    notes = shapes.SerializerMethodField()
    _present: Present | None = None  # one serves a whole list

    class Meta:
        model = Analysis
        fields = [
            *("id", "kind", "title", "stage", "problem", "notes", "tables"),
            *("is_outdated", "why_outdated", "why_unfinished", "sources"),
        ]

    def to_representation(self, instance: Analysis) -> dict[str, Any]:
        self._present = self._present or Present(instance.study)
        self._result = Result(instance, self._present)
        return super().to_representation(instance)

    def get_is_outdated(self, analysis: Analysis) -> bool:
        return bool(self._result.outdated)

    def get_why_outdated(self, analysis: Analysis) -> list[str]:
        return self._result.outdated

    def get_why_unfinished(self, analysis: Analysis) -> list[str]:
        return self._result.unfinished

    def get_notes(self, analysis: Analysis) -> list[str]:
        return self._result.notes

    def get_sources(self, analysis: Analysis) -> list[str]:
        return self._result.sources


class TableShape(Shape):
    columns = shapes.ListField(child=Text())
    rows = shapes.ListField(child=shapes.ListField(child=shapes.JSONField(allow_null=True)))
