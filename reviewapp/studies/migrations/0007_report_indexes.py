from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0006_intakes"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="report",
            index=models.Index(fields=["digest"], name="report_by_text"),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(
                fields=["case", "is_current", "date", "kind", "intake"], name="report_facts"
            ),
        ),
    ]
