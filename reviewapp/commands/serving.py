"""Running the pages, with a worker beside them."""

import ipaddress
import signal
import subprocess
import sys
import threading
import time
from argparse import ArgumentParser
from collections.abc import Callable

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from waitress.server import create_server

from reviewapp.errors import Refused
from reviewapp.files.limits import MAX_FILE_BYTES

WORKER_RESTART_SECONDS = 3


def add_address(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 for any free one")


def serve(host: str, port: int, *, greeting: Callable[[str], str]) -> None:
    """Print the greeting, which is given the address, and serve until stopped."""
    address = _loopback(host)
    if not (address or settings.PUBLIC_URL.startswith("https://")):
        raise Refused(
            f"Serving on {host} would send passwords and reports over the network unencrypted. "
            "Put a TLS proxy in front, and set CHARTQUORUM_URL to its https:// address."
        )
    try:
        server = create_server(
            get_wsgi_application(),
            host=str(address or host),
            port=port,
            threads=8,
            url_scheme="https" if settings.PUBLIC_URL else "http",
            max_request_body_size=MAX_FILE_BYTES * 11 // 10,  # our own, clearer refusal comes first
        )
    except (OSError, ValueError, OverflowError) as error:
        raise Refused(f"Cannot listen on {host}:{port} ({error}). Try another --port.") from None
    get_resolver().check()  # imports the views now, so that the first visitor does not wait

    bracketed = f"[{host}]" if ":" in host else host
    if address:
        settings.ALLOWED_HOSTS.append(bracketed)
    url = settings.PUBLIC_URL or f"http://{bracketed}:{server.effective_port}"  # type: ignore[union-attr]
    print(greeting(url), "\nPress Ctrl-C to stop.", sep="\n", flush=True)
    threading.Thread(target=_keep_a_worker_running, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # A save gives up the interpreter at each query, and must get it back from a long operation.
    sys.setswitchinterval(0.0005)
    server.run()


def _loopback(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        return None
    return address if address.is_loopback else None


def _keep_a_worker_running() -> None:
    # -P: a checkout in the working directory must not shadow the installed package.
    command = [sys.executable, "-P", "-m", "reviewapp", "worker", "--until-stdin-closes"]
    while True:
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as worker:
            worker.wait()
        time.sleep(WORKER_RESTART_SECONDS)
