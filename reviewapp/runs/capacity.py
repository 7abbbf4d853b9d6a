"""How many cases each server is given at once, for each model.

A server that says how many it takes is given that many. Any other is given twice as many, again and
again, until that no longer makes it faster. After a rest the search is repeated from half the
number, so that it can go down as well as up. The state is in the database, which workers share.
"""

import os
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from extraction.llm.server import Server
from extraction.servers.calls import Call
from reviewapp.runs.models import Capacity, Run, RunCase
from reviewapp.runs.servers import hosts

MOST_AT_ONCE = 128
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# A process reads in each. Two keep one core busy while a batch is stored, and the one process that
# stores could not keep up with more than 16.
BUILT_IN_SLOTS = [f"{Run.Source.PATTERNS}#{number}" for number in range(min(max(2, _CORES), 16))]
# Well above the noise, and the lead that the quickest cases of a crowd have in being counted.
LEAST_GAIN = 1.2
FEWEST_TIMED = 4
SHORT_REST = timedelta(minutes=1)
# So that searching takes a small share of the time, however long a case takes.
REST_PER_STEP = 30
# A token that is read takes about this share of the time of one that is written.
READING_WEIGHT = 0.02


def limits(models: Collection[str]) -> dict[str, dict[str, int]]:
    """By model, then by host. A server that lacks the model has 0."""
    known = {(row.model, row.host): row for row in Capacity.objects.filter(model__in=models)}

    def limit(model: str, host: str) -> int:
        row = known.get((model, host))
        if row and not row.limit and row.is_resting:
            return 0
        return _fixed(host) or (row and row.limit) or 1

    return {model: {host: limit(model, host) for host in hosts()} for model in models}


def slots_within(limit_by_host: dict[str, int]) -> list[str]:
    """A slot is room for one case at a time, named `host#number`."""
    return [f"{host}#{number}" for host, limit in limit_by_host.items() for number in range(limit)]


def slots_of(run: Run) -> list[str]:
    if run.source == Run.Source.PATTERNS:
        return BUILT_IN_SLOTS
    return slots_within(limits([run.model])[run.model])


def is_being_sought(model: str) -> bool:
    """Whether a server may yet prove to take more of its cases at once."""
    unfixed = [host for host in hosts() if not _fixed(host)]
    return Capacity.objects.filter(model=model, host__in=unfixed, rest_until=None).exists()


def most_slots() -> int:
    return len(BUILT_IN_SLOTS) + sum(_fixed(host) or MOST_AT_ONCE for host in hosts())


def host_of(slot: str) -> str:
    return slot.rpartition("#")[0]


def capacity_at(host: str, model: str, server: Server) -> Capacity | None:
    """As a case begins, which is when a rest can end. None if the number is set."""
    if _fixed(host):
        return None
    row = Capacity.objects.filter(host=host, model=model).first()
    if row is None:
        told = server.slots(model)
        first = _as_told(told) if told else {}
        return Capacity.objects.get_or_create(host=host, model=model, defaults=first)[0]
    if row.rest_until and not row.is_resting:
        told = server.slots(model)
        _step(row, **_as_told(told) if told else {"limit": max(1, row.limit // 2)})
        return Capacity.objects.filter(pk=row.pk).first()
    return row


def note_case(row: Capacity, calls: Sequence[Call]) -> None:
    """Count a case that began and ended under this limit, and move on once there are enough."""
    if row.rest_until or not calls:
        return
    _unchanged(row).update(
        cases=F("cases") + 1,
        tokens=F("tokens")
        + sum(call.output_tokens + READING_WEIGHT * call.prompt_tokens for call in calls),
        seconds=F("seconds") + sum(call.seconds for call in calls),
    )
    if timed := _unchanged(row).filter(cases__gte=max(FEWEST_TIMED, row.limit)).first():
        _judge(timed)


def back_off(row: Capacity) -> None:
    """Once for all the cases that were under way together."""
    rest = max(SHORT_REST, 2 * _longest_wait(row))
    _step(row, limit=max(1, row.limit // 2), rest_until=timezone.now() + rest)


def note_missing(host: str, model: str) -> bool:
    """Whether another server may have the model. If none may, all are tried again next time."""
    missing = {"limit": 0, "rest_until": timezone.now() + SHORT_REST, "since": timezone.now()}
    Capacity.objects.update_or_create(host=host, model=model, defaults=missing)
    if any(limits([model])[model].values()):
        return True
    Capacity.objects.filter(model=model).delete()
    return False


def _judge(row: Capacity) -> None:
    # By Little's law, which unlike a count of tokens in a period has no ragged ends.
    throughput = row.limit * row.tokens / row.seconds
    has_gained = throughput > LEAST_GAIN * row.throughput_at_half
    if 2 * _in_slots(row).count() <= row.limit:  # too few cases were owed to show anything
        _step(row, limit=row.limit, throughput_at_half=row.throughput_at_half)
    elif has_gained and row.limit < MOST_AT_ONCE:
        _step(row, limit=2 * row.limit, throughput_at_half=throughput)
    else:
        # Not the time since the step began, in which the server may have stood idle for days.
        step = timedelta(seconds=row.seconds / row.limit)
        rest_until = timezone.now() + max(SHORT_REST, REST_PER_STEP * step)
        _step(row, limit=row.limit if has_gained else max(1, row.limit // 2), rest_until=rest_until)


def _as_told(slots: int) -> dict[str, Any]:
    return {"limit": min(slots, MOST_AT_ONCE), "rest_until": timezone.now() + SHORT_REST}


def _step(row: Capacity, **changes: Any) -> None:
    fresh = {"cases": 0, "tokens": 0, "seconds": 0, "throughput_at_half": 0, "rest_until": None}
    _unchanged(row).update(**fresh | changes, since=timezone.now())


def _unchanged(row: Capacity) -> QuerySet[Capacity]:
    return Capacity.objects.filter(pk=row.pk, since=row.since)


def _in_slots(row: Capacity) -> QuerySet[RunCase]:
    return RunCase.objects.exclude(slot="").filter(slot__startswith=f"{row.host}#")


def _longest_wait(row: Capacity) -> timedelta:
    sent = _in_slots(row).values_list("sent_at", flat=True)
    return timezone.now() - min(filter(None, sent), default=timezone.now())


def _fixed(host: str) -> int | None:
    return settings.OLLAMA_NUM_PARALLEL if host in settings.OLLAMA_HOSTS else None
