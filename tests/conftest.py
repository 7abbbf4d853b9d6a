import gc
from functools import partial
from pathlib import Path

import hypothesis
import pytest
from django.db.backends.base.operations import BaseDatabaseOperations

from extraction.schema import built_in_schema
from reviewapp.audit import guards
from reviewapp.privacy.ledger import ledger_file
from tests.stand_in import StandIn

pytest.register_assert_rewrite("tests.stateful")
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# Most tests in these drive another program or a whole study. Elsewhere a slow one says so.
SLOW_FOLDERS = [
    Path(__file__).parent / folder
    for folder in (
        *("browser", "processes", "stateful"),
        *("reviewapp/analyses", "reviewapp/api", "reviewapp/commands"),
        *("reviewapp/example", "reviewapp/experiments", "reviewapp/files", "reviewapp/web"),
    )
]


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


def pytest_configure():
    gc.set_threshold(20_000)  # as the `chartquorum` command does


def pytest_itemcollected(item):
    if any(map(item.path.is_relative_to, SLOW_FOLDERS)):
        item.add_marker("slow")


def pytest_collection_finish():
    """Spares each full garbage collection all that was imported. statsmodels asks for many."""
    gc.collect()
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def schema():
    return built_in_schema()


@pytest.fixture
def stand_in(settings):
    """A stand-in Ollama, which the product is set to use."""
    with StandIn() as ollama:
        settings.OLLAMA_HOSTS = [ollama.host]
        yield ollama


@pytest.fixture(autouse=True)
def forgotten_erasures():
    """Their ledger outlives the database, as it is meant to."""
    yield
    ledger_file().unlink(missing_ok=True)


@pytest.fixture(autouse=True, scope="session")
def flushable_audit_record():
    """Django empties every table between tests, and its `post_migrate` then guards them again."""
    flush = BaseDatabaseOperations.execute_sql_flush

    def unguarded(operations, statements):
        guards.take_down()
        flush(operations, statements)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BaseDatabaseOperations, "execute_sql_flush", unguarded)
        yield


@pytest.fixture
def few_imputations(monkeypatch):
    """The usual number take most of a model's time."""
    from reviewapp.analyses import model_cases

    monkeypatch.setattr(model_cases, "impute", partial(model_cases.impute, imputations=6))
