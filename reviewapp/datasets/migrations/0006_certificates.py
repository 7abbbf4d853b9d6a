from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0005_repinned"),
    ]

    operations = [
        migrations.AddField(
            model_name="version",
            name="certificates",
            field=models.JSONField(default=list),
        ),
    ]
