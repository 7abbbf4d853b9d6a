from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.migrations import Migration
from django.db.models import signals


class AuditConfig(AppConfig):
    name = "reviewapp.audit"

    def ready(self) -> None:
        signals.pre_migrate.connect(_before_migrating, sender=self)
        signals.post_migrate.connect(_after_migrating, sender=self)


def _before_migrating(plan: list[tuple[Migration, bool]], **_: Any) -> None:
    """Only the record's own migrations may rewrite it."""
    from reviewapp.audit import guards

    if any(migration.app_label == "audit" for migration, _backwards in plan):
        guards.take_down()


def _after_migrating(**_: Any) -> None:
    from reviewapp.audit import guards

    if set(guards.TABLES) <= set(connection.introspection.table_names()):
        guards.put_up()
