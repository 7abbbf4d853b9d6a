"""Migrating takes seconds, so a test that is not about that starts from a copy of the result."""

import shutil

import pytest

from tests import needs
from tests.installation import Installation, new_database


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    site = Installation(tmp_path_factory.mktemp("template"))
    site.table("migrate")
    return site.folder / "data"


@pytest.fixture(scope="session")
def postgres_server():
    pytest.importorskip("psycopg", reason="needs the postgres extra")
    return needs.service("TEST_POSTGRES_URL", "PostgreSQL")


@pytest.fixture(scope="session")
def postgres_template(postgres_server, tmp_path_factory):
    with new_database(postgres_server) as database:
        Installation(tmp_path_factory.mktemp("template"), DATABASE_URL=database).table("migrate")
        yield database


@pytest.fixture
def migrated(sqlite_template, tmp_path):
    """An `Installation` in `tmp_path` finds its tables made, with nothing in them."""
    shutil.copytree(sqlite_template, tmp_path / "data")


@pytest.fixture(params=["sqlite", "postgresql and redis"])
def services(request):
    """The variables of an `Installation` in `tmp_path`, whose database is migrated."""
    if request.param == "sqlite":
        request.getfixturevalue("migrated")
        yield {}
        return
    pytest.importorskip("redis", reason="needs the redis extra")
    broker = needs.service("TEST_REDIS_URL", "Redis")
    server, template = map(request.getfixturevalue, ["postgres_server", "postgres_template"])
    with new_database(server, copy_of=template) as database:
        yield {"DATABASE_URL": database, "CELERY_BROKER_URL": broker}
