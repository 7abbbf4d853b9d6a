"""The one way to write a file: under its name it is whole, or it is what it was before."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from reviewapp.errors import Refused

_DRAFT = ".unfinished-"


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
        with writing_to(path), path.open("wb") as file:
            yield file
        return
    with scratch_beside(path) as folder:
        draft, final = folder / "draft", path.resolve()
        with draft.open("wb") as file:
            yield file
            _to_disk(file)
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)


def save(path: Path, content: bytes) -> None:
    with whole_file(path) as file:
        file.write(content)


def save_together(contents: Mapping[Path, bytes]) -> None:
    """None takes its name until all are written, so that a folder never mixes two results."""
    with ExitStack() as stack:
        for path, content in contents.items():
            file = stack.enter_context(whole_file(path))
            file.write(content)
            file.flush()


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A folder on the disk that the file is meant for."""
    if not (parent := path.resolve().parent).is_dir():
        raise Refused(f"There is no folder {path.parent}. Make it, or choose another.")
    with writing_to(path), tempfile.TemporaryDirectory(dir=parent, prefix=_DRAFT) as folder:
        yield Path(folder)


@contextmanager
def writing_to(path: Path | str) -> Iterator[None]:
    """The system's own error names a draft, or no file at all."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Refused(f"Cannot write {path}: {error.strerror}.") from None


def _to_disk(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())
