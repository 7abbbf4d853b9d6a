"""Numbers in a table. Whether 1,234 has a decimal comma is settled by the file, not guessed."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from enum import StrEnum

from reviewapp.errors import Refused


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{thousands} '’\u202f]\d{{3}})+|\d+"
    number = rf"[-+−]?(?=[{decimal}]?\d)(?:{whole})?(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?"
    return re.compile(number, re.ASCII)


_WRITTEN = {DecimalMark.POINT: _pattern(".", ","), DecimalMark.COMMA: _pattern(",", ".")}
_FULL_WIDTH = {code + 0xFEE0: code for code in b"0123456789.,+-"}


def read_number(text: str, mark: DecimalMark = DecimalMark.POINT) -> float | None:
    """None for text that is not a number written with this mark."""
    text = text.translate(_FULL_WIDTH)
    if not _WRITTEN[mark].fullmatch(text):
        return None
    if mark is DecimalMark.COMMA:
        text = text.replace(".", "").replace(",", ".")
    number = float(re.sub(r"[, '’\u202f]", "", text).replace("−", "-"))
    return number if math.isfinite(number) else None


def plain_number(number: float) -> str:
    """With a decimal point, and with no exponent, which not every program reads."""
    return f"{Decimal(f'{number:.15g}'):f}"


def decimal_mark(texts: Iterable[str]) -> DecimalMark:
    """The mark that a column, or a whole table, is written with. Words are passed over."""
    settling: dict[DecimalMark, str] = {}
    doubtful = ""
    for text in texts:
        point, comma = (read_number(text, mark) for mark in DecimalMark)
        if point is None and comma is not None:
            settling.setdefault(DecimalMark.COMMA, text)
        elif comma is None and point is not None:
            settling.setdefault(DecimalMark.POINT, text)
        elif point != comma and "," in text:  # alone, 1.234 is taken as it is everywhere else here
            doubtful = doubtful or text
    if len(settling) > 1:
        raise Refused(
            "The file has numbers with a decimal {} ({}) and with a decimal {} ({}). "
            "Write them all one way.".format(*(each for pair in settling.items() for each in pair))
        )
    if doubtful and not settling:
        raise Refused(
            f"The file does not settle whether the comma in {doubtful} marks decimals or "
            "thousands. Write numbers with a decimal point and no thousands separator."
        )
    return next(iter(settling), DecimalMark.POINT)
