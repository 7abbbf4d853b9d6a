"""The pages for 403 and 404. For a study's members they keep its navigation, to lead somewhere."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from reviewapp.studies.permissions import studies_of
from reviewapp.web.pages import Request, frame


def not_allowed(request: Request, exception: Exception) -> HttpResponse:
    return render(request, "403.html", _frame_of(request) | {"why": str(exception)}, status=403)


def not_found(request: Request, exception: Exception) -> HttpResponse:
    return render(request, "404.html", _frame_of(request), status=404)


def _frame_of(request: Request) -> dict[str, Any]:
    study_id = request.resolver_match and request.resolver_match.kwargs.get("study_id")
    if not (study_id and request.user.is_authenticated):
        return {}
    study = studies_of(request.user).filter(pk=study_id).first()
    return frame(request.user, study) if study else {}
