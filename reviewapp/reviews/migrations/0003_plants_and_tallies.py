import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0002_drafts"),
    ]

    operations = [
        migrations.CreateModel(
            name="Plant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("answer", models.TextField()),
                ("is_revealed", models.BooleanField(default=False)),
                ("is_caught", models.BooleanField(null=True)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="assignment",
            name="assigned_once",
        ),
        migrations.AddField(
            model_name="item",
            name="agree",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="item",
            name="carried_from",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="carried_to",
                to="reviews.item",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="disagree",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="item",
            name="inattentive",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="item",
            name="missing",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="item",
            name="outcome",
            field=models.CharField(
                blank=True,
                choices=[
                    ("accepted", "Accepted"),
                    ("rejected", "Rejected"),
                    ("unresolved", "Unresolved"),
                    ("scored", "Scored"),
                    ("spare", "Spare"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="planted_share",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="sampledcase",
            name="position",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="seat",
            name="is_inattentive",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="verdict",
            name="is_third",
            field=models.BooleanField(default=False),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("seat", "position"), name="one_per_place"),
        ),
        migrations.AddField(
            model_name="plant",
            name="assignment",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="plants",
                to="reviews.assignment",
            ),
        ),
        migrations.AddField(
            model_name="plant",
            name="item",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="plants",
                to="reviews.item",
            ),
        ),
        migrations.AddConstraint(
            model_name="plant",
            constraint=models.UniqueConstraint(fields=("assignment", "item"), name="planted_once"),
        ),
    ]
