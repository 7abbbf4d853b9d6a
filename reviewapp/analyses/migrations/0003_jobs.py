from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analyses", "0002_typed_requests"),
        ("studies", "0003_link_versions"),
    ]

    operations = [
        migrations.AddField(
            model_name="analysis",
            name="sent_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="analysis",
            name="slot",
            field=models.CharField(blank=True, max_length=300),
        ),
        migrations.AddIndex(
            model_name="analysis",
            index=models.Index(
                condition=models.Q(("lease_until__isnull", False)),
                fields=["lease_until"],
                name="analysis_under_way",
            ),
        ),
        migrations.AddConstraint(
            model_name="analysis",
            constraint=models.UniqueConstraint(
                condition=models.Q(("slot", ""), _negated=True),
                fields=("slot",),
                name="one_analysis_per_slot",
            ),
        ),
    ]
