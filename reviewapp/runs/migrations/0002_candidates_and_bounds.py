"""A number's bound moves from the wording of its detail into its text: 40 becomes >40."""

import re
import tomllib
from decimal import Decimal
from typing import Any

from django.db import migrations, models

# In the order in which they were tried, since a negation holds the words that it negates.
WORDINGS = [
    (">=", r"(?:^|\W)(?:>=|≥|at least|au moins|not? less than)"),
    ("<=", r"(?:^|\W)(?:<=|≤|at most|up to|not? (?:more|greater) than)"),
    (">", r"(?:^|\W)(?:>|(?:more|greater) than|over|above|plus de)"),
    ("<", r"(?:^|\W)(?:<|less than|under|below|moins de)"),
    (">=", r"\d[\d.,]*[a-z -]*?(?:\+(?!\s*[\d/-])|or more)"),
    ("<=", r"\d[\d.,]*[a-z -]*?or less"),
]
SPELT = re.compile(
    r"\W*(?:[a-z]+ ){1,3}(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|[a-z]+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)\b",
    re.IGNORECASE,
)


def digits(number: str) -> tuple[int, ...]:
    """What 2,5 cm and 25 mm share."""
    return Decimal(number.replace(",", ".")).normalize().as_tuple().digits


def bound_in(detail: str, answer: str) -> str:
    for sign, wording in WORDINGS:
        if found := re.match(rf"\D*?(?={wording})", detail, re.IGNORECASE):
            clause = re.split(r"[;)\]]|(?<=\w) ?[(\[]", detail[found.end() + 1 :])[0]
            clause = detail[found.end()] + clause
            numbers = re.findall(r"\d+(?:[.,]\d+)?", clause)
            if digits(answer) in map(digits, numbers) or (not numbers and SPELT.match(clause)):
                return sign
    return ""


def keep_bounds(apps: Any, schema_editor: Any) -> None:
    for run in apps.get_model("runs", "Run").objects.select_related("schema_version"):
        fields = tomllib.loads(run.schema_version.source).get("fields", [])
        numbers = [field["key"] for field in fields if field["type"] == "number"]
        for name, path in (("Value", ""), ("Correction", "value__")):
            rows = apps.get_model("runs", name).objects.filter(
                state="found", **{f"{path}run_case__run": run, f"{path}field__in": numbers}
            )
            for text, detail in rows.exclude(detail="").values_list("text", "detail").distinct():
                if bound := bound_in(detail, text):
                    rows.filter(text=text, detail=detail).update(text=bound + text)


class Migration(migrations.Migration):
    dependencies = [("runs", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="value", name="candidates", field=models.JSONField(default=list)
        ),
        migrations.RunPython(keep_bounds),
    ]
