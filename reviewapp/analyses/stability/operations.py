from collections.abc import Iterable
from importlib.util import find_spec

from reviewapp.access.actors import Actor
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.operations import request_analysis
from reviewapp.analyses.requests import (
    CodesPin,
    ConsensusRequest,
    GridRequest,
    StabilityRequest,
    pins_of,
)
from reviewapp.cohorts.pins import RunPin
from reviewapp.errors import Refused
from reviewapp.experiments.models import Experiment
from reviewapp.references.holdouts import holdouts_to_spare
from reviewapp.references.models import Reference
from reviewapp.runs.models import Run
from reviewapp.studies.models import Study

LEAST_KAPPA, FEWEST_POSITIVES = 0.8, 10


def measure_stability(
    *,
    actor: Actor,
    runs: Iterable[Run],
    reference: Reference | None = None,
    least_kappa: float = LEAST_KAPPA,
    fewest_positives: int = FEWEST_POSITIVES,
    as_published: bool = False,
) -> Analysis:
    if not (0 < least_kappa <= 1 and fewest_positives >= 0):
        raise Refused("Give a kappa above 0 and up to 1, and a number of votes from 0.")
    runs = list(runs)
    request = StabilityRequest(
        runs=_pins(runs),
        experiment=_experiment_of(runs),
        reference=reference.pk if reference else None,
        holdouts=holdouts_to_spare(reference, [run.pk for run in runs]) if reference else (),
        least_kappa=least_kappa,
        fewest_positives=fewest_positives,
    )
    return _ask(actor, runs[0].study, request, as_published)


def find_consensus(
    *,
    actor: Actor,
    runs: Iterable[Run],
    label_model: bool = False,
    as_published: bool = False,
) -> Analysis:
    if (label_model or as_published) and not has_label_model():
        raise Refused(
            "The label model needs Snorkel. Whoever runs this server can add it with "
            "pip install 'chartquorum[snorkel]'."
        )
    runs = list(runs)
    request = ConsensusRequest(
        runs=_pins(runs),
        experiment=_experiment_of(runs),
        label_model=label_model or as_published,
        codes=CodesPin.of(runs[0].study),
    )
    return _ask(actor, runs[0].study, request, as_published)


def has_label_model() -> bool:
    return find_spec("snorkel") is not None


def _pins(runs: list[Run]) -> tuple[RunPin, ...]:
    if len(set(runs)) < 2:
        raise Refused("One run has nothing to be compared with. Name two or more.")
    return pins_of(runs)


def _experiment_of(runs: list[Run]) -> int | None:
    """The one that has just these runs. The analysis falls behind if that grows."""
    experiment = Experiment.objects.filter(cells__run=runs[0]).first()
    return experiment.pk if experiment and set(experiment.runs.only("pk")) == set(runs) else None


def _ask(actor: Actor, study: Study, request: GridRequest, as_published: bool) -> Analysis:
    experiment = study.experiments.filter(pk=request.experiment or 0).first()
    title = f"{request.kind.capitalize()} of {experiment or f'{len(request.runs):,} runs'}"
    return request_analysis(
        actor=actor, study=study, request=request, title=title, as_published=as_published
    )
