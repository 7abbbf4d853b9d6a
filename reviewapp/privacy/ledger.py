"""The fingerprints of erased cases, outside the database so that no restore forgets them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from django.conf import settings

from reviewapp.errors import Refused

FINGERPRINT_LENGTH = 64


def ledger_file() -> Path:
    return Path(settings.DATA_DIR, "erasures")


def remember(marks: Iterable[str]) -> None:
    with ledger_file().open("a") as ledger:
        # A new line first, in case the last write was cut short.
        ledger.writelines(f"\n{each}" for each in marks)
        ledger.flush()
        os.fsync(ledger.fileno())


def remembered() -> set[str]:
    """A ledger that cannot be read is refused, since it could hide an erasure that is owed."""
    try:
        text = ledger_file().read_text("utf-8-sig", errors="replace")
    except FileNotFoundError:
        return set()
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
    return {line for line in lines if len(line) == FINGERPRINT_LENGTH}
