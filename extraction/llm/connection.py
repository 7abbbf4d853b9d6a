"""HTTP to one Ollama server, such that report text goes nowhere else.

Ollama's Python client is not used: it cannot send `truncate` or `shift`, hides which models are
remote, and hands OLLAMA_API_KEY to any host.
"""

import re
import ssl
import time
from functools import cache
from http import HTTPStatus
from typing import Any, TypeVar

import httpx
import pydantic

from extraction.llm.errors import Dropped, ModelUnusable, Unreachable

_DEFAULT_PORT = 11434
_CONNECT_SECONDS = 5.0
_TRY_LATER = {HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE}

_Body = TypeVar("_Body", bound=pydantic.BaseModel)


class Connection:
    """Deadlines are on the clock of `time.monotonic`."""

    def __init__(self, host: str) -> None:
        self._base = _parse_host(host)
        # For people to read, so without any password.
        self.url = str(self._base.copy_with(userinfo=b"")).rstrip("/")

    def look_up(
        self, form: type[_Body], path: str, deadline: float, request: dict[str, Any] | None = None
    ) -> _Body:
        try:
            status, body = self.send(path, deadline, request)
            if status == HTTPStatus.OK:
                return form.model_validate_json(body)
        except TimeoutError:
            raise self.unreachable() from None
        except pydantic.ValidationError:
            status = HTTPStatus.OK
        raise ModelUnusable(
            f"{self.url}/api/{path} did not answer as Ollama does (HTTP {status}). Check "
            "OLLAMA_HOST, and that server's log."
        )

    def send(self, path: str, deadline: float, request: dict[str, Any] | None) -> tuple[int, str]:
        """The status and body of the reply. Raises TimeoutError once the deadline has passed."""
        allowed = max(deadline - time.monotonic(), 0.001)
        body = bytearray()
        try:
            with _client().stream(
                "POST" if request else "GET",
                f"{str(self._base).rstrip('/')}/api/{path}",
                json=request,
                timeout=httpx.Timeout(allowed, connect=min(allowed, _CONNECT_SECONDS)),
            ) as response:
                self._check_status(response)
                # httpx limits only each wait, which a reply that trickles in would never reach.
                for chunk in response.iter_bytes():
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    body += chunk
        except (httpx.ReadTimeout, httpx.WriteTimeout):
            raise TimeoutError from None
        except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError):
            raise Dropped(str(self.unreachable())) from None
        except httpx.RequestError:
            raise self.unreachable() from None
        return response.status_code, body.decode(errors="replace")

    def _check_status(self, response: httpx.Response) -> None:
        if response.status_code in _TRY_LATER:
            raise Unreachable(f"Ollama at {self.url} is busy or still starting. Try again shortly.")
        if response.status_code == HTTPStatus.BAD_GATEWAY:  # how a proxy passes on a hang-up
            raise Dropped(str(self.unreachable()))
        if response.is_redirect:
            raise ModelUnusable(
                f"{self.url} redirects elsewhere, and reports are never sent on. Set OLLAMA_HOST "
                "to the address of the Ollama server itself."
            )
        if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise ModelUnusable(f"{self.url} refused access. Check OLLAMA_HOST.")

    def unreachable(self) -> Unreachable:
        return Unreachable(
            f"Ollama is not answering at {self.url}. Start it with 'ollama serve', or set "
            "OLLAMA_HOST to where it runs."
        )


@cache
def _client() -> httpx.Client:
    return httpx.Client(
        # Either would pass reports to a third party: a proxy is used even for 127.0.0.1.
        trust_env=False,
        follow_redirects=False,
        # The system's certificates, among which a hospital installs its own.
        verify=ssl.create_default_context(),
        # No idle connection is kept, so there is nothing to close and none to go stale.
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
    )


def _parse_host(host: str) -> httpx.URL:
    """As Ollama reads OLLAMA_HOST: the port is 11434, unless a scheme implies its own."""
    scheme, _, rest = host.strip().rpartition("://")
    address, slash, path = rest.partition("/")
    # A server told to listen on every interface is found on the loopback one.
    address = re.sub(r"^(0\.0\.0\.0|\[::\])?(?=:\d+$|$)", "127.0.0.1", address, count=1)
    if not scheme and not re.search(r":\d+$", address):
        address += f":{_DEFAULT_PORT}"
    try:
        url = httpx.URL(f"{scheme or 'http'}://{address}{slash}{path}")
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise ModelUnusable("OLLAMA_HOST is not an address. Write it like 127.0.0.1:11434.")
    return url
