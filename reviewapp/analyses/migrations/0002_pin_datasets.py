"""An analysis of a cohort pinned one run and some references. It now pins a dataset of them."""

from typing import Any

from django.db import migrations


def pin_datasets(apps: Any, schema_editor: Any) -> None:
    def fields_of(app: str, model: str, pk: int) -> list[str]:
        rows = apps.get_model(app, model).objects.filter(pk=pk)
        return rows.values_list("field_keys", flat=True).first() or []

    for analysis in apps.get_model("analyses", "Analysis").objects.filter(
        settings__has_key="sources"
    ):
        sources = analysis.settings["sources"]
        run = sources.pop("run")
        sources["dataset"] = {
            "schema": sources.pop("schema"),
            "runs": [run | {"fields": fields_of("runs", "Run", run["id"])}] if run else [],
            "references": [
                {
                    "id": pk,
                    "fields": fields_of("references", "Reference", pk),
                    "rules_follow": False,
                }
                for pk in sources.pop("references")
            ],
            "last_edit": 0,
            "is_of_chosen_run": False,
        }
        analysis.save(update_fields=["settings"])


class Migration(migrations.Migration):
    dependencies = [("analyses", "0001_initial"), ("datasets", "0002_as_the_cohort_was")]

    operations = [migrations.RunPython(pin_datasets)]
