"""An answer to a number field."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from extraction.fields import Field
from extraction.parsing.layout import Clause, Parsed, clauses, remainder
from extraction.parsing.names import takes_whole
from extraction.parsing.quantities import (
    CONCENTRATION,
    NUMBER,
    UNIT,
    UNITS,
    in_digits,
    rival_units,
)
from extraction.text.cues import Phrases, phrase_list
from extraction.text.forms import unit_edits
from extraction.text.rewriting import fold_in_place, rewrite
from extraction.text.triggers import word_regex
from extraction.text.words import fold, words
from extraction.values.quantities import number_text

_Role = Literal["name", "aside", "zero"]

_MEASURE = rf"{NUMBER}(?:[ -]?{UNIT}s?)?"
_QUANTITY = re.compile(
    rf"""(?P<minus>(?<![\w)])-)?(?:
        (?P<count>{NUMBER})(?:\ ?/\ ?|\ (?:[a-z]+\ ){{0,4}}?(?:of|among|sur)\ (?:[a-z]+\ ){{0,3}})
        (?P<total>{NUMBER})
      | (?P<dimensions>{_MEASURE}(?:\ ?(?:x|\*|by)\ ?{_MEASURE}){{1,3}})
      | (?P<range>{_MEASURE}\ ?(?:-|to)\ ?{_MEASURE})
      | {_MEASURE}
    )""",
    re.VERBOSE,
)
_ONE_MEASURE = re.compile(rf"({NUMBER})(?:[ -]?({UNIT}))?")
_LINK = re.compile(r" (?=(?:and|with|within|based on|given) |in an? \d)|=")
_BETWEEN = re.compile(rf"between ({_MEASURE}) and ")
_NAMES_A_THING = re.compile(r"\b(?:levels?|station|zone|stage|type) $|[a-z]$")
_DOUBT = re.compile(rf"{word_regex('alternative')}(?! more)|{word_regex('guess')}|\?")
_DENIED = re.compile(rf"{word_regex('plain_denial')} $")
# From a label to its number: "depth of invasion is 8 mm".
_REST_OF_LABEL = re.compile(r"(?: of [a-z]+)?(?: (?:is|was|of|measures))?[ :]*")
_STRICT_BOUND = re.compile(r"(?:[<>]|\b(?:than|over|under|above|below)) ?$")
_PER_TIME = re.compile(r" ?(?:(?:a |per |/ ?)(?:day|d|week|month|year)|daily|weekly)\b")
_UNIT_APART = re.compile(rf"(?<=\d)(?: ?[(\[]({UNIT}s?)[)\]]|\n(?={UNIT}s?\W*$))", re.IGNORECASE)
# Three digits after this may be the rest of a number, as in "size 1 200".
_THOUSANDS = re.compile(r"(?<![\w./-])[1-9]\d{0,2}[ ']$")
_ADDITION = re.compile(r"(?<![\w.+])(?<!\+ )(\d{1,3}(?: ?\+ ?\d{1,3})+) ?= ?(\d{1,4})(?!\.?\d)")
_BARE_ADDITION = re.compile(r"\d{1,3}(?: ?\+ ?\d{1,3})+")
_CONTEXT = 60


@dataclass(frozen=True, slots=True)
class _Candidate:
    """One quantity of an answer. `number` is None where it cannot be the field's value."""

    number: Decimal | None
    total: Decimal | None
    named: bool
    alone: bool
    aside: bool
    bare: bool


def read_number(field: Field, text: str) -> Parsed | None:
    text = _UNIT_APART.sub(r" \1", rewrite(text, unit_edits(fold_in_place(text), UNIT)))
    parts = clauses(_added_up(text) if field.integer else text)
    outside = [part for part in parts if not part.bracketed]
    if not outside or _DOUBT.search(fold(outside[0].text)):
        return None
    candidates = list(_candidates(field, parts))
    if _leaves_unit_in_doubt(field, text, candidates):
        return None
    if candidates:
        number = _choose(field, candidates)
    else:
        number = Decimal(0) if "zero" in _roles(field, outside[0].text) else None
    if number is None or not _allowed(field, number):
        return None
    plain = re.fullmatch(rf"-?{_MEASURE} ?%?", _plain(field, parts[0].text))
    return Parsed(number_text(number), remainder(text, parts[0].text) if plain else text)


def _added_up(text: str) -> str:
    """Both "3 + 4" and "3 + 4 = 7" become "7 (3 + 4)". A sum that is wrong stays, to be refused."""

    def total(addends: str) -> int:
        return sum(map(int, addends.split("+")))

    if _BARE_ADDITION.fullmatch(text):
        return f"{total(text)} ({text})"
    return _ADDITION.sub(
        lambda said: f"{said[2]} ({said[1]})" if total(said[1]) == int(said[2]) else said[0], text
    )


def _plain(field: Field, clause: str) -> str:
    """In digits, and without a unit that needs no converting but would pass for another."""
    text, unit = in_digits(clause), fold(field.unit)
    if not unit:
        return re.sub(rf"(?<=\d) ?{CONCENTRATION}\b", "", text)
    if re.match(UNIT, unit) and not _unit(field)[0]:  # "kg/m2" is no mass
        return re.sub(rf"(?<=\d) ?{re.escape(unit)}(?!\w)", "", text)
    return text


def _leaves_unit_in_doubt(field: Field, text: str, candidates: list[_Candidate]) -> bool:
    """Neither "size in cm: 3.5" nor "3.5 and 2 cm" is 3.5 mm, but "35 (3.5 cm)" is 35."""
    bare = [candidate for candidate in candidates if candidate.bare and not candidate.aside]
    # For each such unit, the digit before it, or nothing if it stands by itself.
    rivals = re.findall(rf"(\d[ -]?)?{rival_units(field.unit)}", in_digits(text))
    return bool(bare and rivals) and not (all(rivals) and all(number.alone for number in bare))


def _allowed(field: Field, number: Decimal) -> bool:
    return (
        abs(number) < 10**9
        and (not field.integer or number == int(number))
        and (field.minimum is None or float(number) >= field.minimum)
        and (field.maximum is None or float(number) <= field.maximum)
    )


def _choose(field: Field, candidates: list[_Candidate]) -> Decimal | None:
    kept = [candidate for candidate in candidates if not candidate.aside] or candidates
    if kept[0].alone and not any(candidate.alone or candidate.total for candidate in kept[1:]):
        kept = kept[:1]
    elif not field.of_several:
        kept = [candidate for candidate in kept if candidate.named] or kept
    numbers = [candidate.number for candidate in kept if candidate.number is not None]
    if len(numbers) < len(kept):
        return None
    if field.of_several == "sum" and len(kept) > 1:
        return _sum(kept, numbers)
    if field.of_several == "greatest" and not all(candidate.alone for candidate in kept):
        return max(numbers)
    return numbers[0] if len(set(numbers)) == 1 else None


def _sum(counts: list[_Candidate], numbers: list[Decimal]) -> Decimal | None:
    """Add up "2/15 left, 1/20 right", unless one count is already the total of the others."""
    whole = sum(numbers, Decimal(0))
    examined = sum(candidate.total or 0 for candidate in counts)
    for candidate in (counts[0], counts[-1]):
        is_total = candidate.alone or candidate.named or candidate.total == Decimal(examined) / 2
        if is_total and candidate.number == whole / 2 and (len(counts) > 2 or not candidate.total):
            return candidate.number
    return whole if all(candidate.total for candidate in counts) else None


def _candidates(field: Field, parts: list[Clause]) -> Iterator[_Candidate]:
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        if part.bracketed:
            continue
        # In "8.1 (node)" the remark says whose number it is; in "25 (node 8)" it does not.
        label = following.text if following and following.bracketed else ""
        labels = set() if re.search(r"\d", label) else _roles(field, label)
        clause = _BETWEEN.sub(r"\1 to ", _plain(field, part.text)).replace("none of ", "0 of ")
        for piece in _LINK.split(clause):
            roles = _roles(field, piece)
            for match in _quantities(field, piece):
                if "zero" in roles and not match["total"]:
                    break
                alone = not label and match[0] == clause.rstrip(" %")
                alone = alone or (part is parts[0] and match[0] == clause and not labels)
                aside = "aside" in roles | labels
                if candidate := _candidate(field, match, alone=alone, aside=aside):
                    yield candidate


def _quantities(field: Field, text: str) -> Iterator[re.Match[str]]:
    """Not the digits of the field's own name: "CA 125 raised" gives no number."""
    names = tuple(name for name in (*field.names, *field.cues) if re.search(r"\d", name))
    start = 0
    for name in phrase_list(names).find(text):
        yield from _QUANTITY.finditer(text, start, name.start)
        start = name.end
    yield from _QUANTITY.finditer(text, start)


def _candidate(
    field: Field, match: re.Match[str], *, alone: bool, aside: bool
) -> _Candidate | None:
    before = match.string[max(0, match.start() - _CONTEXT) : match.start()]
    after = match.string[match.end() : match.end() + _CONTEXT]
    touching = _touching(field, before, after)
    named = "name" in touching
    if not named and _NAMES_A_THING.search(before):
        return None
    units = {UNITS[unit][0] for _, unit in _ONE_MEASURE.findall(match[0]) if unit}
    is_rate = _PER_TIME.match(after) and not re.search(r"/|\b(?:a|per) ", field.unit + field.label)
    # Neither "20%" nor "75 mg/m2" is in mg.
    is_share = _unit(field)[0] and re.match(r" ?%|/[a-z]", after)
    foreign = bool(is_rate or is_share or units - {_unit(field)[0]})
    refused = (
        foreign
        or ("aside" in touching and not named and not match["total"])
        or _DENIED.search(before)
        or (re.match(r"\d{3}(?!\d)", match[0]) and not named and _THOUSANDS.search(before))
        or (field.integer and _STRICT_BOUND.search(before))
        or re.match(r"[/:,^]\d|e[-+]?\d|-\d| (?:hundred|thousand)", after)
    )
    return _Candidate(
        number=None if refused else _number(field, match),
        total=Decimal(match["total"]) if match["total"] else None,
        named=named,
        alone=alone,
        aside=foreign or (aside and not (named and not field.of_several)),
        bare=not units,
    )


def _touching(field: Field, before: str, after: str) -> set[_Role]:
    """The roles of the phrases that stand next to a number, or are its label."""
    phrases, before = _phrases(field), fold(before) + " "
    touching = {hit.meaning for hit in phrases.find(after) if not words(after[: hit.start])}
    for role, _, end in phrases.find(before):
        is_label = role == "aside" and _REST_OF_LABEL.fullmatch(before, end)
        if is_label or words(before[end:]) in ((), ("of",)):
            touching.add(role)
    return touching


def _number(field: Field, match: re.Match[str]) -> Decimal | None:
    if match["total"]:
        count, total = Decimal(match["count"]), Decimal(match["total"])
        if field.of_range == "higher" and field.integer and total == count + 1 != field.maximum:
            return total  # "0/1" is two neighbouring grades, not a share.
        if not field.integer or count > total or match["minus"]:
            return None
        return total if takes_whole(field) else count
    numbers = _in_field_unit(field, match[0])
    if match["minus"]:
        numbers[0] = -numbers[0]
    if match["dimensions"]:
        return max(numbers) if field.of_several == "greatest" else None
    if match["range"]:
        low, high = sorted(numbers)
        ends = {"lower": low, "middle": (low + high) / 2, "higher": high}
        return ends[field.of_range] if field.of_range else None
    return numbers[0]


def _in_field_unit(field: Field, measures: str) -> list[Decimal]:
    """A number without a unit takes the next one written, as in "1.7 x 2.2 cm"."""
    size = wanted = _unit(field)[1]
    numbers = []
    for digits, unit in reversed(_ONE_MEASURE.findall(measures)):
        size = UNITS[unit][1] if unit else size
        number = Decimal(digits)
        numbers.append(number if size == wanted else round(number * size / wanted, 6))
    return numbers[::-1]


def _unit(field: Field) -> tuple[str, Decimal]:
    return UNITS.get(fold(field.unit).removesuffix("s"), ("", Decimal(1)))


def _roles(field: Field, text: str) -> set[_Role]:
    return {hit.meaning for hit in _phrases(field).find(fold(text))}


@lru_cache(maxsize=256)
def _phrases(field: Field) -> Phrases[_Role]:
    lists: dict[_Role, tuple[str, ...]] = {
        "name": field.names,
        "aside": field.asides,
        "zero": field.zero_words,
    }
    return Phrases((phrase, role) for role, phrases in lists.items() for phrase in phrases)
