"""A list of conditions, or a model's reasoning about one, as entries with their qualifiers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from extraction.parsing.layout import stretches
from extraction.parsing.lists import QUALIFIER
from extraction.rules.charlson.compounds import SEPARATOR
from extraction.rules.charlson.dictionary import Dictionary, Phrase, Term
from extraction.text.context import Context
from extraction.text.rewriting import fold_in_place
from extraction.text.triggers import Modifier
from extraction.text.words import fold

_POINTS = re.compile(
    r"""(?:\+\ ?)?\b(?P<before>\d|no|zero|one|two|three|six)[ -]?(?:points?|pts?)\b
        (?:\ each)?(?:\ (?:is|are|was|were))?(?:\ (?:given|assigned|awarded|added))?
        (?P<leads>\ (?:for|from|due\ to|pour)\b)?
      | (?:[=:+]|\ [-–—]\ |->|→)\ ?\+?(?P<after>\d)(?=\s{0,9}(?:$|[,;+)\]\n]|\.(?!\d)|\(|and\b))
      | (?<![\w.])(?P<bare>\d)\ for\b
      | ^(?P<alone>\d)$""",
    re.VERBOSE | re.IGNORECASE,
)
_ENDS_SENTENCE = (";", "\n", "|", ".", "")
_SETS_OFF = (":", "=", "-", "–", "—", "->", "→", "(")
_QUALIFIES = re.compile(
    rf"{QUALIFIER}|(?:complicated|which|metastas\w+ to|based on|(?:due|secondary) to|count\w+"
    r"|classified|considered|scored|as)\b"
)
_DEEPEST = 3
_LONGEST_REMARK = 3


@dataclass(slots=True)
class Entry:
    """One condition, or a few that run together, with all that is said of it."""

    phrases: list[Phrase] = field(default_factory=list)
    # The model's own points. They never count, but show that it meant to name a condition.
    points: str = ""
    of_family: bool = False

    @property
    def terms(self) -> list[Term]:
        return [term for phrase in self.phrases for term in phrase.terms]

    def doubts(self, term: Term) -> bool:
        """As in "possible COPD", "?COPD" and "COPD (suspected)"."""
        return any(
            term in phrase.doubted or ("?" in phrase.text and term in phrase.terms)
            for phrase in self.phrases
        )

    @property
    def text(self) -> str:
        return ", ".join(phrase.text for phrase in self.phrases)

    @property
    def affirmed(self) -> str:
        return " ".join(word for phrase in self.phrases for word in phrase.affirmed)


class _Reader:
    """Gathers phrases into entries."""

    def __init__(self, dictionary: Dictionary, text: str) -> None:
        self._dictionary, self._text = dictionary, text
        self._context = Context(_without_points(text))
        self.entries = [Entry()]
        self._named = self._has_with = False

    def read(self, start: int, end: int, depth: int = 0) -> None:
        sign = ""
        for stretch in stretches(self._text[start:end]):
            start = self._text.index(stretch.text, start)
            stop = start + len(stretch.text)
            if not stretch.bracketed:
                for sign_before, first, last in _pieces(self._text, start, stop, sign):
                    self._add(first, last, sign_before)
            elif depth < _DEEPEST and _stands_alone(stretch.text, after_name=self._named):
                self.read(start, stop, depth + 1)
            else:
                for _, first, last in _pieces(self._text, start, stop, "("):
                    self._add(first, last, "(")
            sign, start = "(", stop

    def _add(self, start: int, end: int, sign: str) -> None:
        piece = self._text[start:end].strip()
        text = " ".join(_POINTS.sub(" ", piece).split()).strip(" .*-•[](){}")
        points = _points(piece)
        qualifies = sign in _SETS_OFF or bool(_QUALIFIES.match(fold(text)))
        follows = self._named and qualifies
        phrase = self._dictionary.read(text, self._context, start, end, follows=follows)
        if self._starts_entry(phrase, sign, qualifies=qualifies, pointed=bool(points)):
            self.entries.append(Entry())
            self._named = self._has_with = False
        entry = self.entries[-1]
        entry.points = entry.points or points
        if not text:
            return
        # A relative's name, and little else, is a remark on the entry: "diabetes (type 2, mom)".
        is_remark = not phrase.names_something and len(phrase.affirmed) <= _LONGEST_REMARK
        names_relative = bool(self._context.triggers(Modifier.SOMEONE_ELSE, start, end))
        entry.of_family |= (is_remark and names_relative) or (
            phrase.is_of_someone_else and not self._named
        )
        entry.phrases.append(phrase)
        self._named |= phrase.names_something
        self._has_with |= "with" in phrase.affirmed or "avec" in phrase.affirmed

    def _starts_entry(self, phrase: Phrase, sign: str, *, qualifies: bool, pointed: bool) -> bool:
        if sign in _ENDS_SENTENCE:
            return not (qualifies and not phrase.terms and not pointed)
        if pointed and self.entries[-1].points and self._named and (phrase.terms or phrase.strange):
            return True
        if qualifies or not phrase.names_something:
            return False
        # "Diabetes with neuropathy and retinopathy" is one entry.
        scores = any(term.category for term in phrase.terms)
        return scores or not (self._has_with and sign in ("and", "et"))


def read_entries(dictionary: Dictionary, text: str) -> list[Entry]:
    text = dictionary.compounds.joined(text)
    reader = _Reader(dictionary, text)
    reader.read(0, len(text))
    return [entry for entry in reader.entries if entry.phrases]


def _without_points(text: str) -> str:
    """Folded. Points that are given end a sentence, so that no denial runs on through them."""

    def blank(points: re.Match[str]) -> str:
        return (";" if _given(points) != "0" else "").ljust(len(points[0]))

    return fold_in_place(_POINTS.sub(blank, text))


def _pieces(text: str, start: int, end: int, sign: str) -> Iterator[tuple[str, int, int]]:
    """Each phrase's place, and the sign before it, which says how the phrase belongs."""
    stretch = text[start:end]
    # The sign of "COPD = 1" does not part the two.
    masked = _POINTS.sub(lambda found: "_" * len(found[0]) if found["after"] else found[0], stretch)
    done = 0
    for separator in SEPARATOR.finditer(masked):
        yield sign, start + done, start + separator.start()
        sign, done = separator[0].strip(), separator.end()
    yield sign, start + done, end


def _points(text: str) -> str:
    found = _POINTS.search(text.strip())
    return _given(found) if found else ""


def _given(points: re.Match[str]) -> str:
    given = next(filter(None, points.group("before", "after", "bare", "alone")))
    return "0" if given.lower() in ("no", "zero") else given


def _stands_alone(bracketed: str, *, after_name: bool) -> bool:
    """Whether a bracket holds a list of its own, not a remark on what it follows."""
    points = list(_POINTS.finditer(bracketed))
    is_breakdown = len(points) > 1 or any(given["leads"] for given in points)
    return is_breakdown or not (after_name or _POINTS.fullmatch(bracketed.strip()))
