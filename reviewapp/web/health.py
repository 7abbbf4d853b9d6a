from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from reviewapp.jobs.heartbeats import a_worker_is_running
from reviewapp.reviews.visibility import is_blinded
from reviewapp.studies.models import Study
from reviewapp.upkeep import integrity
from reviewapp.upkeep.health import examine
from reviewapp.web.pages import Request


def health(request: Request) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied("Administrators see the installation's health.")
    # With few models installed, their names would tell a panel whose values it is judging.
    try:
        on_a_panel = any(is_blinded(request.user, study) for study in Study.objects.all())
    except DatabaseError as error:
        integrity.note_if_damage(error)
        on_a_panel = True
    findings = examine(name_models=not on_a_panel, is_patient=False)
    return render(request, "health.html", {"findings": findings})


@login_not_required
def alive(request: HttpRequest) -> JsonResponse:
    """For a monitor, which has no account and so is told no more than this."""
    try:
        state = {"database": not integrity.is_known_damaged(), "worker": a_worker_is_running()}
    except DatabaseError:
        state = {"database": False, "worker": False}
    return JsonResponse(state, status=200 if all(state.values()) else 503)
