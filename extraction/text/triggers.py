"""The trigger words of triggers.toml, made ready for matching."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from importlib import resources

from extraction.text.cues import EDGE, Phrases, cue_regex

_DATA = tomllib.loads(resources.files(__package__).joinpath("triggers.toml").read_text("utf-8"))
_LIST_NAME = re.compile(r"\{(\w+)\}")
_TEXT_END = r"|\Z"
_SIGNS = {
    "<comma>": ",",
    "<year>": r"(?:19|20)\d\d",
    "<number>": r"\d++",
    "<end>": rf"(?:[.;!\n\]]|\A{_TEXT_END})",
    "<duration>": r"(?:(?:the )?(?:past|last) |over |about |nearly |more than )?"
    r"(?:(?!the |past |last )[\w+-]+ )?(?:years|yrs|months|decades|a year|a decade)",
}


class Modifier(StrEnum):
    """What the surrounding words can do to a mention."""

    NEGATED = "negated"
    UNCERTAIN = "uncertain"
    # A condition, a thing that is only looked for, or general advice.
    HYPOTHETICAL = "hypothetical"
    SOMEONE_ELSE = "someone_else"
    PAST = "past"
    STOPPED = "stopped"
    RESUMED = "resumed"
    # Said in an amendment, and replaced by one.
    AMENDED = "amended"
    SUPERSEDED = "superseded"


class Direction(StrEnum):
    FORWARD = "forward"
    BACKWARD = "backward"
    BOTH = "both"


class Reach(StrEnum):
    """How far a trigger's scope runs, unless a word of `ends` comes first."""

    WORD = "word"
    # To a comma or "and".
    PHRASE = "phrase"
    # A phrase, or several where they make one list: "no pain, fever or cough".
    LIST = "list"
    SENTENCE = "sentence"
    # Its sentence; and the one before, if the trigger opens its own.
    PASSAGE = "passage"
    # Whatever was last said to have stopped.
    ANTECEDENT = "antecedent"
    REST = "rest"


@dataclass(frozen=True, slots=True, eq=False)
class Trigger:
    modifiers: tuple[Modifier, ...]
    direction: Direction
    reach: Reach
    # What must or must not stand just before the trigger, and just after it.
    only_after: re.Pattern[str] | None
    unless_after: re.Pattern[str] | None
    only_before: re.Pattern[str] | None
    unless_before: re.Pattern[str] | None
    # What must not stand anywhere earlier in its sentence.
    unless_said: re.Pattern[str] | None
    # What must not stand in the sentence before.
    unless_told: re.Pattern[str] | None
    # What must or must not stand anywhere later in its sentence.
    only_later: re.Pattern[str] | None
    unless_later: re.Pattern[str] | None
    # What must stand earlier in its phrase.
    only_said: re.Pattern[str] | None
    # What must stand somewhere in the few lines after it.
    only_with: re.Pattern[str] | None
    ends: re.Pattern[str]
    # First words of the next sentence that carry the scope on into it.
    goes_on_with: re.Pattern[str] | None


@cache
def word_list(name: str) -> tuple[str, ...]:
    """One of the lists under [words]."""
    return tuple(_listed(_DATA["words"][name]))


def word_regex(name: str) -> str:
    """A regex for any phrase of one of those lists, as whole words."""
    return EDGE + cue_regex(word_list(name))


def exact_regex(name: str) -> str:
    """The same without plurals or other spellings, and fit for a verbose regex."""
    return f"(?:{'|'.join(map(re.escape, word_list(name)))})"


def _listed(source: str) -> Iterator[str]:
    for entry in filter(None, (" ".join(entry.split()) for entry in source.split(","))):
        if named := _LIST_NAME.search(entry):
            yield from (entry.replace(named[0], phrase) for phrase in word_list(named[1]))
        else:
            yield entry


def grammar_words() -> set[str]:
    """Every word of a trigger, or of what ends a scope, that names no condition."""
    sources = [*(table["phrases"] for table in _DATA["triggers"]), *_DATA["ends"].values()]
    phrases = " ".join(phrase for source in sources for phrase in _listed(source))
    found = set(re.findall(r"[a-z]+", re.sub(r"<\w+>", "", phrases)))
    return found.difference(word_list("class_of_cases"))


@cache
def trigger_phrases() -> Phrases[tuple[int, ...]]:
    """Each phrase, with the numbers of the triggers that list it, in the order of the file."""
    triggers = defaultdict(list)
    for number, table in enumerate(_DATA["triggers"]):
        for phrase in _listed(table["phrases"]):
            triggers[phrase].append(number)
    return Phrases(
        ((phrase, tuple(listed)) for phrase, listed in triggers.items()), keep_plurals=True
    )


@cache
def numbered_trigger(number: int) -> Trigger:
    table = _DATA["triggers"][number]

    def pattern(key: str, frame: str) -> re.Pattern[str] | None:
        if key not in table:
            return None
        regex = _any_of(set(_listed(table[key])))
        # A search that looks back stops at the trigger, which is not the end of the text.
        return re.compile(frame % (regex.replace(_TEXT_END, "") if EDGE in frame else regex))

    modifiers = tuple(map(Modifier, table.get("modifiers", ())))
    reach = Reach(table.get("scope", Reach.WORD))
    own_ends = _DATA["ends"].get(modifiers[0], "") if modifiers else ""
    common_ends = "" if reach is Reach.REST else _DATA["ends"]["all"]
    ends = set(_listed(f"{common_ends}, {own_ends}, {table.get('ends', '')}"))
    # "With his wife and son": the son is company too.
    between = rf"{_any_of(set(word_list('between')))}[\s-]?|[a-z]+ and (?=\Z|h)"
    just_before = rf"{EDGE}%s\s?(?:{between}){{0,4}}\Z"
    return Trigger(
        modifiers,
        Direction(table.get("direction", Direction.FORWARD)),
        reach,
        only_after=pattern("only_after", just_before),
        unless_after=pattern("unless_after", just_before),
        only_before=pattern("only_before", " ?%s"),
        unless_before=pattern("unless_before", " ?%s"),
        unless_said=pattern("unless_said", f"{EDGE}%s"),
        unless_told=pattern("unless_told", f"{EDGE}%s"),
        only_later=pattern("only_later", f"{EDGE}%s"),
        unless_later=pattern("unless_later", f"{EDGE}%s"),
        only_said=pattern("only_said", rf"{EDGE}%s(?:(?!\band\b|\bbut\b)[^,;.\n])*\Z"),
        only_with=pattern("only_with", f"{EDGE}%s"),
        ends=re.compile(_at_edge(ends - set(_listed(table.get("goes_on_with", ""))))),
        goes_on_with=pattern("goes_on_with", r"\.\s%s"),
    )


def _at_edge(phrases: set[str]) -> str:
    """Most places are ruled out by their first character, which is quicker to test."""
    firsts = {"," if phrase.startswith("<comma>") else phrase[0] for phrase in phrases}
    if not firsts or "<" in firsts:
        return EDGE + _any_of(phrases)
    return f"(?=[{re.escape(''.join(sorted(firsts)))}]){EDGE}{_any_of(phrases)}"


def _any_of(phrases: set[str]) -> str:
    regex = cue_regex(phrases)
    for name, sign in _SIGNS.items():
        regex = regex.replace(name, sign)
    return regex
