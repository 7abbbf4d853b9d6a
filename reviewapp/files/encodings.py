"""From bytes to text, where a file may not say how it is written."""

import codecs
import re
from typing import NamedTuple

from reviewapp.errors import Refused

WESTERN = "cp1252"
# Those that the page offers. A command takes any that Python knows.
ENCODINGS = {
    WESTERN: "Western European (Windows-1252)",
    "cp850": "Western European (MS-DOS)",
    "cp437": "United States (MS-DOS)",
    "mac-roman": "Western European (Macintosh)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859-2": "Central European (ISO 8859-2)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp874": "Thai (Windows-874)",
    "cp1258": "Vietnamese (Windows-1258)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp950": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (Windows-949)",
}
REMEDY = (
    "Name its encoding (--encoding, for a command), or save it again as UTF-8, which Excel "
    "calls CSV UTF-8."
)
# This chooses no encoding. It stops the two misreadings for which a preview is not enough. "≥5 mm"
# as "³5 mm" passes for a footnote, and turns a bound into a value. And a command would have stored
# a whole report in another script as nonsense before anyone saw a word of it.
_MISREAD = re.compile(
    r" [²³òó] ?\d|\d ?(?:[ø¡][CF]|æ[glm])\b"  # ≤, ≥, ° and µ of MS-DOS or the Macintosh
    r"|[À-ÖØ-öø-ÿ]{4}|(?:[‚ƒ].){3}"  # another alphabet, or kana
)


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(data: bytes, named: str = "") -> Decoded:
    """A byte-order mark is believed, and UTF-8 comes first since it seldom fits by chance."""
    from bs4.dammit import UnicodeDammit  # it loads slowly

    tried = [named] if named.startswith("utf") else ["utf-8", named or WESTERN]
    found = UnicodeDammit(data, user_encodings=tried)
    encoding = found.detector.sniffed_encoding or found.original_encoding or ""
    if encoding not in (*tried, found.detector.sniffed_encoding):
        raise Refused(f"It is not text in {' or '.join(map(title, tried))}. {REMEDY}")
    text = found.unicode_markup or ""
    if encoding == WESTERN and not named and (nonsense := _MISREAD.search(text)):
        raise Refused(f"Read as Western European, it holds “{nonsense[0]}”. {REMEDY}")
    return Decoded(text, encoding)


def known_encoding(name: str) -> str:
    try:
        b" ".decode(name, "ignore")  # which turns away such codecs as base64
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise Refused(f"No encoding is named {name}. Try {', '.join(ENCODINGS)}.") from None


def declared(name: str) -> str:
    """Programs say ASCII, Latin-1 or UTF-8 whatever they write, so those tell nothing."""
    try:
        encoding = known_encoding(name)
    except Refused:
        return ""
    return "" if encoding.startswith(("ascii", "utf")) or encoding == "iso8859-1" else encoding


def title(encoding: str) -> str:
    return ENCODINGS.get(encoding, encoding.upper()).partition(" (")[0]
