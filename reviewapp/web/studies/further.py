"""What a study can do besides its review, and how far each has got."""

from dataclasses import dataclass

from django.urls import reverse

from reviewapp.studies.models import Study
from reviewapp.web.formatting import counted


@dataclass(frozen=True)
class Tile:
    title: str
    purpose: str
    url: str
    so_far: str = ""


def further_of(study: Study) -> list[Tile]:
    def tile(title: str, purpose: str, page: str, count: int = 0, thing: str = "") -> Tile:
        so_far = counted(count, thing) if count else ""
        return Tile(title, purpose, reverse(page, args=[study.pk]), so_far)

    survival = study.analyses.filter(kind__in=("cox", "curves", "survival", "univariate"))
    return [
        tile(
            "Compare models",
            "Rank them against a reference, field by field.",
            "benchmarks",
            study.benchmarks.count(),
            "benchmark",
        ),
        tile(
            "Test stability",
            "Find the fields that change with the wording, the model or chance.",
            "experiments",
            study.experiments.count(),
            "experiment",
        ),
        tile("Describe the cohort", "Filter the cases, and export their values.", "cohort"),
        tile(
            "Analyse survival",
            "See what the fields add to a model of the outcomes.",
            "survival",
            survival.count(),
            "result",
        ),
        tile("Write it up", "One report of the methods, tables and figures.", "study_report"),
    ]
