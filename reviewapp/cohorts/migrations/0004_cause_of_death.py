from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cohorts", "0003_changeable_filters"),
    ]

    operations = [
        migrations.AddField(
            model_name="outcometable",
            name="cause_of_death",
            field=models.TextField(blank=True),
        ),
    ]
