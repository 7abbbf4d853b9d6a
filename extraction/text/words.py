"""Text as plain words."""

import re
import unicodedata

QUOTED_WORDS = 8

_SIGNS = str.maketrans(
    dict.fromkeys("‐‑‒–—−", "-")
    | {"×": "x", "’": "'", "⁄": "/", "≥": ">=", "≤": "<=", "œ": "oe", "_": " "}
    | {"½": " 1/2", "¼": " 1/4", "¾": " 3/4"}
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[-+/]")
# A hyphen is a minus only in "ER-" and "-ve"; elsewhere it parts words as a space does.
_MINUS = re.compile(r"(?<=[a-z\d])-(?=$|[/,;])|(?<=[a-z\d]) -$|-ve\b")


def fold(text: str) -> str:
    """Lower case, without accents or typographic signs, and singly spaced."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold().translate(_SIGNS)))
    return " ".join(plain.split())


def spelt_out(text: str) -> str:
    """Folded, with "n't" as "not" and a minus as "-ve"."""
    return _MINUS.sub(" -ve ", fold(text).replace("n't", " not")).strip()


def words(text: str) -> tuple[str, ...]:
    """The words, numbers and signs of a text. A plural or possessive reads as its stem."""
    folded = spelt_out(text).replace("'s", "")
    return tuple(singular(word) for word in _WORD.findall(folded) if word != "-")


def singular(word: str) -> str:
    # "aids" is not the plural of a hearing aid.
    return word[:-1] if len(word) > 3 and word.endswith("s") and word != "aids" else word


def passages(text: str) -> set[tuple[str, ...]]:
    """Each run of words that is long enough to be a quote, and no coincidence."""
    said = re.findall(r"\w+", text.casefold())
    return set(zip(*(said[start:] for start in range(QUOTED_WORDS)), strict=False))
