"""A frozen answer's text is hashed, so the bound of the value that its panel saw goes beside it."""

import re
from typing import Any

from django.db import migrations, models
from django.db.models.functions import Coalesce


def keep_bounds(apps: Any, schema_editor: Any) -> None:
    items = apps.get_model("reviews", "Item").objects.annotate(
        text=Coalesce("correction__text", "value__text"),
        state=Coalesce("correction__state", "value__state"),
    )
    bounded = items.filter(state="found", text__regex=r"^[<>]").values_list(
        "case__round", "case__run_case__case", "value__field", "text"
    )
    answers = apps.get_model("references", "Answer").objects
    for round_, case, field, text in bounded:
        bound, number = re.split(r"(?<=[<>=])(?![<>=])", text, maxsplit=1)
        reviewed = answers.filter(reference__round=round_, case=case, field=field)
        reviewed.filter(reviewed_value=number).update(reviewed_bound=bound)


class Migration(migrations.Migration):
    dependencies = [("references", "0002_releases"), ("runs", "0002_candidates_and_bounds")]

    operations = [
        migrations.AddField(
            model_name="answer",
            name="reviewed_bound",
            field=models.CharField(blank=True, max_length=2),
        ),
        migrations.RunPython(keep_bounds),
    ]
