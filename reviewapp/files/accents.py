"""Text that is not Unicode does not say what it is, so a person must see how it was read."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from reviewapp.errors import Refused
from reviewapp.files.encodings import REMEDY, title
from reviewapp.files.sources import File, Source

WORDS_SHOWN, WORD_LENGTH = 5, 30
_TEXT = ("", ".txt", ".csv", ".tsv", ".tab", ".dat", ".html", ".htm", ".hl7", ".jsonl", ".ndjson")


def accent_caution(source: Source) -> str:
    found = list(islice(_accented(source), WORDS_SHOWN))
    if not found:
        return ""
    name, encoding, _ = found[0]
    words = ", ".join(dict.fromkeys(word for _, _, word in found))
    return (
        f"{name} is not in Unicode. Its accents and symbols were read as {title(encoding)}, "
        f"which gives: {words}. Is that wrong? {REMEDY}"
    )


def _accented(source: Source) -> Iterator[tuple[str, str, str]]:
    """Words, each after the name and the encoding of its file."""
    if not isinstance(source, File):
        for path in source.members:
            with source.open(path) as file:
                yield from _accented(file)
    elif source.suffix in _TEXT or source.is_web_page:
        with suppress(Refused):  # the reader of the file says why
            if not source.encoding.startswith("utf"):
                for line in source.lines():
                    for word in re.findall(r'[^\s,;|"<>^~]+', line):
                        if not word.isascii():
                            yield source.name, source.encoding, word[:WORD_LENGTH]
