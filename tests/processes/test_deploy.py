"""The files in docs/deploy, as far as their own tools read them without starting anything."""

import json
import os
import subprocess

import pytest
from docker.utils.build import exclude_paths

from tests import needs
from tests.installation import CHECKOUT, Installation
from tests.needs import ROOT

DEPLOY = ROOT / "docs" / "deploy"
SHIPPED = ["analytics", "extraction", "fixtures", "reviewapp", "static", "templates"]


def test_any_password_reaches_the_database_through_the_compose_file(tmp_path):
    pytest.importorskip("psycopg", reason="needs the postgres extra")
    server, password = needs.service("TEST_POSTGRES_URL", "PostgreSQL"), "a/b+c@d:e#f?g%41 ="
    (variables := tmp_path / ".env").write_text(
        f"CHARTQUORUM_URL=https://localhost\nOLLAMA_HOST=localhost\nPOSTGRES_PASSWORD='{password}'"
    )
    compose = [needs.program("docker-compose"), "--file", DEPLOY / "compose.yaml"]
    read = [*compose, "--env-file", variables, "config", "--format", "json"]
    services = json.loads(subprocess.check_output(read, env={"PATH": os.defpath}))["services"]
    assert services["postgres"]["environment"] == {"POSTGRES_PASSWORD": password}
    assert services["worker"]["environment"] == services["web"]["environment"]

    site = Installation(tmp_path, **services["web"]["environment"])
    asked = f"""
        import psycopg
        from django.db import connection
        given = connection.get_connection_params()
        print(given["host"], given["dbname"], given["user"])
        with psycopg.connect({server!r}, password=given.get("password")) as opened:
            print(opened.info.password)
    """
    assert site.run(asked).splitlines() == ["postgres postgres postgres", password]


def test_the_build_context_holds_the_whole_product_and_no_data(tmp_path):
    tracked = subprocess.check_output(["git", "ls-files", *SHIPPED], cwd=ROOT, text=True)
    product = {*tracked.splitlines(), "LICENSE", "README.md", "constraints.txt", "pyproject.toml"}
    data = {
        *("reports.csv", "backup.zip", "docs/deploy/.env", ".git/config", "notes/001.txt"),
        *("data/chartquorum.sqlite3", "data/secret_key", "results/study-report.html"),
        *("reviewapp/values.xlsx", "fixtures/example/reports.csv", "extraction/001.txt"),
    }
    for name in product | data:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    sent = exclude_paths(str(tmp_path), [line for line in lines if not line.startswith("#")])
    assert {name for name in sent if (tmp_path / name).is_file()} == product


@pytest.mark.parametrize("name", ["chartquorum.service", "chartquorum-worker@.service"])
def test_a_unit_is_valid_and_waits_for_the_network(tmp_path, name):
    text = (DEPLOY / name).read_text()
    # After= only orders: without Wants=, nothing asks for the target.
    for key in ("Wants", "After"):
        assert f"\n{key}=network-online.target" in text
    (unit := tmp_path / name).write_text(text.replace("/opt/chartquorum/bin", str(CHECKOUT.parent)))
    verify = [needs.program("systemd-analyze"), "verify", "--recursive-errors=no", unit]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert (done.returncode, "chartquorum" in done.stderr) == (0, False), done.stderr
