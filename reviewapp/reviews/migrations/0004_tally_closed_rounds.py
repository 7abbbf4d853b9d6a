from typing import Any

from django.db import migrations
from django.db.models import Case, Count, F, OuterRef, Q, Subquery, Value, When
from django.db.models.functions import Coalesce


def tally(apps: Any, schema_editor: Any) -> None:
    verdicts = apps.get_model("reviews", "Verdict").objects.filter(
        item=OuterRef("pk"), assignment__is_withdrawn=False
    )

    def count(agrees: bool | None) -> Coalesce:
        given = verdicts.filter(Q(agrees=agrees)).values("item").annotate(n=Count("pk"))
        return Coalesce(Subquery(given.values("n")), 0)

    items = apps.get_model("reviews", "Item").objects.filter(case__round__closed_at__isnull=False)
    items.update(agree=count(True), disagree=count(False), missing=count(None))
    items.update(
        outcome=Case(
            When(agree__gt=F("disagree") + F("missing"), then=Value("accepted")),
            When(disagree__gt=F("agree") + F("missing"), then=Value("rejected")),
            default=Value("unresolved"),
        )
    )


class Migration(migrations.Migration):
    dependencies = [("reviews", "0003_plants_and_tallies")]

    operations = [migrations.RunPython(tally, migrations.RunPython.noop)]
