"""A served site, set up from the environment, signs people in through a directory over TLS."""

from urllib.parse import urlsplit

import httpx
import pytest

from tests.certificates import private_ca
from tests.directories import BASE, openid_provider, openldap, register
from tests.installation import PATIENCE, Installation, free_port, sign_in, wait_for

PEOPLE = """
    made = study(0, name="s")
    for name, uses_directory in [("ada", True), ("local", False)]:
        operations.add_member(
            actor=SYSTEM, study=made, username=name, name=name, roles=[Role.ANALYST],
            uses_directory=uses_directory,
        )
"""
# Only an address that is not this machine's calls for StartTLS.
WITH_STARTTLS = """
    import ldap
    from django.conf import settings
    from django.contrib.auth import get_backends
    settings.LOOPBACK, settings.LDAP["URL"] = (), {url!r}
    user = get_backends()[-1].authenticate(None, username="ada", password="secret of ada")
    print(user, user.ldap_user.connection.get_option(ldap.OPT_X_TLS_VERSION))
"""


@pytest.mark.usefixtures("migrated")
def test_ldap_opens_only_the_accounts_that_were_made_for_it(tmp_path):
    tls = private_ca(tmp_path)
    with openldap(tmp_path, tls) as directory:
        variables = {"CHARTQUORUM_LDAP_URL": directory.secure, "CHARTQUORUM_LDAP_BASE": BASE}
        with Installation(tmp_path, LDAPTLS_CACERT=tls.ca, **variables) as site:
            assert site.run(PEOPLE + WITH_STARTTLS.format(url=directory.plain)).startswith(
                "ada TLS"
            )
            url, _ = site.serve()

            def gets_in(username, password):
                return sign_in(url, username, password).get("/studies/1/").status_code == 200

            assert gets_in("Ada", "secret of ada")
            assert not gets_in("local", "secret of local")
            assert not gets_in("stranger", "secret of stranger")
            assert not any(gets_in("ada", wrong) for wrong in ["", *"12345"])
            assert not gets_in("ada", "secret of ada")  # locked out


@pytest.mark.usefixtures("migrated")
def test_openid_connect_works_behind_a_proxy_with_a_private_ca(tmp_path):
    tls, public = private_ca(tmp_path), "https://chartquorum.hospital.test"
    with openid_provider(tls, {"1": {"login": "ada"}}) as provider:
        client_id, secret = register(provider, public)
        variables = {
            "CHARTQUORUM_URL": public,
            "CHARTQUORUM_OIDC_ISSUER": str(provider.base_url),
            "CHARTQUORUM_OIDC_CLIENT_ID": client_id,
            "CHARTQUORUM_OIDC_CLIENT_SECRET": secret,
            "CHARTQUORUM_OIDC_CA_FILE": tls.ca,
            "CHARTQUORUM_OIDC_USERNAME_CLAIM": "login",
        }
        with Installation(tmp_path, no_proxy="*", **variables) as site:
            site.run(PEOPLE)
            site.start("serve", "--port", port := free_port())
            wait_for(lambda: "Ctrl-C" in site.log, "serve")
            url = f"http://127.0.0.1:{port}"
            with httpx.Client(base_url=url, trust_env=False, timeout=PATIENCE) as proxy:
                assert "hospital account" in proxy.get("/sign-in/").text
                left = proxy.get("/sign-in/hospital/", params={"next": "/studies/1/"})
                back = provider.post(left.headers["Location"], data={"sub": "1"}).headers[
                    "Location"
                ]
                assert back.startswith(public)
                cookie = {"Cookie": f"sessionid={left.cookies['sessionid']}"}
                ended = proxy.get(f"{urlsplit(back).path}?{urlsplit(back).query}", headers=cookie)
                assert ended.headers["Location"] == "/studies/1/", site.log
