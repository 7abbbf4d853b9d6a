"""HTTP to one model server, such that report text goes nowhere else."""

import re
import socket
import ssl
import time
from contextlib import closing, suppress
from functools import cache
from http import HTTPStatus
from typing import Any

import httpx

from extraction.cancelling import Cancellation
from extraction.servers.errors import Dropped, ModelUnusable, Unreachable

_DEFAULT_PORT = 11434
_CONNECT_SECONDS = 5.0
_TRY_LATER = {HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE}


class Connection:
    """Deadlines are on the clock of `time.monotonic`."""

    def __init__(self, host: str, cancellation: Cancellation) -> None:
        self._cancellation = cancellation
        self._base = _parse_host(host)
        # For people to read, so without any password.
        self.url = str(self._base.copy_with(userinfo=b"")).rstrip("/")

    def send(self, path: str, deadline: float, request: dict[str, Any] | None) -> tuple[int, str]:
        """The status and body of the reply. Raises TimeoutError once the deadline has passed."""
        with closing(_Line()) as line, self._cancellation.ending(line.cut):
            return self._exchange(line, path, deadline, request)

    def _exchange(
        self, line: "_Line", path: str, deadline: float, request: dict[str, Any] | None
    ) -> tuple[int, str]:
        allowed = max(deadline - time.monotonic(), 0.001)
        body = bytearray()
        try:
            with _client().stream(
                "POST" if request else "GET",
                f"{str(self._base).rstrip('/')}/{path}",
                json=request,
                timeout=httpx.Timeout(allowed, connect=min(allowed, _CONNECT_SECONDS)),
                extensions={"trace": line.follow},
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
        # PostgreSQL cannot store a NUL.
        return response.status_code, body.decode(errors="replace").replace("\0", "\ufffd")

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


class _Line:
    """One request's socket, which another thread can cut. The server then stops its work too."""

    def __init__(self) -> None:
        self._socket: socket.socket | None = None
        self._is_cut = False

    def follow(self, event: str, info: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            # A copy, since TLS takes the original over.
            self._socket = info["return_value"].get_extra_info("socket").dup()
            if self._is_cut:
                self.cut()

    def cut(self) -> None:
        self._is_cut = True
        if self._socket:
            with suppress(OSError):  # the server hung up first
                self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        if self._socket:
            self._socket.close()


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
