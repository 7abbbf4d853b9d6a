"""An answer to a choice or multiple-choice field."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache

from extraction.fields import Field
from extraction.parsing.layout import Clause, Parsed, clauses, one_of, remainder
from extraction.parsing.quantities import NUMBER, UNITS, in_digits
from extraction.parsing.synonyms import unclear_words
from extraction.parsing.words import Phrases
from extraction.text.words import words
from extraction.values import LIST_SEPARATOR

_NEGATIONS = frozenset(
    words("no not never without neither nor none denies denied cannot negative free 0 zero pas")
)
_HEDGES = frozenset(
    words(
        "possible possibly probable probably likely unlikely maybe perhaps questionable suspicious "
        "suspected suspicion suggestive concerning presumed if whether pending"
    )
)
_ALTERNATIVES = frozenset(words("or vs versus"))
_RANGE = re.compile(r"\bto\b|\w ?[-–/] ?\w|\bfocal|\bareas?\b|à", re.IGNORECASE)
_RANGE_BREAK = re.compile(r" [-–] |, (?=focal|with)")
_DISTANCE = re.compile(
    r"(?:(?P<under><|less than|under|within)|(?P<over>>=?|more than|greater than|over|at least))?"
    rf" ?(?:(?P<low>{NUMBER}) ?(?:-|to) ?)?(?P<number>{NUMBER})[ -]?"
    r"(?P<unit>[mc]m|(?:milli|centi)met(?:er|re))s?\b"
)
_A_HAIR = Decimal("0.02")
_AFFIRMING = ("yes", "present", "positive", "pos", "identified", "seen", "detected", "+", "+ve")
_DENYING = (
    *("no", "absent", "negative", "neg", "-ve"),
    *("not present", "not identified", "not seen", "not detected"),
)


class _Other(Enum):
    ASIDE = auto()
    NAME = auto()


@dataclass(frozen=True, slots=True)
class _Mention:
    option: str
    hint: str = ""
    negated: bool = False
    hedged: bool = False


def exact_option(field: Field, text: str) -> str | None:
    """The option that the text is, word for word: its value, a synonym or a hint."""
    if text in field.option_values:
        return text
    said = words(text)
    hit = next(_phrases(field).find(said), None)
    if hit and hit.end - hit.start == len(said) and isinstance(hit.meaning, _Mention):
        return None if hit.meaning.hedged else hit.meaning.option
    return None


def usual_hints(field: Field) -> list[tuple[str, str]]:
    """Everyday words for the two sides of a flag, each with its option, unless it has hints."""
    if not (field.positive and field.negative) or any(each.hints for each in field.options):
        return []
    # Of a test, "none" may mean that none was done.
    none = ("none",) if field.negative.casefold() == "absent" else ()
    sides = ((field.positive, _AFFIRMING), (field.negative, _DENYING + none))
    return [(hint, option) for option, hints in sides for hint in hints]


def read_choice(field: Field, text: str) -> Parsed | None:
    parts = clauses(_RANGE_BREAK.sub("-", text) if field.of_range else text)
    if not parts or "?" in text:
        return None
    said = [(part, list(_mentions(field, part.text))) for part in parts]
    outside = [(part, mentions) for part, mentions in said if not part.bracketed]
    if any(_offers_alternatives(part, mentions) for part, mentions in outside):
        return None
    everywhere = [mention for _, mentions in said for mention in mentions]
    # In "ER positive, PR negative", the clause that names the field is the answer.
    about_field = [each for each in outside if each[1] and _names_field(field, each[0])]
    deciding = outside if any(mentions for _, mentions in outside) else said
    option = _decide(field, deciding, everywhere)
    if not option and about_field and not exact_option(field, parts[0].text):
        option = _decide(field, about_field, everywhere)
    if not option:
        return None
    is_plain = exact_option(field, parts[0].text) == option and not said[0][1][0].hint
    return Parsed(option, remainder(text, parts[0].text) if is_plain else text)


def read_choices(field: Field, text: str) -> Parsed | None:
    """Options in the schema's order. One item that is no option makes the answer unreadable."""
    chosen, denied = set(), set()
    parts = clauses(text)
    for part in parts:
        if part.bracketed:
            continue
        mentions = list(_mentions(field, part.text))
        items = [part.text] if exact_option(field, part.text) else part.text.split(" and ")
        if (
            not all(any(_mentions(field, item)) for item in items)
            or any(mention.hedged for mention in mentions)
            or _offers_alternatives(part, mentions)
        ):
            return None
        chosen |= {mention.option for mention in mentions if not mention.negated}
        denied |= {mention.option for mention in mentions if mention.negated}
    if not chosen or chosen & denied:
        return None
    canonical = LIST_SEPARATOR.join(value for value in field.option_values if value in chosen)
    is_plain = all(exact_option(field, part.text) for part in parts)
    return Parsed(canonical, "" if is_plain else text)


def _decide(
    field: Field, said: list[tuple[Clause, list[_Mention]]], everywhere: list[_Mention]
) -> str | None:
    mentions = [mention for _, each in said for mention in each]
    affirmed = [mention for mention in mentions if not mention.negated]
    affirmed = [mention for mention in affirmed if not mention.hint] or affirmed
    if not affirmed or any(mention.hedged for mention in affirmed):
        return None
    present = {each.option for each in everywhere if not each.negated and not each.hedged}
    overriding = {
        answer: option.value
        for option in field.options
        if option.value in present
        for answer in option.overrides
    }
    options = {
        overriding.get(each.hint) or overriding.get(each.option, each.option) for each in affirmed
    }
    if field.of_range and any(len(each) > 1 and _RANGE.search(part.text) for part, each in said):
        ranked = [value for value in field.option_values if value in options]
        return ranked[-1 if field.of_range == "higher" else 0]
    option = one_of(options)
    contradicted = any(
        each.negated and not each.hint and each.option == option for each in mentions
    )
    return None if contradicted else option


def _offers_alternatives(part: Clause, mentions: list[_Mention]) -> bool:
    options = {mention.option for mention in mentions if not mention.negated}
    return len(options) > 1 and not _ALTERNATIVES.isdisjoint(words(part.text))


def _names_field(field: Field, part: Clause) -> bool:
    return any(hit.meaning is _Other.NAME for hit in _phrases(field).find(words(part.text)))


def _mentions(field: Field, clause: str) -> Iterator[_Mention]:
    """The options that a clause names, up to the first aside."""
    said = words(clause)
    hits = list(_phrases(field).find(said))
    aside = next((hit.start for hit in hits if hit.meaning is _Other.ASIDE), len(said))
    denial = bool(said) and said[0] in ("no", "not", "denie")
    if denial and aside < len(said) and {"or", "and"}.isdisjoint(said[:aside]):
        return  # "No alcohol abuse" denies only the abuse.
    hedge = next((at for at, word in enumerate(said) if word in _HEDGES), len(said))
    negated, read_to = False, 0
    for hit in hits:
        if hit.start == aside:
            return
        skipped = said[read_to : hit.start]
        negated = negated or not _NEGATIONS.isdisjoint(skipped)
        read_to = hit.end
        if isinstance(hit.meaning, _Mention):
            is_graded = "".join(skipped[-1:]).isdigit() or said[hit.end :] == ("/",)
            if hit.meaning.hint == "+" and is_graded:
                continue  # Neither "1+" nor "+/-" is a plus.
            mention = replace(hit.meaning, negated=negated or skipped[-1:] == ("non",))
            yield _hedged(field, mention) if hedge < hit.start else mention
            # "No" and "negative for" are answers that also deny what follows them.
            runs_on = bool(mention.hint) or said[hit.end : hit.end + 1] in (("for",), ("of",))
            negated = negated or (runs_on and said[hit.start] in _NEGATIONS)
    if not denial:
        yield from _distances(field, clause)


def _hedged(field: Field, mention: _Mention) -> _Mention:
    if_hedged = {option.value: option.if_hedged for option in field.options}
    if mention.option in if_hedged.values():
        return mention
    if option := if_hedged[mention.option]:
        return replace(mention, option=option)
    return replace(mention, hedged=True)


def _distances(field: Field, clause: str) -> Iterator[_Mention]:
    bands = sorted((each.from_mm, each.value) for each in field.options if each.from_mm is not None)
    for match in _DISTANCE.finditer(in_digits(clause)) if bands else ():
        size = UNITS[match["unit"]][1]
        low, high = Decimal(match["low"] or match["number"]) * size, Decimal(match["number"]) * size
        if match["under"]:
            low, high = _A_HAIR, high - _A_HAIR
        elif match["over"]:
            high = Decimal("Infinity")
        ends = [[value for start, value in bands if start <= float(end)] for end in (low, high)]
        if ends[0] and ends[0] == ends[1]:
            yield _Mention(ends[0][-1], hint=match[0])


@lru_cache(maxsize=256)
def _phrases(field: Field) -> Phrases[_Mention | _Other]:
    options = field.options
    return Phrases(
        [
            *((hint, _Mention(option, hint)) for hint, option in usual_hints(field)),
            *((name, _Other.NAME) for name in field.names),
            *((aside, _Other.ASIDE) for aside in field.asides),
            *((hint, _Mention(each.value, hint)) for each in options for hint in each.hints),
            *((word, _Mention(each.value)) for each in options for word in each.synonyms),
            # A schema may have been published with a word that two options share.
            *((word, _Mention(options[0].value, hedged=True)) for word in unclear_words(field)),
            *((each.value, _Mention(each.value)) for each in options),
        ]
    )
