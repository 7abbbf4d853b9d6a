"""Closed rounds and their verdicts. An open round's are sealed, and a practice round's are moot."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework import serializers as shapes
from rest_framework.request import Request
from rest_framework.response import Response

from reviewapp.api.base import StudyView
from reviewapp.api.serializers import Shape, Text
from reviewapp.audit.log import record_reading
from reviewapp.reviews.models import Round, Verdict


class SeatShape(Shape):
    id = shapes.IntegerField()
    name = Text()
    replaced_at = shapes.DateTimeField(allow_null=True)


class RoundShape(shapes.ModelSerializer[Round]):
    method = Text(allow_null=True, help_text="How its cases were drawn. Null if it was imported.")
    seats = SeatShape(many=True)
    cannot_be_trusted = shapes.BooleanField(help_text="Its panel missed too many planted values.")

    class Meta:
        model = Round
        fields = [
            "id",
            "name",
            "run",
            "method",
            "seats",
            "opened_at",
            "closed_at",
            "cannot_be_trusted",
        ]


class VerdictShape(Shape):
    case_id = Text(source="item.case.run_case.case.identifier")
    field = Text(source="item.value.field")
    value = shapes.SerializerMethodField("as_shown", help_text="What the panel was shown, in full.")
    state = Text(source="item.shown.state")
    seat = shapes.IntegerField(source="assignment.seat_id")
    agrees = shapes.BooleanField(allow_null=True, help_text="Null if no verdict was given.")
    proposed = Text(allow_blank=True)
    cause = Text(allow_blank=True)
    comment = Text(allow_blank=True)
    own_answer = Text(allow_blank=True, help_text="Given before the value was shown.")
    stratum = Text(source="item.case.stratum", allow_blank=True)
    probability = shapes.FloatField(source="item.case.probability", help_text="Of being drawn.")

    def as_shown(self, verdict: Verdict) -> str:
        item = verdict.item
        return item.shown.content(self.context["schema"].by_key[item.value.field]).answer


class RoundView(StudyView):
    def get_queryset(self) -> QuerySet[Any]:
        closed = self.study.rounds.filter(is_practice=False).exclude(closed_at=None)
        return closed.prefetch_related("seats")


class RoundList(RoundView, generics.ListAPIView[Any]):
    """The closed rounds, other than practice."""

    serializer_class = RoundShape


class RoundVerdicts(RoundView):
    @extend_schema(responses=VerdictShape(many=True))
    def get(self, request: Request, study_id: int, round_id: int) -> Response:
        """One for each vote on each value: the very verdicts that its figures count."""
        from reviewapp.reviews.tables import counted_verdicts  # pandas loads slowly

        round_ = get_object_or_404(self.get_queryset(), pk=round_id)
        counted = counted_verdicts(actor=self.actor, round_=round_)
        verdicts = self.along_keys(counted, ("verdicts", round_.pk)).select_related(
            "assignment", "item__value", "item__correction", "item__case__run_case__case"
        )
        page = self.paginate_queryset(verdicts) or []
        cases = [verdict.item.case.run_case.case_id for verdict in page]
        record_reading(self.actor, "verdicts.fetch", study_id, cases, round=round_.pk)
        context = {"schema": round_.run.schema_version.schema}
        return self.get_paginated_response(VerdictShape(page, many=True, context=context).data)
