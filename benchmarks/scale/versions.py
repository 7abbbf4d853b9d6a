"""The same commands with this version and with another, each on a database of its own.

Processor time includes the command's start and its child processes, but not PostgreSQL's server.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tests.installation import CHECKOUT, Installation, new_database


class Cost(NamedTuple):
    processor: float
    clock: float
    megabytes: float  # at the peak of its largest process


class Version(Installation):
    @property
    def printed(self) -> Path:
        """What the last command wrote to stdout."""
        return Path(self.folder, "printed")

    def measure(self, *arguments: object) -> Cost:
        command, began = [self.program, *map(str, arguments)], time.monotonic()
        with self.printed.open("wb") as out, tempfile.TemporaryFile() as said:
            process = subprocess.Popen(
                command, env=self.env, cwd=self.folder, stdout=out, stderr=said
            )
            _, process.returncode, used = os.wait4(process.pid, 0)
            if process.returncode:
                said.seek(0)
                sys.exit(f"{' '.join(map(str, command))} failed:\n{said.read().decode()}")
        return Cost(used.ru_utime + used.ru_stime, time.monotonic() - began, used.ru_maxrss / 1024)


@dataclass(frozen=True)
class Both:
    this: Version
    other: Version


@contextmanager
def installed(program: Path = CHECKOUT, postgres: str = "") -> Iterator[Version]:
    """With an empty database: SQLite's, or one made on that server and dropped afterwards."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # A port that is bound and never listens, so that no model is asked by mistake.
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        variables = {"OLLAMA_HOST": f"127.0.0.1:{closed.getsockname()[1]}"}
        if postgres:
            variables["DATABASE_URL"] = stack.enter_context(new_database(postgres))
        version = stack.enter_context(Version(folder, program=program.absolute(), **variables))
        version.measure("migrate")
        yield version


@contextmanager
def side_by_side(other: Path, postgres: str = "") -> Iterator[Both]:
    with installed(postgres=postgres) as this, installed(other, postgres) as that:
        yield Both(this, that)
