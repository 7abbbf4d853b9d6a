from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0004_landmark"),
    ]

    operations = [
        migrations.AddField(
            model_name="version",
            name="repinned",
            field=models.JSONField(null=True),
        ),
    ]
