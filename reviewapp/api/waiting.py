"""A caller that prefers not to wait is given an address to ask, and the work goes on as an errand.

It must say so (RFC 7240), since a program that knows nothing of this would take it for the answer.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import serializers as shapes
from rest_framework.request import Request
from rest_framework.response import Response

from reviewapp import errands
from reviewapp.api.base import StudyView
from reviewapp.api.serializers import Shape, Text
from reviewapp.errands import Errand, Kind
from reviewapp.runs.keeping import last_change, was_erased_from

Handler = Callable[..., Response]

PREFERENCE = "respond-async"
GONE = (
    "That answer is no longer kept. A change was stored whole or not at all, so see whether it is "
    "there, and otherwise send the request again."
)


class StepsShape(Shape):
    doing = Text()
    done = shapes.IntegerField()
    total = shapes.IntegerField(help_text="0 where it is not known.")


_PREFER = OpenApiParameter(
    "Prefer",
    location=OpenApiParameter.HEADER,
    enum=[PREFERENCE],
    description="If it takes long, answer at once with status 202 and a `Location` to ask.",
)


def may_take_long(handler: Handler) -> Handler:
    """For a method of a `StudyView`."""

    @wraps(handler)
    def patiently(view: StudyView, request: Request, **ids: Any) -> Response:
        def work() -> Response:
            try:
                return handler(view, request, **ids)
            except Exception as error:  # a refusal is an answer, and anything else is raised again
                return view.handle_exception(error)

        if PREFERENCE not in request.headers.get("Prefer", "") or errands.is_small(view.study):
            return work()
        # What is being read will not do for someone who has changed the study since it was begun.
        asked = (
            request.method,
            last_change(view.study.pk) if request.method == "GET" else request.data,
        )
        address = request.get_full_path()
        errand = errands.begin(
            Errand(Kind.CALL, view.actor.pk, view.study.pk, address, asked), work
        )
        if errand.ends_at_once():
            errands.forget(errand)
            return _answer(errand)
        return _under_way(request, errand)

    return extend_schema(parameters=[_PREFER])(patiently)


class Waiting(StudyView):
    @extend_schema(
        responses={
            200: OpenApiResponse(dict, "The request's own answer."),
            202: OpenApiResponse(StepsShape, "It is still under way."),
            410: OpenApiResponse(description=GONE),
        }
    )
    def get(self, request: Request, study_id: int, token: str) -> Response:
        """How far a request has got, and then its own answer, with its own status."""
        errand = errands.find(self.actor.pk, study_id, token)
        if errand and errand.kind is Kind.CALL:
            if not errand.answer.done():
                return _under_way(request, errand)
            if not was_erased_from(study_id, since=errand.began_at):
                return _answer(errand)
        return Response({"detail": GONE}, status=410)


def _answer(errand: Errand) -> Response:
    """A new one each time, since a reply can be lost. A failure is raised here."""
    response = cast(Response, errand.answer.result())
    return Response(response.data, status=response.status_code)


def _under_way(request: Request, errand: Errand) -> Response:
    address = reverse("api_waiting", args=[errand.study_id, errand.token])
    headers = {
        "Location": request.build_absolute_uri(address),
        "Retry-After": "1",
        "Preference-Applied": PREFERENCE,
    }
    return Response(StepsShape(errand.steps).data, status=202, headers=headers)
