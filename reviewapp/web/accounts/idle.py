"""Signing out someone who has walked away, and letting them back into the page that they left."""

import time

from django.conf import settings
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import render

from reviewapp.web.middleware import View

ACTIVE_AT = "active_at"
NOTED_EVERY = 20  # seconds; each note is a write


def sign_out_when_idle(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.user.is_authenticated and _idle(request) > settings.IDLE_SECONDS:
            logout(request)
        elif (
            request.user.is_authenticated
            and _is_a_persons(request)
            and _idle(request) > NOTED_EVERY
        ):
            note_activity(request)
        return get_response(request)

    return middleware


def note_activity(request: HttpRequest, **_: object) -> None:
    request.session[ACTIVE_AT] = time.time()


@login_not_required
def still_here(request: HttpRequest) -> JsonResponse:
    """A page posts while someone reads or types on it, and asks when nobody does.

    It says so when nobody is signed in, since a redirect or an error could be a proxy's. Signing in
    changes the CSRF token, so a page that was open before takes the new one from here.
    """
    if request.user.is_authenticated and request.method == "POST":
        note_activity(request)
    left = settings.IDLE_SECONDS - _idle(request)
    return JsonResponse(
        {"user": request.user.pk, "seconds_left": left, "token": get_token(request)}
    )


def signed_in_again(request: HttpRequest) -> HttpResponse:
    """Where a sign-in ends that had to go to the hospital's provider, in a tab of its own."""
    return render(request, "accounts/signed_in_again.html")


def _idle(request: HttpRequest) -> float:
    return float(time.time() - request.session.get(ACTIVE_AT, time.time()))


def _is_a_persons(request: HttpRequest) -> bool:
    """Not a poll, nor the reload that one sets off."""
    if request.method == "POST":
        return True
    if "Sec-Fetch-Mode" in request.headers:
        return "Sec-Fetch-User" in request.headers
    return "HX-Request" not in request.headers and request.accepts("text/html")
