from pathlib import Path

import pytest
from django.db import connection


@pytest.fixture(autouse=True)
def data(transactional_db, settings, tmp_path):
    """A data directory of the test's own."""
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()
    return settings.DATA_DIR


@pytest.fixture
def ruin():
    """Does some damage to the tests' SQLite file, and puts a sound one back afterwards."""
    file = Path(connection.settings_dict["NAME"])
    connection.close()
    sound = file.read_bytes()

    def ruin(damage):
        connection.close()
        damage(file)

    yield ruin
    connection.close()
    for suffix in ("-wal", "-shm"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)
    file.write_bytes(sound)
