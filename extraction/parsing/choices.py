"""An answer to a choice or multiple-choice field."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache

from extraction.fields import Field
from extraction.parsing.habits import CURRENT, is_habit, state_after_changes
from extraction.parsing.layout import Clause, Parsed, clauses, one_of, remainder
from extraction.parsing.names import is_about_others
from extraction.parsing.quantities import NUMBER, UNITS, in_digits
from extraction.parsing.synonyms import unclear_words
from extraction.text.context import Context, Scope, without
from extraction.text.cues import Hit, Phrases, phrase_list
from extraction.text.forms import box_edits
from extraction.text.rewriting import fold_in_place, rewrite
from extraction.text.triggers import Direction, Modifier, Reach, word_list
from extraction.text.words import fold, spelt_out, words
from extraction.values import LIST_SEPARATOR

_GRADED = re.compile(r"(?<![a-z\d])\d+ ?\+|\+ ?/")
_DOUBTS = (Modifier.UNCERTAIN, Modifier.HYPOTHETICAL)
_RANGE = re.compile(r"\bto\b|\w ?[-–/] ?\w|\bfocal|\bareas?\b|à", re.IGNORECASE)
_RANGE_BREAK = re.compile(r" [-–] |, (?=focal|with)")
_DISTANCE = re.compile(
    r"(?:(?P<under><|less than|under|within)|(?P<over>>=?|more than|greater than|over|at least))?"
    rf" ?(?:(?P<low>{NUMBER}) ?(?:-|to) ?)?(?P<number>{NUMBER})[ -]?"
    r"(?P<unit>[mc]m|(?:milli|centi)met(?:er|re))s?\b"
)
_A_HAIR = Decimal("0.02")


class _Other(Enum):
    ASIDE = auto()
    NAME = auto()


@dataclass(frozen=True, slots=True)
class _Mention:
    option: str
    hint: str = ""
    negated: bool = False
    hedged: bool = False


_Hit = Hit[_Mention | _Other]
_Said = list[tuple[Clause, list[_Mention]]]


def exact_option(field: Field, text: str) -> str | None:
    """The option that the text is, word for word: its value, a synonym or a hint."""
    if text in field.option_values:
        return text
    said = spelt_out(text)
    hit = next(_phrases(field).find(said), None)
    if hit and isinstance(hit.meaning, _Mention) and not hit.meaning.hedged:
        return None if words(f"{said[: hit.start]} {said[hit.end :]}") else hit.meaning.option
    return None


def usual_hints(field: Field) -> list[tuple[str, str]]:
    """Everyday words for the two sides of a flag, each with its option, unless it has hints."""
    if not (field.positive and field.negative) or any(option.hints for option in field.options):
        return []
    # Of a test, "none" may mean that none was done.
    none = ("none",) if field.negative.casefold() == "absent" else ()
    sides = ((field.positive, word_list("yes")), (field.negative, word_list("no") + none))
    return [(hint, option) for option, hints in sides for hint in hints]


def read_choice(field: Field, text: str) -> Parsed | None:
    own = rewrite(text, box_edits(fold_in_place(text)))
    own = without(own, Modifier.SOMEONE_ELSE) if is_habit(field) else own
    parts = clauses(_RANGE_BREAK.sub("-", own) if field.of_range else own)
    if not parts or "?" in text:
        return None
    said = [(part, list(_mentions(field, part.text))) for part in parts]
    if any(_offers_alternatives(*clause) for clause in said if not clause[0].bracketed):
        return None
    option = _state_of_habit(field, own, said) if is_habit(field) else None
    if not (option := option or _option(field, said)):
        return None
    is_plain = exact_option(field, parts[0].text) == option and not said[0][1][0].hint
    return Parsed(option, remainder(text, parts[0].text) if is_plain else text)


def _option(field: Field, said: _Said) -> str | None:
    outside = [(part, mentions) for part, mentions in said if not part.bracketed]
    everywhere = [mention for _, mentions in said for mention in mentions]
    deciding = outside if any(mentions for _, mentions in outside) else said
    if option := _decide(field, deciding, everywhere):
        return option
    # In "ER positive, PR negative", the clause that names the field is the answer.
    about_field = [(part, found) for part, found in outside if found and _names_field(field, part)]
    if about_field and not exact_option(field, said[0][0].text):
        return _decide(field, about_field, everywhere)
    return None


def _state_of_habit(field: Field, text: str, said: _Said) -> str | None:
    current = [
        (part, mention)
        for part, mentions in said
        for mention in mentions
        if mention.option == CURRENT and not (mention.negated or mention.hedged)
    ]
    # "Quit in 2005, but smokes now".
    last_part, last_mentions = said[-1]
    is_current = bool(last_mentions) and all((last_part, m) in current for m in last_mentions)
    if len(said) > 1 and is_current and _holds(last_part.text, "present_time"):
        return CURRENT
    if not any(mentions for _, mentions in said) and _has_aside(field, text):
        return None
    is_called_current = any(not mention.hint for _, mention in current)
    return state_after_changes(spelt_out(text), is_called_current=is_called_current)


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


def _decide(field: Field, said: _Said, everywhere: list[_Mention]) -> str | None:
    mentions = [mention for _, found in said for mention in found]
    affirmed = [mention for mention in mentions if not mention.negated]
    affirmed = [mention for mention in affirmed if not mention.hint] or affirmed
    if not affirmed or any(mention.hedged for mention in affirmed):
        return None
    present = {found.option for found in everywhere if not found.negated and not found.hedged}
    overriding = {
        answer: option.value
        for option in field.options
        if option.value in present
        for answer in option.overrides
    }
    options = {
        overriding.get(found.hint) or overriding.get(found.option, found.option)
        for found in affirmed
    }
    if field.of_range and any(len(found) > 1 and _RANGE.search(part.text) for part, found in said):
        ranked = [value for value in field.option_values if value in options]
        return ranked[-1 if field.of_range == "higher" else 0]
    option = one_of(options)
    contradicted = any(
        found.negated and not found.hint and found.option == option for found in mentions
    )
    return None if contradicted else option


def _offers_alternatives(part: Clause, mentions: list[_Mention]) -> bool:
    options = {mention.option for mention in mentions if not mention.negated}
    return len(options) > 1 and _holds(part.text, "alternative")


def _holds(text: str, list_name: str) -> bool:
    return any(phrase_list(word_list(list_name)).find(fold(text)))


def _names_field(field: Field, part: Clause) -> bool:
    return any(hit.meaning is _Other.NAME for hit in _phrases(field).find(spelt_out(part.text)))


def _has_aside(field: Field, text: str) -> bool:
    return any(hit.meaning is _Other.ASIDE for hit in _phrases(field).find(spelt_out(text)))


def _mentions(field: Field, clause: str) -> Iterator[_Mention]:
    """The options that a clause names, up to the first aside."""
    said = spelt_out(clause)
    hits = list(_phrases(field).find(said))
    aside = next((hit.start for hit in hits if hit.meaning is _Other.ASIDE), len(said))
    context = Context(said)
    is_denial = any(
        scope.trigger.direction is Direction.FORWARD and scope.trigger.reach is not Reach.WORD
        for scope in context.triggers(Modifier.NEGATED, 0, 1)
    ) and not _is_option_itself(hits)
    if is_denial and aside < len(said) and {"or", "and"}.isdisjoint(words(said[:aside])):
        return  # "No alcohol abuse" denies only the abuse.
    graded = {plus.start() + plus[0].index("+") for plus in _GRADED.finditer(said)}
    by_start = {hit.start: hit for hit in hits}
    for hit in hits:
        if hit.start == aside:
            return
        if not isinstance(hit.meaning, _Mention) or _is_of_someone_else(field, context, hit):
            continue
        if hit.meaning.hint == "+" and hit.start in graded:
            continue  # Neither "1+" nor "+/-" is a plus.
        if _is_unit(clause, said, hit):
            continue
        denials = context.covering(Modifier.NEGATED, hit.start, hit.end)
        mention = replace(hit.meaning, negated=any(_denies(s, hit, by_start) for s in denials))
        is_hedged = context.any_applies(_DOUBTS, hit.start, hit.end)
        yield _hedged(field, mention) if is_hedged else mention
    if not is_denial:
        yield from _distances(field, clause)


def _is_unit(clause: str, said: str, hit: _Hit) -> bool:
    """The lone letter of "1.8 m", "99 °F" or "m2" is no option, though that of "52 M" is."""
    letter, before = said[hit.start : hit.end], said[max(0, hit.start - 20) : hit.start]
    if len(letter) > 1 or not letter.isalpha():
        return False
    return bool(
        said[hit.end : hit.end + 1].isdigit()
        or re.search(r"(?:\d\.\d+|°) ?$", before)
        or (re.search(r"\d ?$", before) and letter.upper() not in clause)
    )


def _is_option_itself(hits: list[_Hit]) -> bool:
    """In "negative for carcinoma by 2 mm", the first word is the answer more than a denial."""
    first = hits[0].meaning if hits and hits[0].start == 0 else None
    return isinstance(first, _Mention) and not first.hint


def _denies(scope: Scope, hit: _Hit, by_start: dict[int, _Hit]) -> bool:
    """A trigger may be an answer too. "No" and "negative for" still deny what follows them."""
    if hit.start <= scope.start < hit.end or scope.start <= hit.start < scope.end:
        return False
    answer = by_start.get(scope.start)
    if answer is None or not isinstance(answer.meaning, _Mention):
        return True
    runs_on = bool(answer.meaning.hint) or scope.end > answer.end
    return runs_on and scope.start < hit.start


def _is_of_someone_else(field: Field, context: Context, hit: _Hit) -> bool:
    """Only by a word before it: "yes (his wife)" may well answer a question about the patient."""
    scopes = context.covering(Modifier.SOMEONE_ELSE, hit.start, hit.end)
    return any(scope.end <= hit.start for scope in scopes) and not is_about_others(field)


def _hedged(field: Field, mention: _Mention) -> _Mention:
    if_hedged = {option.value: option.if_hedged for option in field.options}
    if mention.option in if_hedged.values():
        return mention
    if option := if_hedged[mention.option]:
        return replace(mention, option=option)
    return replace(mention, hedged=True)


def _distances(field: Field, clause: str) -> Iterator[_Mention]:
    bands = sorted((band.from_mm, band.value) for band in field.options if band.from_mm is not None)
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
    entries: list[tuple[str, _Mention | _Other]] = [
        *((hint, _Mention(option, hint)) for hint, option in usual_hints(field)),
        *((name, _Other.NAME) for name in field.names),
        *((aside, _Other.ASIDE) for aside in field.asides),
    ]
    for option in field.options:
        entries += [(hint, _Mention(option.value, hint)) for hint in option.hints]
    for option in field.options:
        entries += [(synonym, _Mention(option.value)) for synonym in option.synonyms]
    # A schema may have been published with a word that two options share.
    entries += [
        (word, _Mention(field.options[0].value, hedged=True)) for word in unclear_words(field)
    ]
    entries += [(value, _Mention(value)) for value in field.option_values]
    return Phrases(entries)
