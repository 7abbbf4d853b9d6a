"""A backup is a zip of a manifest and the database. docs/operation.md specifies it."""

import sqlite3
import tempfile
import zipfile
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from pydantic import BaseModel, ValidationError

from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import Invitation, Token, User
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.files.content import ZIP_ERRORS
from reviewapp.privacy.erasure import erase_again
from reviewapp.privacy.ledger import remember, remembered
from reviewapp.studies.models import Erasure
from reviewapp.upkeep import engines

FORMAT_VERSION = 1
MANIFEST, DATABASE = "manifest.json", "database"
NEWER = "A newer release of ChartQuorum made that backup. Update this one first."


class Format(BaseModel):
    """All that every version of the format promises."""

    format_version: int


class Manifest(Format):
    release: str
    engine: str
    made_at: datetime
    migrations: list[tuple[str, str]]


def back_up(to: Path) -> None:
    if to.exists():
        raise Refused(f"{to} exists. Choose another name, so that no backup is lost.")
    if not to.parent.is_dir():
        raise Refused(f"There is no folder {to.parent}. Make it, or choose another.")
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        release=version("chartquorum"),
        engine=connection.vendor,
        made_at=timezone.now(),
        migrations=sorted(MigrationRecorder(connection).applied_migrations()),
    )
    with tempfile.TemporaryDirectory(dir=to.parent, prefix=".backup-") as folder:
        engines.dump(dumped := Path(folder, DATABASE))
        with zipfile.ZipFile(
            Path(folder, "zip"), "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as whole:
            whole.writestr(MANIFEST, manifest.model_dump_json(indent=2))
            whole.write(dumped, DATABASE)
        Path(folder, "zip").rename(to)  # so that a file of that name is always whole


def back_up_before(what: str) -> Path | None:
    """Into the data directory, unless the database is new."""
    if not MigrationRecorder(connection).applied_migrations():
        return None
    (folder := Path(settings.DATA_DIR, "backups")).mkdir(exist_ok=True)
    back_up(to := folder / f"before-{what}-{timezone.now():%Y%m%d-%H%M%S-%f}.zip")
    return to


def restore(backup: Path) -> tuple[Path | None, int]:
    """Gives where the database as it stood was put, and how many cases were erased again."""
    erased = remembered()  # refuses now, and not once the erased cases are back
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR, prefix=".restore-") as folder:
        manifest = _unpack(backup, Path(folder))
        kept, deactivated = _set_aside(erased)
        engines.load(Path(folder, DATABASE))
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True, backup=False)
    with transaction.atomic():
        # Nobody gets back an access that was taken away since.
        Token.objects.all().delete()
        Invitation.objects.all().delete()
        User.objects.filter(username__in=deactivated).update(is_active=False)
        record(SYSTEM, "backup.restore", made_at=manifest.made_at.isoformat())
    return kept, erase_again()


def _unpack(backup: Path, folder: Path) -> Manifest:
    try:
        with zipfile.ZipFile(backup) as whole:
            if Format.model_validate_json(whole.read(MANIFEST)).format_version > FORMAT_VERSION:
                raise Refused(NEWER)
            manifest = Manifest.model_validate_json(whole.read(MANIFEST))
            whole.extract(DATABASE, folder)
    except (*ZIP_ERRORS, KeyError, ValidationError):
        raise Refused(f"{backup} is not a whole backup. Nothing was changed.") from None
    if not MigrationLoader(None).disk_migrations.keys() >= set(manifest.migrations):
        raise Refused(NEWER)
    if manifest.engine != connection.vendor:
        raise Refused(f"That is a backup of {manifest.engine}, and this is {connection.vendor}.")
    return manifest


def _set_aside(erased: set[str]) -> tuple[Path | None, list[str]]:
    """A copy of the database as it stands, and its deactivated accounts."""
    try:
        if not (kept := back_up_before("restore")):
            return None, []
        remember(set(Erasure.objects.values_list("fingerprint", flat=True)) - erased)
        return kept, list(User.objects.filter(is_active=False).values_list("username", flat=True))
    except (DatabaseError, sqlite3.DatabaseError) as error:
        if "malformed" not in str(error) and "not a database" not in str(error):
            raise
    connection.close()
    damaged, stamp = Path(connection.settings_dict["NAME"]), f"{timezone.now():%Y%m%d-%H%M%S}"
    for each in list(damaged.parent.glob(f"{damaged.name}*")):
        each.rename(each.with_name(f"damaged-{stamp}-{each.name}"))
    return damaged.with_name(f"damaged-{stamp}-{damaged.name}"), []
