"""Where to go about whatever keeps a field from being certified."""

from typing import NamedTuple

from django.urls import reverse

from reviewapp.datasets.gaps import Gap
from reviewapp.datasets.obstacles import Obstacle
from reviewapp.studies.models import Study


class Remedy(NamedTuple):
    action: str
    url: str
    takes_managing: bool = True


def remedy_for(obstacle: Obstacle, study: Study) -> Remedy:
    if isinstance(obstacle, Gap):
        if obstacle.can_read_on or obstacle.adoption is None:
            url = reverse("run", args=[study.pk, obstacle.run])
            return Remedy("See the run", url, takes_managing=False)
        url = reverse("undo_run_adoption", args=[study.pk, obstacle.adoption])
        return Remedy("Undo the adoption…", url)
    ticked = {"field": obstacle.joined}
    if obstacle.run_to_adopt:
        url = reverse("adopt_run", args=[study.pk, obstacle.run_to_adopt], query=ticked)
        return Remedy("Adopt the run…", url)
    return Remedy("Start a run", reverse("new_run", args=[study.pk], query=ticked))
