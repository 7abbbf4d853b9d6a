from django.apps.registry import Apps
from django.db import migrations, models


def owe_again(apps: Apps, schema_editor: object) -> None:
    """Whether a case is under way is no longer a status. Its stored calls are used again."""
    under_way = apps.get_model("runs", "RunCase").objects.filter(status__in=["sent", "working"])
    under_way.update(status="waiting", slot="", claim=None, lease_until=None)


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0003_adoptions"),
        ("studies", "0003_link_versions"),
    ]

    operations = [
        migrations.DeleteModel(
            name="Heartbeat",
        ),
        migrations.RemoveConstraint(
            model_name="runcase",
            name="one_per_slot",
        ),
        migrations.AddField(
            model_name="runcase",
            name="attempts",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="runcase",
            name="status",
            field=models.CharField(
                choices=[("waiting", "Waiting"), ("done", "Done"), ("failed", "Failed")],
                default="waiting",
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="runcase",
            index=models.Index(
                condition=models.Q(("lease_until__isnull", False)),
                fields=["lease_until"],
                name="runcase_under_way",
            ),
        ),
        migrations.AddConstraint(
            model_name="runcase",
            constraint=models.UniqueConstraint(
                condition=models.Q(("slot", ""), _negated=True),
                fields=("slot",),
                name="one_runcase_per_slot",
            ),
        ),
        migrations.RunPython(owe_again, migrations.RunPython.noop),
    ]
