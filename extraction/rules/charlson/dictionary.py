"""The Charlson dictionary, and what it makes of one phrase of a history."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache

from extraction.rules.charlson.compounds import Compounds
from extraction.schema.charlson import CharlsonRule
from extraction.text.context import Context
from extraction.text.cues import Hit, Phrases
from extraction.text.rewriting import fold_in_place
from extraction.text.triggers import Direction, Modifier, Reach, grammar_words
from extraction.text.words import singular, words


class _Link(Enum):
    """A word that names no condition."""

    NEUTRAL = auto()
    # What follows is the category that a model chose: "DVT, counted as vascular disease".
    RELABELS = auto()
    ENDS_RELABELLING = auto()


_LINKS = {
    _Link.NEUTRAL: "known as, such as, family doctor, family physician",
    _Link.RELABELS: (
        "as, under, considered, equivalent to, a form of, a type of, mapped to, category, proxy "
        "for, akin to, similar to"
    ),
    _Link.ENDS_RELABELLING: (
        "but, however, has, as well as, as evidenced by, documented as, described as, listed as, "
        "noted as"
    ),
}
_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[+/]")
_SIGN = re.compile(r"'s\b|[^\w+/.]|(?<!\d)\.|\.(?!\d)")
_FUNCTION_WORDS = (
    "a about according add added addition additional adds after age ago also an and any "
    "approximately are assigned assuming at awarded based be because been before being both by "
    "calculated calculation came can could count counted did do does due during each earlier else "
    "estimated few for from further get given gives had have he her here him his if in include "
    "included includes including index into is it its last least less listed many may mentioned "
    "month more most new note noted nothing now of on or other out over per plus point prior "
    "report reported s p h o score scored scoring see several she since so some stated still sum "
    "text than that the their there therefore these they this those thus time to total until up "
    "was week were when which while who with would x year yes yr / + i ii iii iv v one two three "
    "four five six seven eight nine ten twenty au aux avec d dans de depuis des du en et l la le "
    "les par pour sous sur un une state states reason reasoning rationale breakdown contribute "
    "contributes every found"
)


@dataclass(frozen=True, slots=True)
class Term:
    """A term as the dictionary spells it. `category` is None if it does not score."""

    name: str
    category: str | None


@dataclass(slots=True)
class Phrase:
    """A stretch of a history between two marks of punctuation."""

    text: str
    terms: list[Term] = field(default_factory=list)
    denied: list[Term] = field(default_factory=list)
    doubted: list[Term] = field(default_factory=list)
    is_of_someone_else: bool = False
    # The words that are neither denied nor a model's relabelling, and those that no list holds.
    affirmed: list[str] = field(default_factory=list)
    strange: list[str] = field(default_factory=list)

    @property
    def names_something(self) -> bool:
        return bool(self.terms or self.denied or self.strange)


class Dictionary:
    def __init__(
        self,
        terms: Iterable[tuple[str, str | None]],
        neutral: Iterable[str],
        endings: tuple[str, ...],
    ) -> None:
        terms = list(terms)
        self.compounds = Compounds(name for name, _ in terms)
        self._endings = endings
        self._neutral = set(words(" ".join([_FUNCTION_WORDS, *grammar_words()])))
        self._phrases = Phrases[Term | _Link](
            [
                *((_unsigned(word), _Link.NEUTRAL) for word in neutral),
                *((word, link) for link, listed in _LINKS.items() for word in listed.split(", ")),
                *((_unsigned(name), Term(name, category)) for name, category in terms),
            ]
        )

    def names_condition(self, text: str) -> bool:
        return self.read(text, Context(fold_in_place(text)), 0, len(text)).names_something

    def read(
        self, text: str, context: Context, start: int, end: int, *, follows: bool = False
    ) -> Phrase:
        """The phrase at `context.text[start:end]`. `follows`: a condition was just named."""
        phrase, is_relabelled = Phrase(text), False
        said = _unsigned(context.text[start:end])
        for meaning, first, last in self._meanings(said):
            where = start + first, start + last
            if meaning is _Link.RELABELS:
                is_relabelled = follows or phrase.names_something
            elif meaning is _Link.ENDS_RELABELLING:
                is_relabelled = False
            if is_relabelled:
                continue
            is_term = isinstance(meaning, Term)
            is_doubted = is_term and context.applies(Modifier.UNCERTAIN, *where)
            is_denied = not is_doubted and _is_denied(context, *where, is_term=is_term)
            if isinstance(meaning, Term):
                (phrase.denied if is_denied else phrase.terms).append(meaning)
                phrase.doubted += [meaning] if is_doubted else []
            elif meaning is None and not is_denied:
                phrase.strange.append(said[first:last])
            if not isinstance(meaning, _Link):
                phrase.is_of_someone_else |= context.applies(Modifier.SOMEONE_ELSE, *where)
            if not is_denied:
                phrase.affirmed += words(said[first:last])
        return phrase

    def _meanings(self, said: str) -> Iterator[Hit[Term | _Link | None]]:
        """Each listed phrase, and each word between them. None is a word that no list holds."""
        done = 0
        for meaning, start, end in self._phrases.find(said):
            yield from map(self._unlisted, _WORD.finditer(said, done, start))
            yield Hit(meaning, start, end)
            done = end
        yield from map(self._unlisted, _WORD.finditer(said, done))

    def _unlisted(self, match: re.Match[str]) -> Hit[Term | _Link | None]:
        word = singular(match[0])
        if word.endswith(self._endings):
            return Hit(Term(word, None), *match.span())
        is_neutral = word in self._neutral or len(word) == 1 or not word.isalpha()
        return Hit(_Link.NEUTRAL if is_neutral else None, *match.span())


def dictionary_of(rule: CharlsonRule) -> Dictionary:
    return _build(rule.listed_terms, rule.neutral, rule.non_scoring_endings)


_build = lru_cache(maxsize=32)(Dictionary)


def _unsigned(text: str) -> str:
    """With a space for each mark of punctuation, which no term depends on."""
    return _SIGN.sub(lambda sign: " " * len(sign[0]), fold_in_place(text))


def _is_denied(context: Context, start: int, end: int, *, is_term: bool) -> bool:
    for scope in context.covering_item(Modifier.NEGATED, start, end):
        trigger = scope.trigger
        is_prefix = trigger.reach is Reach.WORD and trigger.direction is Direction.FORWARD
        # "Non-metastatic" denies a word, but "non-Hodgkin" and "node negative cancer" no condition.
        if not (scope.start <= start < scope.end or (is_prefix and is_term)):
            return True
    # "Risk of stroke" is no stroke. But a history holds no general advice: "such as" only lists.
    supposing = context.covering(Modifier.HYPOTHETICAL, start, end)
    return any(scope.end <= start and not scope.trigger.unless_said for scope in supposing)
