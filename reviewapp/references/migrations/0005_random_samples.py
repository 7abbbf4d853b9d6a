from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("references", "0004_adoptions")]

    operations = [
        migrations.AddField(
            model_name="reference",
            name="drawn_up_to",
            field=models.PositiveBigIntegerField(null=True),
        ),
    ]
