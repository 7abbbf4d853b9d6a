"""Release 0.1.0 erased a case and kept the results and remarks that quoted it."""

from django.apps.registry import Apps
from django.db import migrations

EMPTIED = "A case that this read has been erased, and these tables and figures with it."


def finish(apps: Apps, schema_editor: object) -> None:
    outdated = apps.get_model("analyses", "Analysis").objects.filter(is_emptied=True)
    for output in ("StoredTable", "StoredFigure"):
        apps.get_model("analyses", output).objects.filter(analysis__in=outdated).delete()
    outdated.update(stage="failed", problem=EMPTIED, notes=[], methods=[], cases=[], claim=None)

    erasures = apps.get_model("audit", "Event").objects.filter(action="case.erase")
    unnamed = apps.get_model("cohorts", "Remark").objects.filter(identifier="")
    for study, at in erasures.values_list("study_id", "at"):
        unnamed.filter(table__study=study, table__imported_at__lte=at).delete()

    references = apps.get_model("references", "Reference").objects
    benchmarks = apps.get_model("benchmarking", "Benchmark").objects
    for withdrawn in references.exclude(withdrawn_at=None):
        versions = references.filter(study=withdrawn.study_id, name=withdrawn.name)
        benchmarks.filter(reference=withdrawn).update(reference=versions.latest("version"))


class Migration(migrations.Migration):
    dependencies = [
        ("analyses", "0002_typed_requests"),
        ("audit", "0001_initial"),
        ("benchmarking", "0001_initial"),
        ("cohorts", "0001_initial"),
    ]

    operations = [migrations.RunPython(finish, migrations.RunPython.noop)]
