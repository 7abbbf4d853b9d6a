"""Whether a text is in a language other than English, whose negations would be misread."""

import re
import string
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from importlib import resources

from extraction.text.rewriting import Edit
from extraction.text.sentences import SENTENCE_END
from extraction.text.words import fold

UNNAMED = "another language"

_DATA = tomllib.loads(resources.files(__package__).joinpath("languages.toml").read_text("utf-8"))
_ENGLISH = frozenset(_DATA["english"].split())
_SURE = {name: frozenset(lists["sure"].split()) for name, lists in _DATA["other"].items()}
_COMMON = {name: frozenset(lists["common"].split()) for name, lists in _DATA["other"].items()}
_ANY_SURE = frozenset[str]().union(*_SURE.values())
_SIGNS = (string.punctuation + string.digits).encode()
_NOT_LETTERS = bytes.maketrans(_SIGNS, b" " * len(_SIGNS))
# Beyond the Latin letters. Two together, since "μm" and "β-catenin" are English.
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]{2,}")
# Not a name, such as Sjögren.
_ACCENTED = re.compile(
    r"\b[a-z]*+[\xdf-\xf6\xf8-\u024f\u1e00-\u1eff]\w{2,}|\b[a-z]{3,}+[\xe0-\xf6]"
)
_SURE_WEIGHT = 2
# Prose this long with hardly one of the English words is in a language that has no list here.
_LONG_PROSE = 40


@dataclass(frozen=True, slots=True)
class Knowledge:
    """What a reader knows besides English: whole languages, and single words of others."""

    languages: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()


def other_language(folded: str, familiar: Collection[str] = (), written: str = "") -> str | None:
    """The name of the text's language, or None for English and for too few words to tell.

    `written` is the text before it was folded, whose accents also tell.
    """
    return _language(folded, _words(folded), familiar, written)


def read_languages(folded: str, known: Knowledge, written: str) -> tuple[str | None, list[Edit]]:
    """`other_language`, and for English the edits that drop its sentences in an unknown one."""
    words = _words(folded)
    language = _language(folded, words, known.words, written)
    if language or _ANY_SURE.isdisjoint(words):
        return language, []
    return None, list(_foreign_sentence_edits(folded, known))


def _language(folded: str, words: list[str], familiar: Collection[str], written: str) -> str | None:
    english = sum(map(_ENGLISH.__contains__, words))
    if not folded.isascii() and len(_OTHER_SCRIPT.findall(folded)) > english:
        return UNNAMED
    # Most reports are settled here: no other language has so many of these words.
    if 4 * english > len(words) or (
        12 * english > len(words) > _LONG_PROSE and _ANY_SURE.isdisjoint(words)
    ):
        return None
    distinct = {word for word in set(words).difference(familiar) if len(word) > 1}
    name: str = max(_SURE, key=lambda language: _score(language, distinct))
    if _tells(name, distinct):
        return name
    accented = () if written.isascii() else _ACCENTED.findall(written)
    is_accented = sum(fold(word) in distinct for word in accented) > max(1, english)
    is_long_prose = len(distinct) >= _LONG_PROSE and 30 * english < len(words)
    return UNNAMED if is_accented or is_long_prose else None


def _words(folded: str) -> list[str]:
    # As bytes, this is several times quicker.
    return folded.encode("utf-8", "ignore").translate(_NOT_LETTERS).decode().split()


def _tells(language: str, words: set[str]) -> bool:
    score = _score(language, words)
    if score < _SURE_WEIGHT or score <= 2 * len(words & _ENGLISH):
        return False
    if not words.isdisjoint(_SURE[language]):
        return True
    # Names and scans give scraps such as "de" and "la", so small words must be a fair share.
    return 2 * score >= len(words) or (score > 3 and 5 * score >= len(words))


def _score(language: str, words: set[str]) -> int:
    return _SURE_WEIGHT * len(words & _SURE[language]) + len(words & _COMMON[language])


def _foreign_sentence_edits(folded: str, known: Knowledge) -> Iterator[Edit]:
    start = 0
    for end in [*(found.start() for found in SENTENCE_END.finditer(folded)), len(folded)]:
        sentence = folded[start:end]
        if not _ANY_SURE.isdisjoint(_words(sentence)):
            language = other_language(sentence, known.words)
            if language and language not in known.languages:
                yield start, end, ""
        start = end + 1
