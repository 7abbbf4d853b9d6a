"""It runs in the site's process, and `visit` in release 0.1.0 too."""

import sys
from unittest.mock import patch

from django.test import Client
from django.urls import reverse

from benchmarks.scale.growing import BASELINE, the_study
from benchmarks.scale.timing import timed
from reviewapp.access.models import User

LIMIT = 600


def visit(page: str, names_the_run: bool = False) -> list[float]:
    """The first time and the next. Release 0.1.0 would take the latest run, of three fields."""
    study, client = the_study(), Client(HTTP_HOST="localhost")
    client.force_login(User.objects.get(username="coordinator"))
    run = study.runs.get(name=BASELINE)
    client.get(reverse("runs", args=[study.pk]))
    assert run.fields  # which loads its schema, as any page of values would have
    if errands := sys.modules.get("reviewapp.errands"):
        errands.MANY_CASES = study.cases.count()  # so that the page comes, and not its progress
    address = reverse(page, args=[study.pk], query={"run": run.pk} if names_the_run else {})

    def fetch() -> None:
        assert client.get(address).status_code == 200

    return [timed(fetch, LIMIT).processor for _ in range(2)]


def stock() -> float:
    """As a worker would, and for the smallest study too."""
    from reviewapp.cohorts import work
    from reviewapp.jobs.working import work_through
    from reviewapp.runs.models import Shelf

    with patch.object(work, "FEWEST_CASES", 0):
        work.owe_stocking()
    took = timed(lambda: work_through(work.ShelfJobs()), LIMIT)
    assert not Shelf.objects.exclude(is_owed=False, problem="").exists()
    return took.processor
