import zlib
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

BATCH = 200


def pack_requests(apps: Any, schema_editor: Any) -> None:
    """With no dictionary, which zlib reads whatever dictionary it is then offered."""
    calls = apps.get_model("runs", "Call").objects.using(schema_editor.connection.alias)
    last = 0
    while batch := list(calls.filter(pk__gt=last).order_by("pk").only("request")[:BATCH]):
        for call in batch:
            call.packed, call.request = zlib.compress(call.request.encode()), ""
        calls.bulk_update(batch, ["packed", "request"])
        last = batch[-1].pk
    if schema_editor.connection.vendor == "postgresql":  # or the table cannot be altered next
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [("runs", "0005_value_signs")]

    operations = [
        migrations.AddField("call", "packed", models.BinaryField(null=True)),
        migrations.RunPython(pack_requests),
        migrations.RemoveField("call", "request"),
        migrations.RenameField("call", "packed", "request"),
        migrations.AlterField("call", "request", models.BinaryField()),
        migrations.AddField("call", "follows", models.BigIntegerField(null=True)),
        migrations.AddField(
            "run",
            "reuse",
            models.CharField(
                choices=[("earlier", "Earlier"), ("afresh", "Afresh"), ("apart", "Apart")],
                default="apart",
                max_length=20,
            ),
        ),
        migrations.AddField(
            "value",
            "reused_from",
            models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="runs.run",
            ),
        ),
        migrations.CreateModel(
            name="Memo",
            fields=[
                (
                    "run_case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="memo",
                        serialize=False,
                        to="runs.runcase",
                    ),
                ),
                ("answers", models.JSONField()),
            ],
        ),
    ]
