import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="report",
            name="lineage",
            field=models.UUIDField(db_index=True, default=uuid.uuid4),
        ),
        migrations.AddField(
            model_name="report", name="withdrawn_at", field=models.DateTimeField(null=True)
        ),
    ]
