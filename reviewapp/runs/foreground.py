"""Finishing a run in this process, for commands. It shares the slots with any running worker."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from django.conf import settings
from django.db import connection
from django.db.models import Max

from reviewapp.errors import Refused
from reviewapp.jobs import claims
from reviewapp.jobs.sending import sweep
from reviewapp.jobs.turns import at_database
from reviewapp.jobs.working import work_on
from reviewapp.runs import servers
from reviewapp.runs.models import Call, Run, RunCase
from reviewapp.runs.queue import owed_cases
from reviewapp.runs.work import CaseJobs

COUNT_SECONDS = 0.5
COUNT_SHARE = 0.02  # of the time, at most


def finish_run(run: Run, say: Callable[[str], object]) -> Iterator[int]:
    """Work until no case is owed, yielding the number that are left. It says why it waits."""
    ended: queue.SimpleQueue[int] = queue.SimpleQueue()
    sent: set[int] = set()
    cases = CaseJobs(only=run)

    def work(pk: int) -> None:
        try:
            with at_database():
                work_on(cases, pk, on_free_slot=lambda: ended.put(pk))
        finally:
            connection.close()
            ended.put(pk)

    def send(pk: int) -> None:
        sent.add(pk)
        # A daemon, so that Ctrl-C does not wait for the model.
        threading.Thread(target=work, args=[pk], daemon=True).start()

    owed = owed_cases(run.pk)
    watch, next_count = _Watch(run, say), 0.0
    try:
        while owed.first():  # `exists` would drop the order that makes it quick
            # Counting goes through the whole run, so the larger that is, the rarer.
            if (began := time.monotonic()) >= next_count:
                yield owed.count()
                next_count = began + max(COUNT_SECONDS, (time.monotonic() - began) / COUNT_SHARE)
            watch.check()
            sweep(cases, send)
            with suppress(queue.Empty):
                ended.get(timeout=1)
    finally:
        # The threads end with the command, and the next one should not wait out their leases.
        under_way = RunCase.objects.filter(claims.UNDER_WAY)
        own = under_way.filter(pk__in=sent.intersection(under_way.values_list("pk", flat=True)))
        claims.take_back(own | under_way.filter(claim__in=own.values("claim")))
    yield 0


class _Watch:
    """A worker waits for a model server for ever. A command must end, since a script awaits it."""

    def __init__(self, run: Run, say: Callable[[str], object]) -> None:
        self._run, self._say = run, say
        self._said: set[str] = set()
        self._last_call: int | None = None
        self._since = time.monotonic()

    def check(self) -> None:
        run = self._run
        run.refresh_from_db(fields=["state", "problem"])
        if run.state != Run.State.ACTIVE:
            raise Refused(run.problem or f"“{run}” was {run.state}.")
        if not run.problem:
            self._since = time.monotonic()
            return
        servers.describe(run.model)  # refuses unless some server still answers
        if run.problem not in self._said:
            self._said.add(run.problem)
            self._say(f"Still trying: {run.problem}")
        # A server that is at work, however slowly, ends a call within the time limit of one.
        if self._seconds_without_a_call() > settings.OLLAMA_TIMEOUT + claims.LEASE.total_seconds():
            raise Refused(
                f"Gave up, since no model server takes any call. {run.problem} What is finished "
                "is kept, and repeating the command resumes."
            )

    def _seconds_without_a_call(self) -> float:
        last_call = Call.objects.aggregate(last=Max("pk"))["last"]
        if last_call != self._last_call:
            self._last_call, self._since = last_call, time.monotonic()
        return time.monotonic() - self._since
