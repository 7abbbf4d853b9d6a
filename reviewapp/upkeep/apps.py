import sys
from typing import Any

from django.apps import AppConfig
from django.core.signals import got_request_exception
from django.db import transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.db.models.signals import post_save

from reviewapp.write_lock import announce_writes

_ABOUT_ACCESS = ("account.", "invitation.", "member.", "study.create")
_PLANNER_SETTINGS = """
    -- Compiling a query with subqueries can take far longer than running it.
    SET jit = off;
    -- One that reads a whole study would take three cores, and could leave reviewers none.
    SET max_parallel_workers_per_gather = 0;
    -- At a spinning disk's 4, it reads all the values again for each batch of cases.
    SET random_page_cost = 1.1;
"""


class UpkeepConfig(AppConfig):
    name = "reviewapp.upkeep"

    def ready(self) -> None:
        # Every operation is audited, so following the record misses no change of access.
        post_save.connect(_recorded, sender="audit.Event")
        got_request_exception.connect(_page_failed)
        connection_created.connect(announce_writes)
        connection_created.connect(_tune_planner)


def _recorded(instance: Any, **_: Any) -> None:
    from reviewapp.upkeep import roster

    if instance.action.startswith(_ABOUT_ACCESS) and instance.action != "account.sign_in_refused":
        transaction.on_commit(roster.bring_up_to_date, robust=True)


def _page_failed(**_: Any) -> None:
    from reviewapp.upkeep import integrity

    integrity.note_if_damage(sys.exception())


def _tune_planner(connection: BaseDatabaseWrapper, **_: object) -> None:
    if connection.vendor == "postgresql":
        connection.connection.execute(_PLANNER_SETTINGS)
