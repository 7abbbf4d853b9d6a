"""From a file to its bytes and its text, within the limits."""

import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from bs4.dammit import UnicodeDammit

from reviewapp.errors import Refused
from reviewapp.files.limits import MAX_FILE_BYTES, MAX_FILES, MAX_WHOLE_BYTES, MEGABYTE

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError)
_ENCODINGS = ["utf-8", "windows-1252"]
# The accents and units of Excel's MS-DOS and Macintosh CSV, where Windows-1252 makes nonsense.
_OTHER_CODE_PAGE = re.compile(
    rb"[\x81\x8d\x8f\x90\x9d]|[A-Za-z][\x82-\x84\x87-\x8b\x8e\x9a\x9f\xa4]|[a-z]\xd5"
    rb"|[A-Za-z][\x93\x94\x99\xa1\xa2][a-z\xe1]|\d ?(?:[\xf8\xa1][CF]\b|\xe6[glm]\b|\x9e ?\d)"
    rb"|[ (][\xb2\xb3\xf2\xf3] ?\d"
)


def read_whole(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    data = stream.read(MAX_WHOLE_BYTES + 1)
    check_whole(len(data))
    return data


def decode(data: bytes) -> str:
    return UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""


def encoding_of(stream: IO[bytes]) -> str:
    """Of a file too large to decode at once, going by its first lines that are not ASCII."""
    stream.seek(0)
    blocks = iter(lambda: stream.read(MEGABYTE) + stream.readline(MAX_WHOLE_BYTES), b"")
    sample = next((each for each in blocks if not each.isascii()), b" ")
    found = UnicodeDammit(sample, user_encodings=_ENCODINGS)
    encoding = found.detector.sniffed_encoding or found.original_encoding or "utf-8"
    if not encoding.startswith("utf") and _OTHER_CODE_PAGE.search(sample):
        raise Refused(
            "Its accents and symbols could be read in more than one way; it may be an MS-DOS or "
            "Macintosh CSV. Save it again as UTF-8, which Excel calls CSV UTF-8."
        )
    return encoding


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
