from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0003_versions"),
    ]

    operations = [
        migrations.AddField(
            model_name="edit",
            name="known_by_landmark",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="edit",
            name="landmark_days",
            field=models.PositiveSmallIntegerField(default=0),
        ),
    ]
