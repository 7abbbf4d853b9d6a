"""HTTP to one model server, such that report text goes nowhere else."""

import socket
import ssl
import time
from collections.abc import Collection
from contextlib import closing, suppress
from functools import cache
from http import HTTPStatus
from typing import Any, TypeVar

import httpx
import pydantic

from extraction.cancelling import Cancellation
from extraction.servers.addresses import Kind, check_on_site, parse_address
from extraction.servers.errors import Busy, Dropped, ModelUnusable, Unreachable

LISTING_SECONDS = 2.0
LOOKUP_SECONDS = 30.0
_CONNECT_SECONDS = 5.0
_TRY_LATER = {HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE}

_Body = TypeVar("_Body", bound=pydantic.BaseModel)


class Connection:
    """Deadlines are on the clock of `time.monotonic`.

    With `own_servers`, even if empty, a public address is refused unless it is among them.
    """

    def __init__(
        self,
        host: str,
        kind: Kind,
        cancellation: Cancellation,
        *,
        key: str = "",
        own_servers: Collection[str] | None = None,
    ) -> None:
        self._kind, self._cancellation, self._own_servers = kind, cancellation, own_servers
        self._base = parse_address(host, kind)
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        # For people to read, so without any password.
        self.url = str(self._base.copy_with(userinfo=b"")).rstrip("/")

    def send(self, path: str, deadline: float, request: dict[str, Any] | None) -> tuple[int, str]:
        """The status and body of the reply. Raises TimeoutError once the deadline has passed."""
        if self._own_servers is not None:
            try:
                check_on_site(self._base.host, self._own_servers)
            except (OSError, UnicodeError):
                raise self.unreachable() from None
        with closing(_Line()) as line, self._cancellation.ending(line.cut):
            return self._exchange(line, path, deadline, request)

    def look_up(
        self, form: type[_Body], path: str, deadline: float, request: dict[str, Any] | None = None
    ) -> _Body:
        """What any sound server of its kind answers, and quickly."""
        try:
            status, body = self.send(path, deadline, request)
            if status == HTTPStatus.OK:
                return form.model_validate_json(body)
        except TimeoutError:
            raise self.unreachable() from None
        except pydantic.ValidationError:
            status = HTTPStatus.OK
        raise self.unexpected(path, status)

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
                headers=self._headers,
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
            raise Busy(f"The server at {self.url} is busy or still starting. Try again shortly.")
        if response.status_code == HTTPStatus.BAD_GATEWAY:  # how a proxy passes on a hang-up
            raise Dropped(str(self.unreachable()))
        if response.is_redirect:
            raise ModelUnusable(
                f"{self.url} redirects elsewhere, and reports are never sent on. Set "
                f"{self._kind.setting} to the address of the model server itself."
            )
        if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise ModelUnusable(f"{self.url} refused access. Check {self._kind.setting}.")

    def unreachable(self) -> Unreachable:
        return Unreachable(
            f"{self._kind.name} is not answering at {self.url}. {self._kind.how_to_start}, or set "
            f"{self._kind.setting} to where it runs."
        )

    def unexpected(self, path: str, status: int) -> ModelUnusable:
        return ModelUnusable(
            f"{self.url}/{path.partition('?')[0]} did not answer as {self._kind.name} does (HTTP "
            f"{status}). Check {self._kind.setting}, and that server's log."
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
