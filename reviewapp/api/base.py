"""What the API's views share."""

from functools import cached_property, partial
from typing import Any, cast

from django.db.models import Exists, Max, Min, OuterRef, QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import generics
from rest_framework.request import Request

from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.api import serializers as shapes
from reviewapp.reviews.visibility import require_unblinded
from reviewapp.runs.keeping import kept
from reviewapp.studies.models import Study
from reviewapp.studies.permissions import require, studies_of


class View(generics.GenericAPIView[Any]):
    @property
    def actor(self) -> User:
        return cast(User, self.request.user)


class StudyView(View):
    """As with pages, it is shut to an open round's panel unless it says that it reveals nothing."""

    open_to_panel = False

    @cached_property
    def study(self) -> Study:
        return get_object_or_404(studies_of(self.actor), pk=self.kwargs["study_id"])

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        require(self.actor, Permission.READ, self.study)
        if not self.open_to_panel:
            require_unblinded(self.actor, self.study)

    def given(self, shape: type[shapes.Shape]) -> dict[str, Any]:
        received = shape(data=self.request.data)
        received.is_valid(raise_exception=True)
        return dict(received.validated_data)

    def along_keys(self, rows: QuerySet[Any], name: object) -> QuerySet[Any]:
        """The same rows, asked for so that the database finds a page without sorting them all."""
        ends = partial(rows.aggregate, first=Min("pk", default=0), last=Max("pk", default=0))
        span = kept(self.study.pk, ("span", name), ends).values()
        is_among = Exists(rows.filter(pk=OuterRef("pk")))
        return cast(QuerySet[Any], rows.model.objects.filter(is_among, pk__range=tuple(span)))
