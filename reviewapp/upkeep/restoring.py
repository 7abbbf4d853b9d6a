"""Putting a backup in place of the database, without undoing an erasure or anyone's leaving."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction

from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import Invitation, Token
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.files.saving import whole_file
from reviewapp.privacy import ledger
from reviewapp.privacy.erasure import erase_again
from reviewapp.studies.long_writes import abandon_all
from reviewapp.studies.models import Erasure
from reviewapp.upkeep import backups, engines, gate, integrity, roster


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    replaced: Path | None  # where the database as it stood was put
    erased_again: int
    knows_erasures: bool  # those since the backup
    knows_accounts: bool


def restore(backup: Path) -> Restored:
    ledger.remembered()  # refuses now, and not once the erased cases are back
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR, prefix=".restore-") as folder:
        manifest = backups.unpack(backup, Path(folder))
        closing = gate.closing_statements(manifest.made_at)
        staged = engines.stage(Path(folder, backups.DATABASE), then=closing)
        if replaced := _set_aside():
            _learn_what_it_knows()
        engines.load(staged)
    integrity.forget()
    try:
        _migrate()
        erased, knows_accounts = _finish()
    except (Refused, DatabaseError, OSError) as error:
        raise Refused(
            f"The backup is in place, but nobody can sign in yet: {error} "
            "Once that is put right, 'chartquorum doctor' finishes the restore."
        ) from error
    is_own = ledger.is_named(manifest.ledger)
    return Restored(manifest.made_at, replaced, erased, is_own, is_own and knows_accounts)


def finish_restore() -> None:
    """One that was cut short. Each command begins with it."""
    if gate.is_closed():
        _finish()


def _finish() -> tuple[int, bool]:
    _remember_erasures()  # in a new data directory, for the day when an older backup is restored
    abandon_all()  # what was half written when the backup was made
    erased = erase_again()
    with transaction.atomic():
        made_at = gate.reopen()
        Token.objects.all().delete()
        Invitation.objects.all().delete()
        knows_accounts = roster.carry_over(made_at)
        record(SYSTEM, "backup.restore", made_at=made_at.isoformat())
    roster.bring_up_to_date(as_of=made_at)
    return erased, knows_accounts


def _set_aside() -> Path | None:
    """A backup of the database as it stands or, if it is too damaged for that, its files."""
    try:
        return backups.back_up_before("restore")
    except DatabaseError as error:
        if not integrity.is_damage(error):
            raise
    connection.close()
    copy = backups.path_in_backups("damaged", ".sqlite3")
    for suffix in ("", "-wal"):
        if (source := Path(f"{connection.settings_dict['NAME']}{suffix}")).exists():
            with source.open("rb") as damaged, whole_file(Path(f"{copy}{suffix}")) as file:
                shutil.copyfileobj(damaged, file)
    return copy


def _learn_what_it_knows() -> None:
    """The ledger and the roster can lag, as when another machine serves the pages too.

    Whatever a damaged database cannot tell, they have to answer for.
    """
    with suppress(DatabaseError):
        _remember_erasures()
    with suppress(DatabaseError):
        _migrate("access")
    with suppress(DatabaseError):
        roster.bring_up_to_date()


def _remember_erasures() -> None:
    stored = set(Erasure.objects.values_list("fingerprint", flat=True))
    ledger.remember(stored - ledger.remembered())


def _migrate(*app: str) -> None:
    call_command("migrate", *app, verbosity=0, interactive=False, skip_checks=True, backup=False)
