"""Give each report a lineage of its own, and each later version that of the one that it replaced."""

from itertools import groupby
from typing import Any

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models.functions import MD5, Cast


def link_versions(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    reports = apps.get_model("studies", "Report").objects.using(schema_editor.connection.alias)
    reports.update(lineage=Cast(MD5(Cast("pk", models.TextField())), models.UUIDField()))
    revised = reports.filter(case__in=reports.filter(is_current=False).values("case"))
    in_order = list(revised.defer("text").order_by("case", "kind", "pk"))
    for _, alike in groupby(in_order, lambda report: (report.case_id, report.kind)):
        replaced: list[Any] = []
        for report in alike:
            if old := predecessor(report, replaced):
                replaced.remove(old)
                report.lineage = old.lineage
                report.save(update_fields=["lineage"])
            if not report.is_current:
                replaced.append(report)


def predecessor(report: Any, replaced: list[Any]) -> Any:
    """As 0.1.0 chose it: by the same text, or else the same id, or without ids the same date."""
    earlier = [old for old in replaced if old.version == report.version - 1]
    redated = [old for old in earlier if old.digest == report.digest]
    amended = [
        old
        for old in earlier
        if old.label == report.label and (old.label or old.date == report.date)
    ]
    return next(iter(redated + amended), None)


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_report_lineage")]

    operations = [migrations.RunPython(link_versions, migrations.RunPython.noop)]
