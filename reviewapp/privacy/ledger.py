"""The fingerprints of erased cases, outside the database so that no restore forgets them."""

import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path

from django.conf import settings

from reviewapp.errors import Refused
from reviewapp.files.saving import writing_to

FINGERPRINT_LENGTH, NAME_LENGTH = 64, 32


def ledger_file() -> Path:
    return Path(settings.DATA_DIR, "erasures")


def remember(marks: Iterable[str]) -> None:
    with writing_to(ledger_file()), ledger_file().open("a") as ledger:
        # A new line first, in case the last write was cut short.
        ledger.writelines(f"\n{mark}" for mark in marks)
        ledger.flush()
        os.fsync(ledger.fileno())


def remembered() -> set[str]:
    return {line for line in _lines() if len(line) == FINGERPRINT_LENGTH}


def name() -> str:
    """A random line that a backup quotes, so that a restore can tell this ledger from another."""
    if not (names := [line for line in _lines() if len(line) == NAME_LENGTH]):
        remember(names := [secrets.token_hex(NAME_LENGTH // 2)])
    return names[0]


def is_named(quoted: str) -> bool:
    return bool(quoted) and quoted in _lines()


def _lines() -> list[str]:
    """A ledger that cannot be read is refused, since it could hide an erasure that is owed."""
    try:
        text = ledger_file().read_text("utf-8-sig", errors="replace")
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Refused(
            f"The list of erased cases, {ledger_file()}, cannot be read: {error.strerror}."
        ) from None
    # A write that was cut short leaves part of a line, or zeros. Its erasure had not begun.
    lines = [line.strip() for line in text.replace("\0", "").split("\n")]
    for number, line in enumerate(lines, start=1):
        if not re.fullmatch(f"[0-9a-f]{{0,{FINGERPRINT_LENGTH}}}", line):
            raise Refused(
                f"The list of erased cases, {ledger_file()}, is damaged at line {number}. Put a "
                "copy of it in its place, or delete that line."
            )
    return lines
