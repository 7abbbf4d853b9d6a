"""Where an installation keeps its database and its secret key."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks
from django.core.management.utils import get_random_secret_key

from reviewapp.errors import Refused
from reviewapp.files.saving import save

EXAMPLE_FOLDER = "example"


def location() -> Path:
    chosen = os.environ.get("CHARTQUORUM_DATA")
    return Path(chosen or platformdirs.user_data_dir("chartquorum")).expanduser().resolve()


def database_file() -> Path:
    return location() / "chartquorum.sqlite3"


def secret_key_file() -> Path:
    return location() / "secret_key"


@contextmanager
def locked(work: str = "setup") -> Iterator[None]:
    """Make processes take turns at some work, such as commands that start together."""
    with (location() / f"{work}.lock").open("ab") as file:
        locks.lock(file, locks.LOCK_EX)
        yield


def create() -> None:
    try:
        location().mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked():
            if not secret_key_file().exists():
                save(secret_key_file(), get_random_secret_key().encode())
    except Refused as refusal:
        raise ImproperlyConfigured(str(refusal)) from None
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot use {location()} for data: {error.strerror}. "
            "Set CHARTQUORUM_DATA to a folder that you can write to."
        ) from None


def switch_to_example() -> None:
    """Keep this process and its children away from the real database, broker and address."""
    os.environ["CHARTQUORUM_DATA"] = str(location() / EXAMPLE_FOLDER)
    for variable in (
        "DATABASE_URL",
        "CELERY_BROKER_URL",
        "CHARTQUORUM_URL",
        "CHARTQUORUM_LDAP_URL",
        "CHARTQUORUM_OIDC_ISSUER",
    ):
        os.environ.pop(variable, None)
