"""Django's pages for a request that failed, unless it only could not get the write lock."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from reviewapp.write_lock import BUSY, gave_up_waiting


def server_error(request: HttpRequest) -> HttpResponse:
    return _busy(request) if gave_up_waiting(sys.exception()) else defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Which is what Django makes of a session that it could not save."""
    if gave_up_waiting(exception):
        return _busy(request)
    return defaults.bad_request(request, exception)


def _busy(request: HttpRequest) -> HttpResponse:
    headers = {"Retry-After": "30"}
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": BUSY}, status=503, headers=headers)
    if not request.accepts("text/html"):  # a screen's script, which keeps the work and tries again
        problem = "The database is busy with someone else's large change."
        return JsonResponse({"outcome": "failed", "problem": problem}, status=503, headers=headers)
    page = render_to_string("503.html", {"why": BUSY, "was_sent": request.method == "POST"})
    return HttpResponse(page, status=503, headers=headers)
