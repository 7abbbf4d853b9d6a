"""A backup is a zip of a manifest and the database. docs/operation.md specifies it."""

import zipfile
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, ValidationError

from reviewapp.errors import Refused
from reviewapp.files.content import ZIP_ERRORS
from reviewapp.files.saving import whole_file, writing_to
from reviewapp.privacy import ledger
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
    made_at: AwareDatetime
    migrations: list[tuple[str, str]]
    ledger: str = ""  # the name of the list that later erasures went into


def back_up(to: Path) -> None:
    if to.exists():
        raise Refused(f"{to} exists. Choose another name, so that no backup is lost.")
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        release=version("chartquorum"),
        engine=connection.vendor,
        made_at=timezone.now(),
        migrations=sorted(MigrationRecorder(connection).applied_migrations()),
        ledger=ledger.name(),
    )
    with (
        whole_file(to) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as whole,
    ):
        whole.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        with whole.open(DATABASE, "w", force_zip64=True) as member:
            engines.dump(member, beside=to)


def back_up_before(what: str) -> Path | None:
    """Into the data directory, unless the database is new."""
    if not MigrationRecorder(connection).applied_migrations():
        return None
    back_up(to := path_in_backups(f"before-{what}", ".zip"))
    return to


def path_in_backups(stem: str, suffix: str) -> Path:
    (folder := Path(settings.DATA_DIR, "backups")).mkdir(exist_ok=True)
    return folder / f"{stem}-{timezone.now():%Y%m%d-%H%M%S-%f}{suffix}"


def unpack(backup: Path, folder: Path) -> Manifest:
    try:
        with zipfile.ZipFile(backup) as whole:
            if Format.model_validate_json(whole.read(MANIFEST)).format_version > FORMAT_VERSION:
                raise Refused(NEWER)
            manifest = Manifest.model_validate_json(whole.read(MANIFEST))
            with writing_to(settings.DATA_DIR):
                whole.extract(DATABASE, folder)
    except (*ZIP_ERRORS, KeyError, ValidationError):
        raise Refused(f"{backup} is not a whole backup. Nothing was changed.") from None
    if not MigrationLoader(None).disk_migrations.keys() >= set(manifest.migrations):
        raise Refused(NEWER)
    if manifest.engine != connection.vendor:
        raise Refused(f"That is a backup of {manifest.engine}, and this is {connection.vendor}.")
    return manifest
