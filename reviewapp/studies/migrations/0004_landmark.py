from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0003_link_versions"),
    ]

    operations = [
        migrations.AddField(
            model_name="case",
            name="start_date",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="landmark_days",
            field=models.PositiveSmallIntegerField(default=90),
        ),
    ]
