"""The dataset, its edits and its frozen versions."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics
from rest_framework import serializers as shapes
from rest_framework.request import Request
from rest_framework.response import Response

from extraction.values import State
from reviewapp.access.roles import Permission
from reviewapp.api.base import StudyView
from reviewapp.api.serializers import Shape, Text
from reviewapp.api.waiting import may_take_long
from reviewapp.audit.log import record_reading
from reviewapp.datasets.certificates import CAVEAT
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import edit_value, stamp_of, undo_edit
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.datasets.held import Origin
from reviewapp.datasets.history import Fate, edits_of, with_fates
from reviewapp.datasets.lines import lines_of
from reviewapp.datasets.models import Edit, Version
from reviewapp.datasets.snapshots import Current, Entry, Frozen, in_a_column
from reviewapp.datasets.values import read_dataset
from reviewapp.errors import Refused
from reviewapp.studies.models import Case
from reviewapp.studies.permissions import require


class EntryShape(Shape):
    field = Text()
    value = Text(allow_blank=True, help_text="A number has its bound, and a stage is plain.")
    in_full = Text(allow_blank=True)
    state = shapes.ChoiceField(list(map(str, State)))
    source = shapes.ChoiceField(list(map(str, Origin)))  # type: ignore[assignment]
    part_sources = Text(allow_blank=True, help_text="Of a stage that has several.")
    given_by = Text(allow_blank=True, help_text="The run, the reference or the editor.")


class FrozenCaseShape(Shape):
    id = shapes.IntegerField()
    case_id = Text()
    values = EntryShape(many=True)


class DatasetCaseShape(FrozenCaseShape):
    stamps = shapes.DictField(child=Text(), help_text="By field: what an edit of it must send.")


class SourcesShape(Shape):
    notes = shapes.ListField(child=Text())


class NewEditShape(Shape):
    case_id = Text()
    field = Text()
    value = Text()
    reason = Text()
    known_by_landmark = shapes.BooleanField(
        default=None, allow_null=True, help_text="Whether survival models may use it."
    )
    stamp = Text(help_text="As the dataset gave it. If the value has changed since, it is refused.")


class EditShape(Shape):
    id = shapes.IntegerField(source="edit.pk")
    case_id = Text(source="edit.case.identifier")
    field = Text(source="key")
    value = Text(source="content.answer")
    reason = Text(source="edit.reason")
    known_by_landmark = shapes.BooleanField(source="edit.known_by_landmark", allow_null=True)
    author = Text(source="edit.author", allow_null=True, help_text="Null if a command made it.")
    made_at = shapes.DateTimeField(source="edit.made_at")
    status = shapes.ChoiceField(list(map(str, Fate)), source="fate")


class CertificateShape(Shape):
    field = Text()
    decision = shapes.ChoiceField(["certified", "below", "undecided", "outdated", "none"])
    reading = Text(help_text="The decision in words, or why it no longer holds.")
    threshold = shapes.FloatField(allow_null=True)
    accuracy_low = shapes.FloatField(allow_null=True, help_text=CAVEAT)
    reviewed = shapes.IntegerField(allow_null=True)
    errors = shapes.IntegerField(allow_null=True)  # type: ignore[assignment]
    cohort = shapes.IntegerField(allow_null=True)
    round = Text(allow_blank=True)
    run = Text(allow_blank=True)
    limits = Text(allow_blank=True, help_text="What the round's figures do not stand for.")


class VersionShape(shapes.ModelSerializer[Version]):
    sha256 = Text(source="digest")
    cases = shapes.IntegerField(source="case_count")
    field_keys = shapes.ListField(child=Text())
    notes = shapes.SerializerMethodField()
    certificates = shapes.SerializerMethodField()

    class Meta:
        model = Version
        fields = [
            *("number", "sha256", "cases", "field_keys", "notes", "certificates"),
            *("frozen_at", "withdrawn_at"),
        ]

    def get_notes(self, version: Version) -> list[str]:
        return Frozen(version).notes_on_sources()

    @extend_schema_field(CertificateShape(many=True))
    def get_certificates(self, version: Version) -> Any:
        return CertificateShape(Frozen(version).certificates().of_every_field, many=True).data


class DatasetView(StudyView):
    def stamped(self, dataset: Dataset, cases: Sequence[Case]) -> list[dict[str, Any]]:
        keys = [case.pk for case in cases]
        record_reading(self.actor, "dataset.fetch", self.study.pk, keys)
        values = read_dataset(dataset, cases=keys)  # once, so that each stamp is of what is shown
        entries, fields = Current(dataset).entries_of(values), dataset.schema.fields
        return [
            _described(case, entries.get(case.pk, {}))
            | {"stamps": {f.key: stamp_of(f, values[f.key].get(case.pk)) for f in fields}}
            for case in cases
        ]


class DatasetValues(DatasetView):
    @extend_schema(responses=DatasetCaseShape(many=True))
    def get(self, request: Request, study_id: int) -> Response:
        """Each case's current values, with their sources."""
        dataset = Dataset.current(self.study)
        page = self.paginate_queryset(dataset.cases) or []
        return self.get_paginated_response(self.stamped(dataset, page))


class DatasetCase(DatasetView):
    @extend_schema(responses=DatasetCaseShape)
    def get(self, request: Request, study_id: int, case_id: int) -> Response:
        """One case, by the `id` that the dataset gives it."""
        case = get_object_or_404(self.study.cases, pk=case_id)
        return Response(self.stamped(Dataset.current(self.study), [case])[0])


class DatasetSources(StudyView):
    @extend_schema(responses=SourcesShape)
    @may_take_long
    def get(self, request: Request, study_id: int) -> Response:
        """Its runs and references, and any newer run that is not adopted."""
        return Response({"notes": Current(Dataset.current(self.study)).notes()})


class EditView(StudyView):
    def listed(self, edits: Iterable[Edit]) -> Any:
        listed = list(with_fates(Dataset.current(self.study), edits))
        cases = [one.edit.case_id for one in listed]
        record_reading(self.actor, "edits.fetch", self.study.pk, cases)
        return EditShape(listed, many=True).data


class EditList(EditView):
    @extend_schema(responses=EditShape(many=True))
    def get(self, request: Request, study_id: int) -> Response:
        """Every edit, oldest first, with what has become of it."""
        page = self.paginate_queryset(edits_of(self.study)) or []
        return self.get_paginated_response(self.listed(page))

    @extend_schema(request=NewEditShape, responses={201: EditShape})
    def post(self, request: Request, study_id: int) -> Response:
        """Change a value. Sending the same request again makes no second edit."""
        require(self.actor, Permission.EDIT, self.study)
        given = self.given(NewEditShape)
        if (case := self.study.cases.filter(identifier=given["case_id"]).first()) is None:
            raise Refused("The study has no case with that id.")
        edit = edit_value(
            actor=self.actor,
            case=case,
            key=given["field"],
            answer=given["value"],
            reason=given["reason"],
            stamp=given["stamp"],
            known_by_landmark=given["known_by_landmark"],
        )
        return Response(self.listed([edit])[0], status=201)


class EditUndo(EditView):
    @extend_schema(request=None, responses=EditShape)
    def post(self, request: Request, study_id: int, edit_id: int) -> Response:
        """Take back an edit that is in force."""
        require(self.actor, Permission.EDIT, self.study)
        edit = get_object_or_404(edits_of(self.study), pk=edit_id)
        lines = lines_of(Dataset.current(self.study), edit.case)
        line = next((line for line in lines if line.held and line.held.giver == edit), None)
        if line is None:
            raise Refused("That edit is not in force. It has been undone or replaced.")
        undo_edit(actor=self.actor, case=edit.case, key=line.field.key, stamp=line.stamp)
        return Response(self.listed(edits_of(self.study).filter(pk=edit_id))[0])


class VersionList(StudyView, generics.ListAPIView[Any]):
    """The frozen versions of the dataset."""

    serializer_class = VersionShape

    def get_queryset(self) -> QuerySet[Any]:
        return self.study.dataset_versions.all()

    @extend_schema(request=None, responses={200: VersionShape, 201: VersionShape})
    @may_take_long
    def post(self, request: Request, study_id: int) -> Response:
        """Freeze the dataset. If nothing has changed, the latest version comes with status 200."""
        version, is_new = freeze_dataset(actor=self.actor, study=self.study)
        described = VersionShape(self.get_queryset().get(pk=version.pk))
        return Response(described.data, status=201 if is_new else 200)


class VersionValues(StudyView):
    @extend_schema(responses=FrozenCaseShape(many=True))
    def get(self, request: Request, study_id: int, number: int) -> Response:
        """Each case's values as they were frozen, under the names that the fields then had."""
        frozen = Frozen(get_object_or_404(self.study.dataset_versions, number=number))
        page = self.paginate_queryset(frozen.cases) or []
        keys = [case.pk for case in page]
        record_reading(self.actor, "dataset.fetch", study_id, keys, version=number)
        entries = frozen.read(keys)
        return self.get_paginated_response(
            [_described(case, entries.get(case.pk, {})) for case in page]
        )


def _described(case: Case, entries: dict[str, Entry]) -> dict[str, Any]:
    values = [
        {
            "field": key,
            "value": in_a_column(entry.content),
            "in_full": entry.content.answer,
            "state": entry.content.state,
            "source": entry.origin,
            "part_sources": entry.part_origins,
            "given_by": entry.given_by,
        }
        for key, entry in entries.items()
    ]
    return {"id": case.pk, "case_id": case.identifier, "values": values}
