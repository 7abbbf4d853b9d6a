"""From a file to its bytes and its text, within the limits."""

import io
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from reviewapp.errors import Refused
from reviewapp.files import encodings
from reviewapp.files.limits import MAX_FILE_BYTES, MAX_FILES, MAX_ROWS, MAX_WHOLE_BYTES, MEGABYTE

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError)


def read_whole(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    data = stream.read(MAX_WHOLE_BYTES + 1)
    check_whole(len(data))
    return data


def decode(data: bytes) -> str:
    """A settings file, or the name of a file."""
    return encodings.decode(data, encodings.WESTERN).text


def encoding_of(stream: IO[bytes], named: str) -> str:
    """Of a file too large to decode at once, going by its first lines that are not ASCII."""
    stream.seek(0)
    blocks = iter(lambda: stream.read(MEGABYTE) + stream.readline(MAX_WHOLE_BYTES), b"")
    sample = next((block for block in blocks if not block.isascii()), b"  ")
    return encodings.decode(sample, named).encoding


def line_ends(stream: IO[bytes]) -> int:
    stream.seek(0)
    blocks = iter(partial(stream.read, MEGABYTE), b"")
    return sum(max(block.count(b"\n"), block.count(b"\r")) for block in blocks)


def lines_of(stream: IO[bytes], encoding: str) -> Iterator[str]:
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding)
    try:
        for line in iter(lambda: text.readline(MAX_WHOLE_BYTES + 1), ""):
            check_whole(len(line))
            yield line.removeprefix("\ufeff")
    except UnicodeError:
        raise Refused("It is not text in one encoding. Save it again as UTF-8.") from None
    finally:
        if not stream.closed:
            text.detach()  # or it would close the stream


def tidy(text: str) -> str:
    """The same text, whichever program saved it. PostgreSQL cannot store NUL."""
    for written, plain in [("\r\n", "\n"), ("\r", "\n"), ("\xa0", " "), ("\0", "")]:
        text = text.replace(written, plain)
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode()).strip()


def open_zip(stream: IO[bytes], *, whole: bool = False) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(stream)
    # zipfile never unpacks more than a member's declared size, so the sum can be trusted.
    size = sum(member.file_size for member in archive.infolist())
    check_size(size, len(archive.infolist()))
    if whole:
        check_whole(size)
    return archive


def parse_xml(data: bytes) -> Any:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(data, parser)


def check_rows(rows: int) -> None:
    """Of a table with its header."""
    if rows > MAX_ROWS + 1:
        raise Refused(f"It is over the limit of {MAX_ROWS:,} rows. Split it.")


def check_size(size: int, files: int = 1) -> None:
    if size > MAX_FILE_BYTES or files > MAX_FILES:
        raise Refused(
            f"That is over the limit of {MAX_FILE_BYTES // MEGABYTE:,} MB unpacked or "
            f"{MAX_FILES:,} files. Split it, and import the parts one after another."
        )


def check_whole(size: int) -> None:
    if size > MAX_WHOLE_BYTES:
        raise Refused(
            f"It is over the limit of {MAX_WHOLE_BYTES // MEGABYTE} MB for one document, one "
            "line, or a workbook that is not .xlsx."
        )
