"""What an import reads: one file, or the files of a folder or a zip."""

import gzip
import io
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Self, cast

from reviewapp.errors import Refused
from reviewapp.files import encodings
from reviewapp.files.content import (
    ZIP_ERRORS,
    check_size,
    decode,
    encoding_of,
    lines_of,
    open_zip,
    read_whole,
    tidy,
)
from reviewapp.files.limits import MEGABYTE

TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".jsonl", ".ndjson")
WEB_PAGES = (".html", ".htm")
_MARKUP = re.compile(r"\s*<(?:!doctype|html|head|meta|style|body|div|table)\b", re.IGNORECASE)
_HL7_CHARACTER_SET = re.compile(r"\bMSH(?:\|[^|\r\n]*){16}\|([^|~\r\n]+)")  # its 18th field
Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class File:
    """Each reading starts from the top of the stream, so finish one before the next."""

    name: str
    stream: IO[bytes]
    named_encoding: str = ""

    @classmethod
    def of(cls, name: str, data: bytes, named_encoding: str = "") -> Self:
        return cls(name, io.BytesIO(data), named_encoding)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def size(self) -> int:
        return self.stream.seek(0, io.SEEK_END)

    @cached_property
    def beginning(self) -> str:
        """Enough to tell its format by: the ASCII of its first bytes, in any encoding."""
        self.stream.seek(0)
        return self.stream.read(4000).replace(b"\0", b"").decode("ascii", "ignore")

    @property
    def is_web_page(self) -> bool:
        """Many systems' "Export to Excel" gives one, and names it .xls."""
        return self.suffix in WEB_PAGES or (
            self.suffix == ".xls" and bool(_MARKUP.match(self.beginning))
        )

    @cached_property
    def encoding(self) -> str:
        return encoding_of(self.stream, self.stated_encoding)

    @property
    def stated_encoding(self) -> str:
        """By the user, or else by the file."""
        if self.named_encoding:
            return self.named_encoding
        if self.is_web_page:
            from bs4.dammit import EncodingDetector  # it loads slowly

            name = EncodingDetector.find_declared_encoding(self.beginning, is_html=True)
            return encodings.declared(name or "")
        header = _HL7_CHARACTER_SET.search(self.beginning)
        return encodings.declared(header[1].replace("8859/", "iso8859-") if header else "")

    def text(self) -> str:
        return encodings.decode(read_whole(self.stream), self.encoding).text

    def lines(self) -> Iterator[str]:
        return lines_of(self.stream, self.encoding)


@dataclass(frozen=True)
class Folder:
    name: str
    members: dict[str, Opener]  # by path within it
    named_encoding: str = ""

    @contextmanager
    def open(self, path: str) -> Iterator[File]:
        try:
            with self.members[path]() as stream:
                yield File(path, stream, self.named_encoding)
        except ZIP_ERRORS:
            raise _damaged(self.name) from None


Source = File | Folder


@contextmanager
def open_path(path: Path) -> Iterator[Source]:
    if not path.is_dir():
        with path.open("rb") as stream:
            yield File(_readable(path.name), stream)
        return
    files = [each for each in path.rglob("*") if each.is_file()]
    check_size(sum(each.stat().st_size for each in files), len(files))
    members: dict[str, Opener] = {
        each.relative_to(path).as_posix(): partial(io.FileIO, each) for each in files
    }
    yield _folder(_readable(path.resolve().name), members)


@contextmanager
def unpacked(source: Source, encoding: str | None = None) -> Iterator[Source]:
    """A zip as its folder, a .gz as its file, and a folder of just a table as that table."""
    if isinstance(source, File):
        check_size(source.size)
        if source.suffix == ".zip":
            source = _unzipped(source)
        elif source.suffix == ".gz":
            check_size(_gunzipped_size(source))
            source = File(source.name[:-3], _gunzipped(source.stream))
    if isinstance(source, Folder):
        source = _with_members_gunzipped(source)
    if encoding:
        source = replace(source, named_encoding=encodings.known_encoding(encoding))
    if isinstance(source, Folder) and len(source.members) == 1:
        (path,) = source.members
        if path.lower().endswith(TABLES):
            with source.open(path) as file:
                yield file
            return
    yield source


def only_file(source: Source) -> File:
    if isinstance(source, Folder):
        raise Refused(f"{source.name} holds several files. This import takes one table.")
    return source


def _unzipped(file: File) -> Folder:
    try:
        archive = open_zip(file.stream)
    except (*ZIP_ERRORS, UnicodeError):
        raise _damaged(file.name) from None
    members: dict[str, Opener] = {
        each.filename: partial(archive.open, each)
        for each in archive.infolist()
        if not each.is_dir()
    }
    return _folder(Path(file.name).stem, members)


def _with_members_gunzipped(folder: Folder) -> Folder:
    @contextmanager
    def open_gunzipped(path: str) -> Iterator[IO[bytes]]:
        with folder.members[path]() as stream:
            yield _gunzipped(stream)

    members, size = {}, 0
    for path, opener in folder.members.items():
        if path.lower().endswith(".gz") and path[:-3] not in folder.members:
            with folder.open(path) as file:
                check_size(size := size + _gunzipped_size(file))
            path, opener = path[:-3], partial(open_gunzipped, path)
        members[path] = opener
    return replace(folder, members=members)


def _gunzipped(stream: IO[bytes]) -> IO[bytes]:
    stream.seek(0)
    return cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb"))


def _gunzipped_size(file: File) -> int:
    """Only unpacking it tells, and shows that it is whole."""
    stream, size = _gunzipped(file.stream), 0
    try:
        while block := stream.read(MEGABYTE):
            check_size(size := size + len(block))
    except (*ZIP_ERRORS, gzip.BadGzipFile):
        raise Refused(f"{file.name} is damaged or cut off. Fetch it again.") from None
    return size


def _folder(name: str, members: dict[str, Opener]) -> Folder:
    paths = {_readable(path).replace("\\", "/").lstrip("/"): each for path, each in members.items()}
    own = {path: paths[path] for path in sorted(paths) if not _is_the_systems(path)}
    if not own:
        raise Refused(f"{name} holds no files.")
    return Folder(name, own)


def _is_the_systems(path: str) -> bool:
    parts = path.lower().split("/")
    hidden = any(part.startswith((".", "__macosx", "~$")) for part in parts)
    return hidden or parts[-1] in ("thumbs.db", "desktop.ini")


def _readable(name: str) -> str:
    """A name that was copied from Windows may not be UTF-8."""
    written = name.encode(errors="surrogateescape")
    try:
        return name if name.isascii() else tidy(decode(written))
    except Refused:
        return written.decode(errors="backslashreplace")


def _damaged(name: str) -> Refused:
    return Refused(f"{name} cannot be unpacked. Zip it again, without a password.")
