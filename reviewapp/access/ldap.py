"""Signing in against LDAP or Active Directory. It needs the `ldap` extra."""

import logging
import socket
import ssl
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import ldap
from django.conf import settings
from django.dispatch import receiver
from django_auth_ldap.backend import LDAPBackend, ldap_error
from django_auth_ldap.config import LDAPSearch

from reviewapp.access.models import User
from reviewapp.access.outage import DirectoryUnavailable

logger = logging.getLogger(__name__)
PATIENCE = 10  # seconds, for the connection and for each answer
# How some directories answer for an account that they have disabled or locked.
REFUSALS = (ldap.UNWILLING_TO_PERFORM, ldap.CONSTRAINT_VIOLATION, ldap.INAPPROPRIATE_AUTH)


class Backend(LDAPBackend):  # type: ignore[misc]
    """It makes no accounts, and opens only those that were made for the directory."""

    @property
    def default_settings(self) -> dict[str, Any]:
        url = urlsplit(settings.LDAP["URL"])
        return {
            "SERVER_URI": url.geturl(),
            "START_TLS": url.scheme == "ldap" and url.hostname not in settings.LOOPBACK,
            "BIND_DN": settings.LDAP["BIND_DN"],
            "BIND_PASSWORD": settings.LDAP["BIND_PASSWORD"],
            "USER_SEARCH": LDAPSearch(
                settings.LDAP["BASE"], ldap.SCOPE_SUBTREE, settings.LDAP["FILTER"]
            ),
            "CONNECTION_OPTIONS": {
                # Active Directory refers searches to servers that then refuse them.
                ldap.OPT_REFERRALS: 0,
                ldap.OPT_NETWORK_TIMEOUT: PATIENCE,
                ldap.OPT_TIMEOUT: PATIENCE,
            },
            "NO_NEW_USERS": True,
            "ALWAYS_UPDATE_USER": False,
        }

    def authenticate(self, request: Any, username: str | None = None, **credentials: Any) -> Any:
        if not User.objects.of_directory().filter(username__iexact=username or "").exists():
            return None
        _require_handshake(settings.LDAP["URL"])
        return super().authenticate(request, username=username, **credentials)

    def get_user(self, user_id: int) -> User | None:
        return User.objects.of_directory().filter(pk=user_id).first()


def _require_handshake(address: str) -> None:
    """libldap's time-outs leave out the handshake of ldaps://, on which it waits for ever."""
    url = urlsplit(address)
    if url.scheme != "ldaps":
        return
    # Only silence matters here. libldap judges the certificate, and names any other fault.
    with (
        suppress(OSError, ValueError),
        socket.create_connection((url.hostname, url.port or 636), PATIENCE) as connection,
    ):
        try:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
            tls.wrap_socket(connection, server_hostname=url.hostname).close()
        except TimeoutError as silence:
            logger.warning("The directory at %s took the call and did not answer", url.hostname)
            raise DirectoryUnavailable from silence


@receiver(ldap_error, sender=Backend)
def _tell_outage_from_refusal(context: str, exception: Exception, **_: Any) -> None:
    """The library logs the error, and would go on as if the password were wrong."""
    if not (context == "authenticate" and isinstance(exception, REFUSALS)):
        raise DirectoryUnavailable from exception
