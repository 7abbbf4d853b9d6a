import os
import sys
import threading
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from celery.signals import worker_ready

from reviewapp.commands.base import ProductCommand
from reviewapp.tasks import JOB_KINDS, app, sweep_for_ever
from reviewapp.write_lock import write_as_worker


class Command(ProductCommand):
    help = "Run a Celery worker. `serve` starts one by itself; use this to add more."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--until-stdin-closes", action="store_true", help=SUPPRESS)

    def handle(self, **options: Any) -> None:
        if options["until_stdin_closes"]:
            threading.Thread(target=_exit_with_parent, daemon=True).start()
        write_as_worker()
        worker_ready.connect(_start_sweeping)
        slots = sum(kind.most_at_once() for kind in JOB_KINDS.values())
        # Threads, since the work is waiting for a model, and the memory broker is one process's.
        app.Worker(
            pool="threads",
            concurrency=2 * slots,  # a case that is being stored has given up its slot
            quiet=True,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()


def _start_sweeping(**_: Any) -> None:
    threading.Thread(target=sweep_for_ever, daemon=True).start()


def _exit_with_parent() -> None:
    """The pipe closes however the parent ends. Leases make it safe to stop mid-case."""
    sys.stdin.read()
    os._exit(0)
