"""The Charlson dictionary, and what it makes of one phrase of a history."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from extraction.parsing.words import Phrases, words
from extraction.rules.compounds import Compounds


class Cue(Enum):
    NEUTRAL = auto()
    DENIES = auto()  # what follows
    DENIES_LIST = auto()  # what follows, past commas too
    DENIED = auto()  # what came before
    LIST_DENIED = auto()  # all that came before, past commas too
    FAMILY = auto()
    DOUBT = auto()
    RELABELS = auto()  # what follows is the category that a model chose
    RESUMES = auto()


_ABSENT = (
    "ruled out, absent, denied, negative, none, false, not present, not mentioned, not "
    "documented, not reported, not noted, not found, not diagnosed, not confirmed"
)
_CUES = {
    Cue.NEUTRAL: (
        "non metastatic, non melanoma, not only, known as, such as, not otherwise specified, "
        "family doctor, family physician, not counted, not scored, not included, not controlled, "
        "not well controlled, not on, with his wife, with her husband"
    ),
    Cue.DENIES: (
        "no, not, without, w/o, never, nor, neither, free of, absence of, sans, pas de, aucun, "
        "aucune, excluding, risk of, risk for, risk factor for, screening for, prevention of, to "
        "prevent, prophylaxis for, can lead to, may lead to, can cause, rather than"
    ),
    Cue.DENIES_LIST: (
        "denies, denied any, negative for, none of, no history of, no hx of, no h/o, no sign of, "
        "no evidence of, no mention of, no prior history of, no known history of, does not have, "
        "does not mention"
    ),
    Cue.FAMILY: (
        "family, FHx, FH, mother, father, sister, brother, sibling, parent, son, daughter, aunt, "
        "uncle, grandmother, grandfather, maternal, paternal, wife, husband, mère, père, frère, "
        "soeur, familiaux"
    ),
    Cue.DOUBT: (
        "possible, possibly, suspected, suspicion of, suspicious for, questionable, query, "
        "unconfirmed, rule out, r/o, concern for"
    ),
    Cue.RELABELS: (
        "as, under, considered, equivalent to, a form of, a type of, mapped to, category, proxy "
        "for, akin to, similar to"
    ),
    Cue.RESUMES: (
        "but, however, has, only, just, except, other than, apart from, aside from, besides, as "
        "well as, as evidenced by, documented as, described as, listed as, noted as, sauf"
    ),
    Cue.DENIED: ", ".join(
        f"{verb} {absent}"
        for verb in ("", "is", "was", "has been")
        for absent in _ABSENT.split(", ")
    )
    + ", was excluded",
    Cue.LIST_DENIED: ", ".join(
        f"{verb} {absent}" for verb in ("are", "were", "are all") for absent in _ABSENT.split(", ")
    ),
}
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
    cues: set[Cue] = field(default_factory=set)
    # The denial that is in force at the end of the phrase.
    denial: Cue | None = None
    # The words that are neither denied nor a model's relabelling, and those that no list holds.
    affirmed: list[str] = field(default_factory=list)
    strange: list[str] = field(default_factory=list)

    @property
    def names_something(self) -> bool:
        return bool(self.terms or self.denied or self.strange)

    def deny(self) -> None:
        self.terms, self.denied, self.strange = [], self.denied + self.terms, []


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
        self._phrases = Phrases[Term | Cue](
            [
                *((word, Cue.NEUTRAL) for word in (*_FUNCTION_WORDS.split(), *neutral)),
                *((word, cue) for cue, listed in _CUES.items() for word in listed.split(", ")),
                *((name, Term(name, category)) for name, category in terms),
            ]
        )

    def read(self, text: str, *, denial: Cue | None = None, follows: bool = False) -> Phrase:
        """`denial` runs on from the phrase before. `follows`: a condition was just named."""
        phrase = Phrase(text, denial=denial)
        relabelled, previous = False, None
        for said, meaning in self._meanings(words(text)):
            counts = not (phrase.denial or relabelled)
            match meaning:
                case Cue.RESUMES:
                    phrase.denial, relabelled = None, False
                case Cue.DENIES | Cue.DENIES_LIST:
                    phrase.denial = phrase.denial or meaning
                case Cue.RELABELS:
                    relabelled = follows or phrase.names_something
                # Only straight after a term: "breast cancer with negative nodes" is not denied.
                case Cue.DENIED if counts and isinstance(previous, Term):
                    phrase.denied.append(phrase.terms.pop())
                case Term() if not relabelled:
                    (phrase.terms if counts else phrase.denied).append(meaning)
                    phrase.doubted += [meaning] if Cue.DOUBT in phrase.cues else []
                case None if counts and said[0].isalpha() and len(said[0]) > 1:
                    phrase.strange.append(said[0])
            if isinstance(meaning, Cue):
                phrase.cues.add(meaning)
            if not (phrase.denial or relabelled or said[0] == "non"):
                phrase.affirmed += said
            previous = meaning
        return phrase

    def _meanings(
        self, said: tuple[str, ...]
    ) -> Iterator[tuple[tuple[str, ...], Term | Cue | None]]:
        """Each listed phrase, and each word between them, with what it means."""
        at = 0
        for hit in self._phrases.find(said):
            yield from (((word,), self._by_ending(word)) for word in said[at : hit.start])
            yield said[hit.start : hit.end], hit.meaning
            at = hit.end
        yield from (((word,), self._by_ending(word)) for word in said[at:])

    def _by_ending(self, word: str) -> Term | None:
        return Term(word, None) if word.endswith(self._endings) else None
