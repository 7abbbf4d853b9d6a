"""Signing in through an OpenID Connect provider. It needs the `oidc` extra."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from urllib.parse import quote

import jwt
import requests
from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest
from django.urls import reverse
from mozilla_django_oidc.auth import OIDCAuthenticationBackend
from pydantic import BaseModel, ValidationError

from reviewapp.access.addresses import public_address
from reviewapp.access.models import User
from reviewapp.access.outage import DirectoryUnavailable

logger = logging.getLogger(__name__)
CLOCK_TOLERANCE = 120  # seconds


class Provider(BaseModel):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str = ""
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


@contextmanager
def _failures_as_outage() -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, ValidationError, jwt.PyJWTError, SuspiciousOperation) as error:
        # IT needs the cause, such as an unknown CA. No report is near this code.
        logger.error("The OpenID Connect provider could not be used: %r", error)
        raise DirectoryUnavailable from error


def _ask(method: str, address: str, **request: Any) -> Any:
    reply = requests.request(
        method, address, timeout=settings.OIDC_TIMEOUT, verify=settings.OIDC_VERIFY_SSL, **request
    )
    reply.raise_for_status()
    return reply.json()


@cache
def provider() -> Provider:
    address = f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration"
    with _failures_as_outage():
        return Provider.model_validate(_ask("GET", address))


def redirect_address(request: HttpRequest) -> str:
    return public_address(request, reverse("oidc_authentication_callback"))


class Backend(OIDCAuthenticationBackend):  # type: ignore[misc]
    """It makes no accounts, and opens only those that were made for the directory."""

    def authenticate(self, request: Any, **proof: Any) -> Any:
        if "nonce" not in proof:  # a password, which is another backend's business
            return None
        self.OIDC_OP_JWKS_ENDPOINT = provider().jwks_uri
        self.OIDC_OP_USER_ENDPOINT = provider().userinfo_endpoint
        with _failures_as_outage():
            return super().authenticate(request, **proof)

    def get_token(self, payload: dict[str, str]) -> Any:
        form = payload | {"redirect_uri": redirect_address(self.request)}
        offered = provider().token_endpoint_auth_methods_supported
        chosen = [settings.OIDC_AUTH_METHOD] if settings.OIDC_AUTH_METHOD else offered
        if "client_secret_post" in chosen:
            return _ask("POST", provider().token_endpoint, data=form)
        # RFC 6749 has both percent-encoded first, which the library leaves out.
        basic = tuple(quote(form.pop(part), safe="") for part in ("client_id", "client_secret"))
        return _ask("POST", provider().token_endpoint, data=form, auth=basic)

    def get_payload_data(self, token: str, key: Any) -> Any:
        """The library's own checks neither audience nor issuer, and allows no drift of clocks."""
        return jwt.decode(
            token,
            key,
            algorithms=[settings.OIDC_RP_SIGN_ALGO],
            audience=settings.OIDC_RP_CLIENT_ID,
            issuer=provider().issuer,
            leeway=CLOCK_TOLERANCE,
            options={"require": ["sub", "exp"]},
        )

    def get_or_create_user(
        self, access_token: str, id_token: str, payload: dict[str, Any]
    ) -> User | None:
        claims, claim = payload, settings.OIDC_USERNAME_CLAIM
        if claim not in claims and provider().userinfo_endpoint:
            claims = self.get_userinfo(access_token, id_token, payload)
        if claims.get("sub") != payload["sub"] or not isinstance(claims.get(claim), str):
            logger.error("The OpenID Connect provider sent no “%s”, only %s", claim, sorted(claims))
            raise DirectoryUnavailable
        if claim == "email" and claims.get("email_verified") in (False, "false"):
            return None
        account = User.objects.of_directory().filter(username__iexact=claims[claim])
        # A username can pass to someone else; the subject that first used it cannot.
        account.filter(subject="").update(subject=payload["sub"])
        return account.filter(subject=payload["sub"]).first()

    def get_user(self, user_id: int) -> User | None:
        return User.objects.of_directory().filter(pk=user_id).first()
