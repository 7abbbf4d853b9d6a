"""Numbers as people write them, their units, and their canonical form."""

import re
from decimal import Decimal

from extraction.text.words import fold

# At most nine digits, so that every number is exact and a long run of digits is no number.
NUMBER = r"(?<![\d.])\d{1,9}+(?:\.\d{1,20}+)?+(?!\.?\d)"

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORTH = {word: n for n, word in enumerate(_SMALL.split())}
_WORTH |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SPELT = re.compile(
    rf"\b(?:({'|'.join(_TENS.split())})[ -]({'|'.join(_SMALL.split()[1:10])})"
    rf"|({'|'.join(_WORTH)}))\b"
)
SPELT_NUMBER = (
    rf"(?:(?:{'|'.join(_TENS.split())})[\s-](?:{'|'.join(_SMALL.split()[1:10])})"
    rf"|{'|'.join(_WORTH)})\b"
)
_ROMAN_TENS = ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx")
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = re.compile(f"({'|'.join(_ROMAN_TENS)})({'|'.join(_ROMAN_UNITS)})")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<![\d,])([1-9]\d{0,2}),(\d{3})(?:,(\d{3}))?(?!\d|,\d)", r"\1\2\3"),
        # Only at the start: further on, as in "CA 125 350", a space can part two numbers.
        (r"^((?:[<>=~]*|about|approximately) ?[1-9]\d{0,2})[ '](\d{3})(?! ?\d)", r"\1\2"),
        (r"(?<![\d,.])(\d++),(\d{1,2})(?!\d|,\d)", r"\1.\2"),
        (r"(?<![\w.])\.(?=\d)", "0."),
        (r"\b(?:a|1) hundred\b(?! and| \d)", "100"),
        (r"(?<=\d)[ -](?:and[ -](?:a|1)[ -]half|(?:and )?1/2(?!\d))", ".5"),
    )
]


def _units(*rows: tuple[str, str, str]) -> dict[str, tuple[str, Decimal]]:
    return {name: (kind, Decimal(size)) for kind, size, names in rows for name in names.split()}


_POWERS = {"k": 3, "": 0, "m": -3, "μ": -6, "u": -6, "mc": -6, "n": -9, "p": -12}
_CONCENTRATIONS = {
    f"{prefix}{amount}/{volume}": (f"{kind} by volume", Decimal(10) ** power * in_litre)
    for amount, kind in {"g": "mass", "mol": "moles", "u": "activity", "iu": "activity"}.items()
    for prefix, power in _POWERS.items()
    for volume, in_litre in {"l": 1, "dl": 10, "ml": 1000}.items()
}
# Each unit's kind and size. Units convert only within a kind.
UNITS = _CONCENTRATIONS | _units(
    ("length", "0.001", "μm um micron micrometer micrometre"),
    ("length", "1", "mm millimeter millimetre"),
    ("length", "10", "cm centimeter centimetre"),
    ("length", "25.4", "inch inche"),
    ("length", "1000", "m meter metre"),
    ("mass", "0.000001", "μg ug mcg microgram"),
    ("mass", "0.001", "mg milligram"),
    ("mass", "1", "g gram"),
    ("mass", "453.59237", "lb pound"),
    ("mass", "1000", "kg kilogram"),
    ("volume", "1", "ml cc milliliter millilitre"),
    ("volume", "1000", "l liter litre"),
    ("dose", "1", "cgy"),
    ("dose", "100", "gy"),
    ("days", "1", "day"),
    ("days", "7", "week wk"),
    ("months", "1", "month"),
    ("months", "12", "year yr"),
)
CONCENTRATION = rf"(?:{'|'.join(_POWERS)})(?:g|mol|i?u)/[dm]?l"
_SIMPLE = sorted(UNITS.keys() - _CONCENTRATIONS.keys(), key=lambda name: (-len(name), name))
UNIT = rf"(?:{CONCENTRATION}|{'|'.join(_SIMPLE)})(?=s?(?![a-wyz]))"


def rival_units(unit: str) -> str:
    """A regex for the units of its kind and of another size, which a bare number might be in."""
    kind, size = UNITS.get(fold(unit).removesuffix("s"), ("", 0))
    names = [
        name
        for name, (its_kind, its_size) in UNITS.items()
        if its_kind == kind and its_size != size
    ]
    return rf"(?<![a-z])(?:{'|'.join(names) or '(?!)'})s?(?![a-wyz])"


def from_roman(word: str) -> str:
    """In digits if it is a Roman numeral below 90, and else as it is."""
    if not (numeral := _ROMAN.fullmatch(word)) or not word:
        return word
    return str(10 * _ROMAN_TENS.index(numeral[1]) + _ROMAN_UNITS.index(numeral[2]))


def in_digits(text: str) -> str:
    """Folded text with "twenty-two and a half" and "22,5" both as 22.5."""
    text = _SPELT.sub(lambda m: str(sum(_WORTH[word] for word in m.groups() if word)), fold(text))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text
