"""Whether a text is in a language other than English, whose negations would be misread."""

import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from importlib import resources

from extraction.text.rewriting import Edit
from extraction.text.sentences import SENTENCE_END

UNNAMED = "another language"

_DATA = tomllib.loads(resources.files(__package__).joinpath("languages.toml").read_text("utf-8"))
_ENGLISH = frozenset(_DATA["english"].split())
_SURE = {name: frozenset(lists["sure"].split()) for name, lists in _DATA["other"].items()}
_COMMON = {name: frozenset(lists["common"].split()) for name, lists in _DATA["other"].items()}
_ANY_SURE = frozenset[str]().union(*_SURE.values())
_WORD = re.compile(r"[^\W\d_]{2,}")
# Beyond the Latin letters. Two together, since "μm" and "β-catenin" are English.
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]{2,}")
_SURE_WEIGHT = 2
# Prose this long with hardly one of the English words is in a language that has no list here.
_LONG_PROSE = 40


@dataclass(frozen=True, slots=True)
class Knowledge:
    """What a reader knows besides English: whole languages, and single words of others."""

    languages: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()


def other_language(folded: str, familiar: Collection[str] = ()) -> str | None:
    """The name of the text's language, or None for English and for too few words to tell."""
    words = _WORD.findall(folded)
    english = sum(map(_ENGLISH.__contains__, words))
    if not folded.isascii() and len(_OTHER_SCRIPT.findall(folded)) > english:
        return UNNAMED
    # Most reports are settled here: no other language has so many of these words.
    if 4 * english > len(words):
        return None
    distinct = set(words).difference(familiar)
    name = max(_SURE, key=lambda language: _score(language, distinct))
    score = _score(name, distinct)
    # A scan breaks words into scraps such as "de" and "la", so small words must be a fair share.
    is_told = not distinct.isdisjoint(_SURE[name]) or 4 * score >= len(distinct)
    if is_told and score >= _SURE_WEIGHT and score > len(distinct & _ENGLISH):
        return name
    return UNNAMED if len(distinct) >= _LONG_PROSE and 30 * english < len(words) else None


def _score(language: str, words: set[str]) -> int:
    return _SURE_WEIGHT * len(words & _SURE[language]) + len(words & _COMMON[language])


def foreign_sentence_edits(folded: str, known: Knowledge) -> Iterator[Edit]:
    """Drops the sentences of a mostly English text that are in a language that is not known."""
    if _ANY_SURE.isdisjoint(_WORD.findall(folded)):
        return
    start = 0
    for end in [*(found.start() for found in SENTENCE_END.finditer(folded)), len(folded)]:
        sentence = folded[start:end]
        # One such word may be an English one that a scan damaged, as "negativ" is.
        is_doubtful = _ENGLISH.isdisjoint(words := _WORD.findall(sentence))
        if is_doubtful and not _ANY_SURE.isdisjoint(words):
            language = other_language(sentence, known.words)
            is_unknown = language in _SURE and language not in known.languages
            if language and is_unknown and _score(language, set(words)) > _SURE_WEIGHT:
                yield start, end, ""
        start = end + 1
