"""Whether each part of the installation is well, and if not, what to do."""

import shutil
from collections.abc import Iterator
from datetime import datetime
from typing import Literal, NamedTuple

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone
from kombu.exceptions import OperationalError

from extraction.servers.errors import ServerError
from reviewapp.audit.models import Event
from reviewapp.jobs.heartbeats import a_worker_is_running
from reviewapp.privacy import finishing
from reviewapp.runs.servers import hosts, server_at
from reviewapp.tasks import app
from reviewapp.upkeep import integrity

GIGABYTE = 10**9
LEAST_FREE = 2 * GIGABYTE
BACKUP_DAYS = 7


class Finding(NamedTuple):
    part: str
    state: Literal["good", "caution", "bad"]
    detail: str


def examine(*, name_models: bool = True, is_patient: bool = True) -> list[Finding]:
    """With patience the whole of SQLite's file is read now, however long that takes."""
    try:
        with connection.wrap_database_errors:
            stored = [_database(is_patient)]
        stored += [_worker(), _backup(), *_erasures()]
    except DatabaseError as error:
        integrity.note_if_damage(error)
        stored = [Finding("Database", "bad", integrity.in_words(error))]
    return [*stored, *_broker(), *_model_servers(name_models), _disk(), _ocr()]


def _database(is_patient: bool) -> Finding:
    release = ".".join(map(str, connection.get_database_version()))
    engine = f"{connection.display_name} {release}."
    if connection.vendor != "sqlite":
        return Finding("Database", "good", engine)
    check = integrity.check() if is_patient else integrity.check_briefly()
    if check is None:
        return Finding(
            "Database", "caution", f"{engine} Its file is being checked. Look again soon."
        )
    if check.is_damaged:
        return Finding("Database", "bad", integrity.DAMAGED)
    checked = f"{timezone.localtime(check.at):%Y-%m-%d %H:%M}"
    return Finding("Database", "good", f"{engine} Its file was checked on {checked}.")


def _worker() -> Finding:
    if a_worker_is_running():
        return Finding("Worker", "good", "One is running.")
    return Finding(
        "Worker", "bad", "None is running. Start chartquorum serve or chartquorum worker."
    )


def _backup() -> Finding:
    """A backup cannot hold the record of its own making, so a restore stands for that."""
    events = Event.objects.filter(study_id=None, action__in=["backup.make", "backup.restore"])
    last = events.order_by("pk").last()
    if last is None:
        return Finding("Backup", "caution", "None has been made. Schedule chartquorum backup.")
    made_at, detail = last.at, f"Last on {last.at:%Y-%m-%d}."
    if last.action == "backup.restore":
        made_at = datetime.fromisoformat(last.detail["made_at"])
        detail = f"That of {made_at:%Y-%m-%d} was restored on {last.at:%Y-%m-%d}. None since."
    is_recent = (timezone.now() - made_at).days < BACKUP_DAYS
    return Finding("Backup", "good" if is_recent else "caution", detail)


def _erasures() -> Iterator[Finding]:
    if (due := finishing.deadline()) is None:
        return
    owed = "One is not finished, so the database's unused space may hold pieces of a case."
    when = f"{timezone.localtime(due):%Y-%m-%d %H:%M}"
    if finishing.has_failed():
        advice = "The last try failed. Check the free disk, and the worker's log."
        yield Finding("Erasures", "bad", f"{owed} {advice}")
    elif due < timezone.now():
        yield Finding("Erasures", "bad", f"{owed} The worker should have done it by {when}.")
    else:
        yield Finding("Erasures", "caution", f"{owed} The worker does it by {when}.")


def _broker() -> Iterator[Finding]:
    if settings.CELERY_BROKER_URL.startswith("memory:"):
        return
    try:
        with app.connection_for_write(connect_timeout=3) as broker:
            broker.ensure_connection(max_retries=0)
        yield Finding("Broker", "good", "It answers.")
    except OperationalError:
        yield Finding("Broker", "bad", "It does not answer. Check CELERY_BROKER_URL.")


def _model_servers(name_models: bool) -> Iterator[Finding]:
    for host in hosts():
        part = "Ollama" if host in settings.OLLAMA_HOSTS else "Model server"
        try:
            server = server_at(host)
            models = server.models("completion")
            if not models and host in settings.MODEL_SERVERS:  # it may be there only to embed
                models = server.models("embedding")
            installed = ", ".join(models) if name_models else "models, hidden while you review"
            detail = f"{server.url} has {installed if models else 'no model; pull one'}."
            yield Finding(part, "good" if models else "caution", detail)
        except ServerError as error:
            yield Finding(part, "bad", str(error))


def _disk() -> Finding:
    free = shutil.disk_usage(settings.DATA_DIR).free
    detail = f"{free / GIGABYTE:,.1f} GB are free for the data directory."
    return Finding("Disk", "good" if free >= LEAST_FREE else "bad", detail)


def _ocr() -> Finding:
    if shutil.which("tesseract"):
        return Finding("Scans", "good", "Tesseract is installed.")
    return Finding("Scans", "caution", "Install Tesseract to read scanned PDFs.")
