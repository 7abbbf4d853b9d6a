"""The same commands with this version and with another, each on a database of its own.

    with side_by_side(Path("0.1.0/.venv/bin/chartquorum")) as both:
        both.run("import_reports", "s", reports)
        both.compare("extract", "s", "--run", "r", "--model", "patterns")

Processor time includes the command's start and its child processes, but not PostgreSQL's server.
"""

import argparse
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

    def __str__(self) -> str:
        return f"{self.processor:.1f} s of processor, {self.clock:.1f} s, {self.megabytes:.0f} MB"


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

    def run(self, *arguments: object) -> tuple[Cost, Cost]:
        """This version's cost, and the other's. Relative paths are in each one's own folder."""
        return self.this.measure(*arguments), self.other.measure(*arguments)

    def compare(self, *arguments: object, name: str = "") -> tuple[Cost, Cost]:
        this, other = self.run(*arguments)
        report(name or " ".join(map(str, arguments)), this, other)
        return this, other


def report(name: str, this: Cost, other: Cost) -> None:
    ratio = other.processor / this.processor
    print(f"{name}: {ratio:.1f}× as fast\n  this:  {this}\n  other: {other}", flush=True)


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


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("other", type=Path, help="the `chartquorum` program of the other version")
    parser.add_argument("--postgres", default="", metavar="URL", help="default: SQLite")
    return parser
