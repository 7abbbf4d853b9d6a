import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0006_reuse")]

    operations = [
        migrations.CreateModel(
            name="Capacity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("host", models.CharField(max_length=300)),
                ("model", models.CharField(max_length=300)),
                ("limit", models.PositiveSmallIntegerField(default=1)),
                ("since", models.DateTimeField(default=django.utils.timezone.now)),
                ("rest_until", models.DateTimeField(null=True)),
                ("cases", models.PositiveIntegerField(default=0)),
                ("tokens", models.FloatField(default=0)),
                ("seconds", models.FloatField(default=0)),
                ("throughput_at_half", models.FloatField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("model", "host"), name="one_capacity")
                ]
            },
        )
    ]
