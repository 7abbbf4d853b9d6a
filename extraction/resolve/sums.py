"""A number that adds up over specimens, such as positive nodes. The engine lists, code adds.

A total that a report states stands for all its specimens, so it is never added to them.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from extraction.fields import Field
from extraction.parsing import parse_value
from extraction.resolve.pooling import doubted, pooled
from extraction.values import LIST_SEPARATOR, Basis, Bound, Candidate, Quantity, Value
from extraction.values.quantities import number_text

Specimen = tuple[str, Decimal]


def add_up(field: Field, candidates: Sequence[Candidate]) -> Value:
    """`candidates` are found values, of which there is at least one."""
    specimens, restated = _distinct_specimens(field, candidates)
    added = sum((count for _, count in specimens), Decimal(0))
    values = [candidate.value for candidate in candidates]
    totals = [candidate.value for candidate in candidates if candidate.is_total]
    highest = max(totals, key=_number, default=None)

    # A total of 0 beside positive specimens was the total of some other specimen.
    if highest and (_number(highest) or not added):
        value = pooled(highest, [total for total in totals if total.content == highest.content])
        agrees = added in (0, _number(value))
        sum_text = number_text(added)
        doubt = "" if agrees else f"The specimens add up to {sum_text}; the stated total was kept."
    else:
        value, doubt = _sum(field, added, values)
        if restated:
            doubt = "A specimen that is named in two parts of the case was counted once."
    if others := dict.fromkeys(total.text for total in totals if total.text != value.text):
        doubt = f"A total of {' and of '.join(others)} is also stated."
    if named := [f"{name}: {number_text(count)}" for name, count in specimens if name]:
        value = replace(value, detail=LIST_SEPARATOR.join(named))
    return doubted(value, doubt) if doubt else value


def _sum(field: Field, added: Decimal, values: Sequence[Value]) -> tuple[Value, str]:
    """With what makes it doubtful, if anything does."""
    addends = [value for value in values if _number(value)] or values[:1]
    if len(addends) == 1 and _number(addends[0]) == added and addends[0].basis is Basis.STATED:
        return addends[0], ""
    is_open = any(addend.content_as(Quantity).bound.is_lower for addend in addends)
    value = parse_value(field, f"{Bound.AT_LEAST if is_open else ''}{number_text(added)}")
    value = replace(pooled(value, addends), basis=Basis.COMPUTED if value.found else None)
    if len(addends) > 1:
        return value, "Added over parts of the case: check that no specimen counts twice."
    if addends[0].text != value.text:
        return value, f"The model gave {addends[0].text}, which is not the sum of its specimens."
    return value, ""


def _distinct_specimens(
    field: Field, candidates: Sequence[Candidate]
) -> tuple[list[Specimen], bool]:
    """Each specimen once, and whether any was in more than one candidate."""
    named: dict[tuple[frozenset[str], int], Specimen] = {}
    unnamed, restated = [], False
    for candidate in candidates:
        # One reply may give two specimens the same name, so a key has the occurrence too.
        seen: Counter[frozenset[str]] = Counter()
        for name, count in _counts(field, candidate):
            words = frozenset(re.findall(r"\w+", name.casefold()))
            seen[words] += 1
            key = (words, seen[words])
            restated |= key in named
            if key not in named or count > named[key][1]:
                named[key] = (name, count)
        if not seen and not candidate.is_total:
            unnamed.append(("", _number(candidate.value)))
    return [*named.values(), *unnamed], restated


def _counts(field: Field, candidate: Candidate) -> Iterator[Specimen]:
    for name, written in candidate.specimens:
        value = parse_value(field, written)
        if value.found and _number(value):
            yield name, _number(value)


def _number(value: Value) -> Decimal:
    return value.content_as(Quantity).number
