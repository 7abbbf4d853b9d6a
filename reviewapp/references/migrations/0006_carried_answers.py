from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("references", "0005_random_samples"),
    ]

    operations = [
        migrations.AlterField(
            model_name="answer",
            name="status",
            field=models.CharField(
                choices=[
                    ("accepted", "Accepted"),
                    ("proposed", "Proposed by the majority"),
                    ("adjudicated", "Adjudicated"),
                    ("carried", "From an earlier round"),
                    ("excluded", "Excluded"),
                    ("given", "Given by the extract"),
                    ("unsettled", "Unsettled"),
                ],
                max_length=20,
            ),
        ),
    ]
