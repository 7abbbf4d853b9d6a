"""Studies of any size, which are built once, kept, and measured in copies."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

from tests.installation import CHECKOUT, Installation, new_database
from tests.needs import ROOT


class Size(NamedTuple):
    cases: int
    round: int  # with 0, the study has only the example's own rounds

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*map(int, text.split("/")))

    def __str__(self) -> str:
        return f"{self.cases:,} cases" + (f" and a round of {self.round:,}" if self.round else "")


EXAMPLE = Size(300, 0)
SMALL, LARGE = Size(300, 50), Size(100_000, 2000)


@dataclass(frozen=True)
class Bench:
    """One release on one kind of database."""

    keep: Path
    postgres: str = ""  # a server's URL, or nothing for SQLite
    # Another release's `chartquorum`. Its studies can only be of a size without a round.
    program: Path = CHECKOUT

    def __str__(self) -> str:
        return "PostgreSQL" if self.postgres else "SQLite"

    @contextmanager
    def site(self, size: Size, **variables: str) -> Iterator[Installation]:
        """A copy that is thrown away afterwards, so anything may be done to it."""
        kept = self.kept(size)
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory(dir=self.keep, prefix="copy-")))
            shutil.copytree(kept / "data", folder / "data")
            if self.postgres:
                copy = new_database(self.postgres, copy_of=self._url(kept))
                variables["DATABASE_URL"] = stack.enter_context(copy)
            site = stack.enter_context(Installation(folder, program=self.program, **variables))
            run(site, "migrate", "--no-backup")
            yield site

    def kept(self, size: Size) -> Path:
        """The folder of the study of that size, which is built if it is not there."""
        release = "" if self.program == CHECKOUT else "_earlier"
        folder = self.keep / f"{str(self).lower()}_{size.cases}_{size.round}{release}"
        if not (folder / "built").exists():
            self._build(size, folder)
        return folder

    def _build(self, size: Size, folder: Path) -> None:
        start = None if size == EXAMPLE else self.kept(EXAMPLE)
        print(f"Building {size} on {self} ...", file=sys.stderr, flush=True)
        began = time.monotonic()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        if start:
            shutil.copytree(start / "data", folder / "data")
        variables = {"DATABASE_URL": self._new_database(folder, start)} if self.postgres else {}
        site = Installation(folder, program=self.program, **variables)
        run(site, "migrate", "--no-backup")
        if start:
            call(site, "growing.grow", size.cases)
        else:
            call(site, "growing.begin", size.cases)
        if size.round:
            call(site, "growing.gather_statistics")
            call(site, "reviewing.add_rounds", size.round)
        elif not start and self.program == CHECKOUT:
            call(site, "reviewing.do_what_is_owed")
        call(site, "growing.gather_statistics")
        (folder / "built").write_text(f"in {time.monotonic() - began:.0f} seconds\n")

    def _new_database(self, folder: Path, start: Path | None) -> str:
        import psycopg

        with psycopg.connect(self.postgres, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE IF EXISTS {_database(folder)}")
            template = _database(start) if start else "DEFAULT"
            connection.execute(f"CREATE DATABASE {_database(folder)} TEMPLATE {template}")
        return self._url(folder)

    def _url(self, folder: Path) -> str:
        return f"{self.postgres.rpartition('/')[0]}/{_database(folder)}"


def _database(folder: Path) -> str:
    return f"chartquorum_scale_{folder.name.removeprefix('postgresql_')}"


def run(site: Installation, *arguments: object, given: str | None = None) -> str:
    """What a command prints, however long it takes."""
    command = [site.program, *map(str, arguments)]
    done = subprocess.run(
        command,
        input=given,
        env=site.env,
        cwd=site.folder,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return done.stdout


def call(site: Installation, function: str, *arguments: Any) -> Any:
    """Call "module.function" of this package in a process of the site's. Both ways it is JSON."""
    code = (
        f"import json, pkgutil, sys; sys.path.append({str(ROOT)!r});"
        f"function = pkgutil.resolve_name('{__package__}.{function}');"
        "print(json.dumps(function(*json.load(sys.stdin))))"
    )
    printed = run(site, "shell", "-v", "0", "--no-imports", "-c", code, given=json.dumps(arguments))
    return json.loads(printed.splitlines()[-1])
