import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cohorts", "0004_cause_of_death"),
        ("studies", "0004_landmark"),
    ]

    operations = [
        migrations.CreateModel(
            name="MadeVariable",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("name", models.CharField(max_length=100)),
                ("recipe", models.JSONField()),
                ("is_current", models.BooleanField(default=True)),
                (
                    "schema_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.schemaversion",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="made_variables",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "verbose_name": "variable",
                "ordering": ["number"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("is_current", True)),
                        fields=("study", "number"),
                        name="one_recipe",
                    )
                ],
            },
        ),
    ]
