"""Each study's dataset starts as what its cohort showed: its fullest run, under every reference."""

from typing import Any

from django.db import migrations
from django.db.models import Count, Exists, OuterRef, Q


def adopt_what_was_shown(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("studies", "Study").objects.all():
        runs = study.runs.exclude(schema_version__number=None)
        done = Count(
            "cases", filter=Q(cases__is_current=True, cases__status__in=("done", "failed"))
        )
        whole = runs.filter(has_fixed_cases=False).alias(done=done).order_by("-done", "-pk")
        if run := whole.first() or runs.order_by("pk").first():
            run.adoptions.create(field_keys=run.field_keys, is_automatic=True)
        newer = study.references.filter(name=OuterRef("name"), version__gt=OuterRef("version"))
        for reference in study.references.exclude(Exists(newer)).order_by("pk"):
            reference.adoptions.create(
                field_keys=reference.field_keys, is_automatic=True, rules_follow=False
            )


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0001_initial"),
        ("references", "0004_adoptions"),
        ("runs", "0003_adoptions"),
    ]

    operations = [migrations.RunPython(adopt_what_was_shown)]
