import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0008_follow_up"),
        ("studies", "0005_shadows"),
    ]

    operations = [
        migrations.AddField(
            model_name="ruleversion",
            name="shadow",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="studies.study",
            ),
        ),
    ]
