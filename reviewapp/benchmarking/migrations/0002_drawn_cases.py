from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("benchmarking", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="benchmark",
            name="drawn_cases",
            field=models.JSONField(null=True),
        ),
    ]
