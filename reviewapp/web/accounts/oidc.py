"""The way to the provider and back. Its addresses exist only where one is configured."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from mozilla_django_oidc import views

from reviewapp.access.oidc import provider, redirect_address
from reviewapp.access.outage import DirectoryUnavailable


def _back_to_sign_in(request: HttpRequest, why: str) -> HttpResponse:
    messages.error(request, why)
    return redirect("sign_in")


class Leave(views.OIDCAuthenticationRequestView):  # type: ignore[misc]
    def get(self, request: HttpRequest) -> Any:
        try:
            self.OIDC_OP_AUTH_ENDPOINT = provider().authorization_endpoint
        except DirectoryUnavailable as outage:
            return _back_to_sign_in(request, outage.messages[0])
        return super().get(request)

    def get_extra_params(self, request: HttpRequest) -> dict[str, str]:
        return {**super().get_extra_params(request), "redirect_uri": redirect_address(request)}


class Return(views.OIDCAuthenticationCallbackView):  # type: ignore[misc]
    def get(self, request: HttpRequest) -> Any:
        try:
            return super().get(request)
        except DirectoryUnavailable as outage:
            return _back_to_sign_in(request, outage.messages[0])
        except SuspiciousOperation:  # an answer that was used already, as after Back
            return _back_to_sign_in(request, "That sign-in has lapsed. Please sign in again.")

    def login_success(self) -> HttpResponse:
        onward = self.success_url  # signing in over someone else empties the session that holds it
        super().login_success()
        return redirect(onward)

    def login_failure(self) -> HttpResponse:
        return _back_to_sign_in(
            self.request, "That did not open an account here. A study's coordinator can add you."
        )


urlpatterns = [
    path("", login_not_required(Leave.as_view()), name="oidc_authentication_init"),
    path("callback/", login_not_required(Return.as_view()), name="oidc_authentication_callback"),
]
