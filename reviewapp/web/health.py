from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from reviewapp.jobs.heartbeats import a_worker_is_running
from reviewapp.reviews.visibility import is_blinded
from reviewapp.studies.models import Study
from reviewapp.upkeep.health import examine
from reviewapp.web.pages import Request


def health(request: Request) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied("Administrators see the installation's health.")
    # With few models installed, their names would tell a panel whose values it is judging.
    on_a_panel = any(is_blinded(request.user, study) for study in Study.objects.all())
    return render(request, "health.html", {"findings": examine(name_models=not on_a_panel)})


@login_not_required
def alive(request: HttpRequest) -> JsonResponse:
    """For a monitor, which has no account and so is told no more than this."""
    try:
        state = {"database": True, "worker": a_worker_is_running()}
    except DatabaseError:
        state = {"database": False, "worker": False}
    return JsonResponse(state, status=200 if all(state.values()) else 503)
