from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any

from django.db.models import Count, Max

from reviewapp.access.actors import Actor
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.operations import request_analysis
from reviewapp.errors import Refused
from reviewapp.experiments.models import Diagnosis
from reviewapp.references.models import Reference
from reviewapp.runs.models import Run
from reviewapp.runs.values import pin_values

LEAST_KAPPA, FEWEST_POSITIVES = 0.8, 10


def measure_stability(
    *,
    actor: Actor,
    runs: Iterable[Run],
    name: str = "",
    reference: Reference | None = None,
    least_kappa: float = LEAST_KAPPA,
    fewest_positives: int = FEWEST_POSITIVES,
    as_published: bool = False,
) -> Analysis:
    if not (0 < least_kappa <= 1 and fewest_positives >= 0):
        raise Refused("Give a kappa above 0 and up to 1, and a number of votes from 0.")
    settings = {
        "reference": reference and reference.pk,
        "least_kappa": least_kappa,
        "fewest_positives": fewest_positives,
    }
    return _request(actor, runs, "stability", name, settings, as_published)


def find_consensus(
    *,
    actor: Actor,
    runs: Iterable[Run],
    name: str = "",
    label_model: bool = False,
    as_published: bool = False,
) -> Analysis:
    if (label_model or as_published) and not has_label_model():
        raise Refused(
            "The label model needs Snorkel. Whoever runs this server can add it with "
            "pip install 'chartquorum[snorkel]'."
        )
    runs = list(runs)
    codes = Diagnosis.objects.filter(case__study__in={run.study_id for run in runs})
    settings = {
        "label_model": label_model or as_published,
        "codes": codes.aggregate(n=Count("pk"), last=Max("pk")),
    }
    return _request(actor, runs, "consensus", name, settings, as_published)


def has_label_model() -> bool:
    return find_spec("snorkel") is not None


def _request(
    actor: Actor,
    runs: Iterable[Run],
    kind: str,
    name: str,
    settings: dict[str, Any],
    as_published: bool,
) -> Analysis:
    runs = sorted(set(runs), key=lambda run: run.pk)
    if len(runs) < 2:
        raise Refused("One run has nothing to be compared with. Name two or more.")
    return request_analysis(
        actor=actor,
        study=runs[0].study,
        kind=kind,
        title=f"{kind.capitalize()} of {name or f'{len(runs):,} runs'}",
        settings=settings | {"runs": list(map(pin_values, runs))},
        as_published=as_published,
    )
