"""Where a model server is, and whether that is inside the hospital's network."""

import ipaddress
import re
import socket
from collections.abc import Collection
from dataclasses import dataclass

import httpx

from extraction.servers.errors import ModelUnusable


@dataclass(frozen=True)
class Kind:
    """What messages call a kind of server, and how its address is written."""

    name: str
    setting: str
    port: int
    how_to_start: str


OLLAMA = Kind("Ollama", "OLLAMA_HOST", 11434, "Start it with 'ollama serve'")
COMPATIBLE = Kind("llama-server or vLLM", "CHARTQUORUM_MODEL_SERVER", 8080, "Start it")


def parse_address(host: str, kind: Kind) -> httpx.URL:
    """As Ollama reads OLLAMA_HOST: the port is the usual one, unless a scheme implies its own."""
    scheme, _, rest = host.strip().rpartition("://")
    address, slash, path = rest.partition("/")
    # A server told to listen on every interface is found on the loopback one.
    address = re.sub(r"^(0\.0\.0\.0|\[::\])?(?=:\d+$|$)", "127.0.0.1", address, count=1)
    if not scheme and not re.search(r":\d+$", address):
        address += f":{kind.port}"
    try:
        url = httpx.URL(f"{scheme or 'http'}://{address}{slash}{path}")
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise ModelUnusable(
            f"{kind.setting} is not an address. Write it like 127.0.0.1:{kind.port}."
        )
    return url


def check_on_site(host: str, named: Collection[str]) -> None:
    """Cloud services speak the same protocol, so only its address can show a server to be ours.

    Raises OSError if the name is unknown.
    """
    if host.lower() in map(str.lower, named):
        return
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    if any(_is_public(str(place[0])) for *_, place in found):
        raise ModelUnusable(
            f"{host} is a public address, so reports could leave this site. If the server is the "
            "hospital's own, an administrator can name it in CHARTQUORUM_OWN_SERVERS."
        )


def _is_public(written: str) -> bool:
    address = ipaddress.ip_address(written)
    return bool((getattr(address, "ipv4_mapped", None) or address).is_global)
