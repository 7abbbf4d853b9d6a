"""How far an experiment has got."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Q

from reviewapp.experiments.design import Cost
from reviewapp.experiments.models import Experiment
from reviewapp.runs.models import Run, RunCase


@dataclass(frozen=True)
class Progress:
    experiment: Experiment
    total: int
    finished: int
    failed: int
    going: int
    paused: int

    @property
    def status(self) -> str:
        return "running" if self.going else "paused" if self.paused else "finished"

    @property
    def problems(self) -> list[str]:
        troubled = self.experiment.runs.exclude(problem="").order_by()
        return list(troubled.values_list("problem", flat=True).distinct()[:3])

    @property
    def time_left(self) -> timedelta:
        owed = Count("cases", filter=Q(cases__status__in=RunCase.OWED))
        runs = self.experiment.runs.filter(state=Run.State.ACTIVE)
        left = runs.order_by().values_list("model").annotate(owed=owed)
        costs = (Cost.of([runs.filter(model=model)[0]], count) for model, count in left if count)
        return sum((cost.time for cost in costs), timedelta())


def progress_of(experiment: Experiment) -> Progress:
    owed = Q(status__in=RunCase.OWED)
    # Unless it is told which runs, PostgreSQL expects large ones, and goes through every case.
    runs = list(experiment.runs.values_list("pk", flat=True))
    counts = RunCase.objects.filter(run__in=runs, is_current=True).aggregate(
        total=Count("pk"),
        finished=Count("pk", filter=~owed),
        failed=Count("pk", filter=Q(status=RunCase.Status.FAILED)),
        going=Count("pk", filter=owed & Q(run__state=Run.State.ACTIVE)),
        paused=Count("pk", filter=owed & Q(run__state=Run.State.PAUSED)),
    )
    return Progress(experiment, **counts)
