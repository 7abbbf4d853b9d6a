"""Rows kept on disk, so that a large import can go over them again in little memory."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Self

from reviewapp.files.rows import Row


@dataclass(frozen=True)
class Spool:
    stream: IO[bytes]

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        """The file has no name, so nothing is left of it even if the process is killed."""
        stream = tempfile.TemporaryFile()  # noqa: SIM115
        stream.writelines(
            json.dumps([row.place, row.cells, row.problem, row.others]).encode() + b"\n"
            for row in rows
        )
        return cls(stream)

    def __iter__(self) -> Iterator[Row]:
        position = 0  # its own, so that one pass cannot disturb another
        while True:
            self.stream.seek(position)
            if not (line := self.stream.readline()):
                return
            position += len(line)
            yield Row(*json.loads(line))
