"""An analysis's settings become a typed request, which names all its inputs."""

import hashlib
import json
from typing import Any

from django.db import migrations
from django.db.models import Count, Max

# Release 0.1.0 described the default intervals in an analysis that had the paper's.
SAID = (
    "The interval of a corrected C is approximate (± 1.96 bootstrap SD), and that of a difference "
    "is the location-shifted bootstrap's."
)
USED = (
    "The interval of a corrected C is the 2.5th to 97.5th percentile of the resampled models' "
    "performance on the original cases, and that of a difference is the same percentiles of the "
    "corrected differences."
)


def type_requests(apps: Any, schema_editor: Any) -> None:
    for analysis in apps.get_model("analyses", "Analysis").objects.defer("cases"):
        study, settings = analysis.study, analysis.settings
        for pin in settings.get("runs") or [settings.get("sources", {}).get("run")]:
            if pin:
                _count_every_try(study.runs.get(pk=pin["id"]), pin)
        if "sources" in settings:
            settings["sources"] = _sources(study, settings["sources"], analysis.created_at)
            settings.setdefault("endpoints", [])
        elif analysis.kind == "benchmark":
            settings.setdefault("drawn_cases", [])
            settings["benchmark"] = _benchmark(study, settings)
        elif analysis.kind in ("stability", "consensus"):
            settings["experiment"] = _experiment(study, analysis)
        if analysis.as_published:
            analysis.methods = [paragraph.replace(SAID, USED) for paragraph in analysis.methods]
        if not analysis.is_emptied:
            parts = ("kind", "settings", "as_published", "seed", "versions")
            inputs = json.dumps({part: getattr(analysis, part) for part in parts}, sort_keys=True)
            analysis.digest = hashlib.sha256(inputs.encode()).hexdigest()
        analysis.save(update_fields=["settings", "methods", "digest"])


def _count_every_try(run: Any, pin: dict[str, Any]) -> None:
    """A pin counted only each case's latest. One that had fallen behind its run stays behind."""
    finished = run.cases.filter(status__in=("done", "failed"))
    counts = {"cases": Count("pk"), "last": Max("pk")}
    if finished.filter(is_current=True).aggregate(**counts).items() <= pin.items():
        pin |= finished.aggregate(**counts)


def _sources(study: Any, old: dict[str, Any], asked_at: Any) -> dict[str, Any]:
    """It had one run and every reference."""
    runs = [old["run"]] if old["run"] else []
    dated = study.cases.exclude(index_date=None).order_by("pk").values_list("pk", "index_date")
    dates = " ".join(f"{pk}:{date}" for pk, date in dated)
    return {
        "dataset": {
            "schema": old["schema"],
            "runs": [pin | {"fields": study.runs.get(pk=pin["id"]).field_keys} for pin in runs],
            "references": [
                {"id": pk, "fields": study.references.get(pk=pk).field_keys, "rules_follow": False}
                for pk in old["references"]
            ],
            "last_edit": 0,
            "is_of_chosen_run": bool(runs) and _was_chosen(study, runs[0]["id"], asked_at),
        },
        "outcomes": old["outcomes"],
        "filter": old["filter"],
        "cases": old["cases"],
        "index_dates": hashlib.sha256(dates.encode()).hexdigest(),
    }


def _was_chosen(study: Any, run: int, asked_at: Any) -> bool:
    """Nothing recorded that. It was, if the run that a cohort had by default was ready by then."""
    default = study.runs.exclude(adoptions=None).exclude(pk=run).filter(created_at__lt=asked_at)
    return any(not other.cases.filter(finished_at__gt=asked_at).exists() for other in default)


def _benchmark(study: Any, settings: dict[str, Any]) -> int | None:
    """The one with its runs and its set of answers, and if possible with its scoring too."""
    runs = {pin["id"] for pin in settings["runs"]}
    name = study.references.get(pk=settings["reference"]).name
    alike = [
        benchmark
        for benchmark in study.benchmarks.filter(reference__name=name).order_by("pk")
        if set(benchmark.runs.values_list("pk", flat=True)) == runs
    ]
    alike.sort(
        key=lambda one: (
            one.reference_id != settings["reference"],
            one.scoring != settings["scoring"],
        )
    )
    return alike[0].pk if alike else None


def _experiment(study: Any, analysis: Any) -> int | None:
    """That release kept only its name, in the title."""
    first = analysis.settings["runs"][0]["id"]
    experiment = study.experiments.filter(cells__run=first).first()
    is_its = experiment and analysis.title == f"{analysis.kind.capitalize()} of {experiment.name}"
    return experiment.pk if is_its else None


class Migration(migrations.Migration):
    dependencies = [
        ("analyses", "0001_initial"),
        ("benchmarking", "0001_initial"),
        ("datasets", "0002_as_the_cohort_was"),
        ("experiments", "0001_initial"),
    ]

    operations = [
        migrations.RenameField("analysis", "is_outdated", "is_emptied"),
        migrations.RunPython(type_requests),
    ]
