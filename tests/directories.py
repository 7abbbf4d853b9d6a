"""A real OpenLDAP and a local OpenID Connect provider, both behind a private CA."""

import socket
import subprocess
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest

from tests import needs
from tests.installation import free_port, wait_for

BASE = "dc=hospital,dc=test"


@contextmanager
def openldap(folder, tls):
    """Each of ada, local and stranger has the password "secret of" and their name."""
    pytest.importorskip("django_auth_ldap", reason="needs the ldap extra")
    slapd, slapadd = (needs.program(name, f"/usr/sbin/{name}") for name in ("slapd", "slapadd"))
    (config := folder / "slapd.conf").write_text(
        "include /etc/ldap/schema/core.schema\ninclude /etc/ldap/schema/cosine.schema\n"
        f"TLSCertificateFile {tls.certificate}\nTLSCertificateKeyFile {tls.key}\n"
        f'moduleload back_mdb\ndatabase mdb\nsuffix "{BASE}"\ndirectory {folder}\n'
    )
    entries = [f"dn: {BASE}\nobjectClass: domain\ndc: hospital\n"] + [
        f"dn: uid={name},{BASE}\nobjectClass: account\nobjectClass: simpleSecurityObject\n"
        f"uid: {name}\nuserPassword: secret of {name}\n"
        for name in ("ada", "local", "stranger")
    ]
    subprocess.run([slapadd, "-f", config], input="\n".join(entries), text=True, check=True)
    port = free_port()
    plain, secure = f"ldap://127.0.0.1:{free_port()}", f"ldaps://127.0.0.1:{port}"

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([slapd, "-d", "0", "-f", config, "-h", f"{plain} {secure}"]) as process:
        try:
            wait_for(listens, "OpenLDAP")
            yield SimpleNamespace(plain=plain, secure=secure, process=process)
        finally:
            process.kill()


@contextmanager
def openid_provider(tls, claims_by_subject):
    """A browser at the provider. It holds each client to its registered address and method."""
    pytest.importorskip("mozilla_django_oidc", reason="needs the oidc extra")
    mock = pytest.importorskip("oidc_provider_mock", reason="needs oidc-provider-mock")
    from werkzeug.serving import make_server

    users = [mock.User(sub=sub, claims=claims) for sub, claims in claims_by_subject.items()]
    app = mock.app(user_claims=users, require_client_registration=True, require_nonce=True)
    server = make_server("127.0.0.1", 0, app, threaded=True, ssl_context=tls.server)
    threading.Thread(target=server.serve_forever, args=[0.05]).start()
    issuer = f"https://127.0.0.1:{server.server_port}"
    try:
        with httpx.Client(base_url=issuer, verify=tls.client, trust_env=False) as browser:
            yield browser
    finally:
        server.shutdown()
        server.server_close()


def register(provider, site, method="client_secret_basic"):
    """The id and secret of a new client."""
    wanted = {
        "redirect_uris": [f"{site}/sign-in/hospital/callback/"],
        "token_endpoint_auth_method": method,
    }
    client = provider.post("/oauth2/clients", json=wanted).json()
    return client["client_id"], client["client_secret"]
