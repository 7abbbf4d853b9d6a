"""A list of conditions, or a model's reasoning about one, as entries with their qualifiers."""

import re
from dataclasses import dataclass, field

from extraction.parsing.layout import stretches
from extraction.parsing.lists import QUALIFIER
from extraction.rules.compounds import SEPARATOR
from extraction.rules.dictionary import Cue, Dictionary, Phrase, Term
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
    rf"{QUALIFIER}|(?:complicated|which|metastas\w+ to|based on|due to|count\w+|classified"
    r"|considered|scored|as)\b"
)
_DEEPEST = 3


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
            term in phrase.doubted
            or ("?" in phrase.text and term in phrase.terms)
            or (Cue.DOUBT in phrase.cues and len(phrase.affirmed) == 1)
            for phrase in self.phrases
        )

    @property
    def text(self) -> str:
        return ", ".join(phrase.text for phrase in self.phrases)

    @property
    def affirmed(self) -> str:
        return " ".join(word for phrase in self.phrases for word in phrase.affirmed)


@dataclass(slots=True)
class _Sentence:
    """What runs on from phrase to phrase until a full stop or a semicolon."""

    phrases: list[Phrase] = field(default_factory=list)
    denial: Cue | None = None
    of_family: bool = False

    def denies(self, *, or_follows: bool, and_follows: bool) -> Cue | None:
        """A plain "no" covers only a list that ends in "or", or in "and" if it opens the list."""
        opens = bool(self.phrases and self.phrases[0].denial)
        runs_on = self.denial is Cue.DENIES_LIST or or_follows or (and_follows and opens)
        return self.denial if runs_on else None

    def add(self, phrase: Phrase) -> None:
        self.of_family |= Cue.FAMILY in phrase.cues and not self.phrases
        self.of_family &= Cue.RESUMES not in phrase.cues
        heads_list = phrase.denial is Cue.DENIES_LIST or (phrase.denied and not phrase.terms)
        self.denial = phrase.denial if heads_list or self.denial else None
        self.phrases.append(phrase)
        if Cue.LIST_DENIED in phrase.cues:
            while self.phrases:
                (last := self.phrases.pop()).deny()
                if Cue.RESUMES in last.cues:
                    break


class _Reader:
    """Gathers phrases into entries."""

    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self.entries = [Entry()]
        self._sentence = _Sentence()
        self._named = self._has_with = False

    def read(self, text: str, depth: int = 0) -> None:
        sign = ""
        for stretch in stretches(text):
            if not stretch.bracketed:
                self._read_list(stretch.text, sign, remark=False)
            elif depth < _DEEPEST and _stands_alone(stretch.text, after_name=self._named):
                sentence = self._sentence
                self.read(stretch.text, depth + 1)
                self._sentence = sentence
            else:
                sentence, self._sentence = self._sentence, _Sentence()
                self._read_list(stretch.text, "(", remark=True)
                # "Diabetes (1 point), stroke and gout are not mentioned" keeps its diabetes.
                self._sentence = _Sentence() if _gives_points(stretch.text) else sentence
            sign = "("

    def _read_list(self, text: str, sign: str, *, remark: bool) -> None:
        # "COPD = 1" becomes "COPD 1 point", so that its sign does not part the two.
        text = _POINTS.sub(lambda m: f" {m['after']} point" if m["after"] else m[0], text)
        # The sign that stood before a phrase is kept, since it says how the phrase belongs.
        pieces = [piece.strip() for piece in (sign, *SEPARATOR.split(text))]
        pairs = list(zip(pieces[::2], pieces[1::2], strict=True))
        for (sign, piece), (has_or, has_and) in zip(pairs, _list_endings(pairs), strict=True):
            if sign in _ENDS_SENTENCE or _gives_points(piece):
                self._sentence = _Sentence()
            denial = self._sentence.denies(or_follows=has_or, and_follows=has_and)
            self._add(piece, "(" if remark else sign, denial)

    def _add(self, piece: str, sign: str, denial: Cue | None) -> None:
        text = " ".join(_POINTS.sub(" ", piece).split()).strip(" .*-•[](){}")
        points = _points(piece)
        qualifies = sign in _SETS_OFF or bool(_QUALIFIES.match(fold(text)))
        phrase = self._dictionary.read(text, denial=denial, follows=self._named and qualifies)
        if self._starts_entry(phrase, sign, qualifies=qualifies, pointed=bool(points)):
            self.entries.append(Entry(of_family=self._sentence.of_family))
            self._named = self._has_with = False
        entry = self.entries[-1]
        entry.points = entry.points or points
        if not text:
            return
        if sign in _SETS_OFF and len(entry.phrases) == 1 and _answers_no(phrase):
            entry.phrases[0].deny()
        if not _gives_points(piece):
            self._sentence.add(phrase)
        # "Diabetes (so has his mother)" is still the patient's own.
        entry.of_family |= Cue.FAMILY in phrase.cues and (
            not self._named or len(phrase.affirmed) <= 3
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
    reader = _Reader(dictionary)
    reader.read(dictionary.compounds.joined(text))
    return [entry for entry in reader.entries if entry.phrases]


def _list_endings(pairs: list[tuple[str, str]]) -> list[tuple[bool, bool]]:
    """For each piece, whether "or" and whether "and" comes in the rest of its sentence."""
    endings = []
    has_or = has_and = False
    for sign, piece in reversed(pairs):
        has_or, has_and = has_or or bool(re.search(r"\bn?or\b", piece)), has_and or sign == "and"
        endings.append((has_or, has_and))
        if sign in _ENDS_SENTENCE:
            has_or = has_and = False
    return endings[::-1]


def _answers_no(phrase: Phrase) -> bool:
    """As in "Diabetes: no" and "stroke (ruled out)"."""
    is_short = Cue.DENIED in phrase.cues and len(phrase.affirmed) <= 2
    return not phrase.names_something and (is_short or fold(phrase.text) in ("no", "non"))


def _points(text: str) -> str:
    found = _POINTS.search(text.strip())
    given = next(filter(None, found.group("before", "after", "bare", "alone"))) if found else ""
    return "0" if given.lower() in ("no", "zero") else given


def _gives_points(text: str) -> bool:
    return _points(text) not in ("", "0")


def _stands_alone(bracketed: str, *, after_name: bool) -> bool:
    """Whether a bracket holds a list of its own, not a remark on what it follows."""
    points = list(_POINTS.finditer(bracketed))
    is_breakdown = len(points) > 1 or any(each["leads"] for each in points)
    return is_breakdown or not (after_name or _POINTS.fullmatch(bracketed.strip()))
