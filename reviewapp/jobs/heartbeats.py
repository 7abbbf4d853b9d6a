"""Whether any worker is there to do what is owed."""

import socket

from django.utils import timezone

from reviewapp.jobs.claims import LEASE
from reviewapp.jobs.models import Heartbeat


def beat() -> None:
    Heartbeat.objects.update_or_create(
        worker=socket.gethostname(), defaults={"seen_at": timezone.now()}
    )


def a_worker_is_running() -> bool:
    return Heartbeat.objects.filter(seen_at__gt=timezone.now() - LEASE).exists()
