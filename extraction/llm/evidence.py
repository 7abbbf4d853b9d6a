"""A model's answer as a value: parsed, and with the sentences that it cites checked by code."""

import re
from dataclasses import replace
from decimal import Decimal

from extraction.fields import Field, FieldType
from extraction.llm.passages import Passage
from extraction.llm.replies import Answer
from extraction.parsing import parse_value
from extraction.parsing.bounds import with_bound
from extraction.parsing.lists import NONE
from extraction.parsing.quantities import in_digits
from extraction.resolve.pooling import joined
from extraction.text.cues import mentions
from extraction.values import LIST_SEPARATOR, Basis, Flag, State, Value

NO_EVIDENCE = Flag("evidence", "No evidence: the model cited no sentence for this value.")
UNSUPPORTED = Flag("evidence", "No evidence: the cited sentences do not seem to show this value.")

_WORD = re.compile(r"[^\W\d_]{3,}")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?|\.\d+")
_STEM = 5
_LOOKALIKES = str.maketrans("OlI", "011")
_FILLER = frozenset({"and", "the", "with", "for", "not", "was", "has", "are", "from"})


def to_value(field: Field, answer: Answer, passage: Passage) -> Value:
    value = parse_value(field, answer.written)
    if value.state is State.NOT_INFERRED:
        return value
    numbers = sorted({number for number in answer.sentences if 1 <= number <= len(passage)})
    cited = [passage[number - 1] for number in numbers]
    value = replace(
        value,
        # A number without a unit is a number in JSON, so its bound can only be in the detail.
        content=with_bound(field, value.content, answer.detail),
        detail=joined((value.detail, answer.detail)),
        evidence=tuple(sentence.span for sentence in cited),
    )
    if not value.found:
        return value
    value = replace(value, basis=answer.basis)
    if not cited:
        return replace(value, flags=(*value.flags, NO_EVIDENCE))
    if not _supports(" ".join(sentence.text for sentence in cited), field, value, answer):
        return replace(value, flags=(*value.flags, UNSUPPORTED))
    return value


def holds_cue(field: Field, text: str) -> bool:
    return mentions(text, field.cues, stems=True)


def _supports(text: str, field: Field, value: Value, answer: Answer) -> bool:
    """Whether the text bears on the value. It cannot tell whether the model read it rightly."""
    if value.basis is Basis.STATED:
        if field.type is FieldType.TNM:
            # Scans turn 0 into O and 1 into l, but away from a cue "NO" is just a word.
            repaired = text.translate(_LOOKALIKES) if holds_cue(field, text) else text
            stage = re.sub(r"(?<=[TNM]) ", "", f"{text}\n{repaired}")
            return all(_shows(stage, part) for part in re.findall(r"[TNM](?:is|.)", value.text))
        # "No tumour in the nodes" states a count of 0 without the digit.
        if field.type is FieldType.NUMBER and value.text != "0":
            # A small whole number turns up anywhere, so it needs a cue beside it.
            in_context = not (field.integer and field.cues) or holds_cue(field, text)
            return in_context and bool(_figures(answer.written) & _figures(text))
        if field.type is FieldType.DATE:
            return value.text[2:4] in text
    if field.is_free_text and value.text.casefold() != NONE:
        return bool(_stems(value.text) & _stems(text)) or value.text.casefold() in text.casefold()
    return (
        holds_cue(field, text)
        or mentions(text, _telling_words(field, value), stems=True)
        or bool(_stems(value.detail) & _stems(text))
    )


def _shows(text: str, category: str) -> bool:
    # "Tis" and "Ta" also begin words.
    ending = "" if category[1].isdigit() or category[1] == "X" else "(?=[cp]?N|(?![a-z]))"
    return bool(re.search(category + ending, text, re.IGNORECASE))


def _telling_words(field: Field, value: Value) -> list[str]:
    """Words for the chosen options. 'Liver' tells of a site, but 'present' of anything."""
    chosen = value.text.split(LIST_SEPARATOR)
    if field.cues and (field.positive or "current" in map(str.casefold, field.option_values)):
        return []
    words = [] if field.cues else _WORD.findall(field.label)
    for option in field.options:
        if option.value in chosen:
            words += [option.value.replace("_", " "), *option.synonyms, *option.hints]
    return [word for word in words if not (field.cues and word.isdigit())]


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in _WORD.findall(text.casefold()) if word not in _FILLER}


def _figures(text: str) -> set[tuple[int, ...]]:
    """The significant digits of each number, which 3.2 cm and 32 mm share."""
    # Both as written and as read, since "1,250" may have either kind of comma.
    numbers = _NUMBER.findall(f"{text} {in_digits(text)}")
    return {Decimal(number.replace(",", ".")).normalize().as_tuple().digits for number in numbers}
