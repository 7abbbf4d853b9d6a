from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0002_event_account"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["study_id", "action"], name="event_by_study_and_action"),
        ),
    ]
