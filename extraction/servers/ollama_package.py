"""Ollama's own Python client, made to send through a guarded Connection."""

import importlib
import json
import os
import sys
import threading
import time
from typing import TYPE_CHECKING

import httpx

from extraction.servers.connection import Connection

if TYPE_CHECKING:
    import ollama

_importing = threading.Lock()


class _Guarded(httpx.BaseTransport):
    """It passes on the path and the body alone, so OLLAMA_API_KEY is never sent."""

    def __init__(self, connection: Connection, seconds: float) -> None:
        self._connection, self._seconds = connection, seconds

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        path, sent = request.url.path.lstrip("/"), json.loads(request.content)
        status, body = self._connection.send(path, time.monotonic() + self._seconds, sent)
        return httpx.Response(status, text=body)


def client_over(connection: Connection, seconds: float) -> "ollama.Client":
    with _importing:
        if "ollama" not in sys.modules:
            _import_package()
    import ollama

    return ollama.Client("ollama.invalid", transport=_Guarded(connection, seconds), trust_env=False)


def _import_package() -> None:
    """It builds a client from these variables, and fails on a list of hosts or a SOCKS proxy."""
    names = [name for name in os.environ if name.upper().endswith(("OLLAMA_HOST", "_PROXY"))]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        importlib.import_module("ollama")
    finally:
        os.environ.update(hidden)
