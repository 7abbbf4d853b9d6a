"""A model's answer as a value: parsed, and with the sentences that it cites checked by code."""

import re
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal

from extraction.fields import Field, FieldType
from extraction.llm.passages import Passage
from extraction.llm.replies import Answer
from extraction.parsing import parse_value
from extraction.parsing.bounds import with_bound
from extraction.parsing.lists import NONE
from extraction.parsing.names import is_about_others
from extraction.parsing.quantities import in_digits
from extraction.parsing.records import read_terms, says_none, term_phrases
from extraction.parsing.times import RELATIVE, Calendar
from extraction.resolve.pooling import joined
from extraction.resolve.records import Telling, is_under_way
from extraction.text.context import Context, without
from extraction.text.cues import mentions, phrase_list
from extraction.text.forms import box_edits
from extraction.text.rewriting import fold_in_place, rewrite
from extraction.text.staging import nerve_code_edits
from extraction.text.triggers import Modifier
from extraction.values import LIST_SEPARATOR, Basis, Flag, Record, Records, State, Value

NO_EVIDENCE = Flag("evidence", "No evidence: the model cited no sentence for this value.")
UNSUPPORTED = Flag("evidence", "No evidence: the cited sentences do not seem to show this value.")
OF_SOMEONE_ELSE = Flag("evidence", "The cited sentences seem to be about someone else.")
HYPOTHETICAL = Flag("evidence", "The cited sentences seem to give a condition or general advice.")
DENIED = Flag("evidence", "The cited sentences seem to deny this finding.")
NO_DETAIL = Flag("reply", "The model ran on, and was asked again without details.")

_NEXT_WORD = re.compile(r" [a-z]+")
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
    if field.type is FieldType.DATE and cited:
        value = _dated(value, cited)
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
    if answer.is_bare:  # a bound, or what a rule needs, may have been in the detail
        value = value.flagged(NO_DETAIL)
    if not cited:
        return value.flagged(NO_EVIDENCE)
    text = "\n".join(_as_prose(sentence.text) for sentence in cited)
    if not _supports(text, field, value, answer):
        return value.flagged(UNSUPPORTED)
    if doubt := _doubt_from_context(text, field, value, answer):
        return value.flagged(doubt)
    return value


def _dated(value: Value, cited: Passage) -> Value:
    """Words such as "last March" are resolved against the date of the report that has them."""
    dates = {Calendar(sentence.date).read(value.written) for sentence in cited}
    if value.found or len(dates) > 1 or not (date := dates.pop()):
        return value
    if re.search(r"\d[-/.]\d", value.written):  # a day and a month that could be either way round
        return value
    return replace(value, content=date, detail=value.written)


def to_telling(
    field: Field, answer: Answer, passage: Passage, calendar: Calendar
) -> Telling | None:
    """None for what has yet to happen."""
    cited = passage[answer.sentences[0] - 1]
    start, end, *_ = (*map(calendar.read, answer.dates), None, None)
    if calendar.is_future(start):
        return None
    is_denial = says_none(answer.written)
    terms = () if is_denial else read_terms(field, answer.written)
    record = Record(terms, start, None if calendar.is_future(end) else end)
    context = Context(fold_in_place(cited.text))
    named = {hit.meaning for hit in term_phrases(field).find(context.text)} & set(terms)
    is_shown = named or holds_cue(field, cited.text) or _stems(answer.written) & _stems(cited.text)
    flags: tuple[Flag, ...] = () if is_shown or is_denial else (UNSUPPORTED,)
    if not (flags or is_denial or field.lasting) and _denies_every_cue(cited.text, field):
        flags = (DENIED,)
    value = Value(Records((record,)), basis=Basis.STATED, evidence=(cited.span,), flags=flags)
    begins = not (field.lasting or start or any(answer.dates) or context.has(Modifier.PAST))
    goes_on = field.lasting and not any(answer.dates) and is_under_way(context.text)
    return Telling(record, value, cited.span.report, is_denial, begins, goes_on=goes_on)


def holds_cue(field: Field, text: str) -> bool:
    return mentions(text, field.cues, stems=True)


def must_be_answered(field: Field, folded: str) -> bool:
    """Unless it has cues, and the text holds neither one of them nor a word for an option."""
    words = [word for word in _telling_words(field, field.option_values) if len(word) > 2]
    return not field.cues or any(phrase_list((*field.cues, *words), stems=True).find(folded))


def _as_prose(sentence: str) -> str:
    sentence = rewrite(sentence, nerve_code_edits(sentence))
    return rewrite(sentence, box_edits(fold_in_place(sentence)))


def _doubt_from_context(text: str, field: Field, value: Value, answer: Answer) -> Flag | None:
    """Where all that bears on the value is someone else's, supposed or denied."""
    if not is_about_others(field) and not _supports(
        without(text, Modifier.SOMEONE_ELSE), field, value, answer
    ):
        return OF_SOMEONE_ELSE
    # Free text may itself be a plan with an "if" in it.
    if not field.is_free_text and not _supports(
        without(text, Modifier.HYPOTHETICAL), field, value, answer
    ):
        return HYPOTHETICAL
    return DENIED if value.text == field.positive and _denies_every_cue(text, field) else None


def _denies_every_cue(text: str, field: Field) -> bool:
    context = Context(fold_in_place(text))
    cues = phrase_list(field.cues, stems=True).find(context.text)
    denied = [
        # A cue may be only the first word of what is denied: "perineural invasion: absent".
        context.applies(Modifier.NEGATED, start, end)
        or context.applies(Modifier.NEGATED, start, _word_end(context.text, end))
        for _, start, end in cues
    ]
    return bool(denied) and all(denied)


def _word_end(text: str, position: int) -> int:
    following = _NEXT_WORD.match(text, position)
    return following.end() if following else position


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
            return value.text[2:4] in text or bool(re.search(RELATIVE, text, re.IGNORECASE))
    if field.is_free_text and value.text.casefold() != NONE:
        return bool(_stems(value.text) & _stems(text)) or value.text.casefold() in text.casefold()
    return (
        holds_cue(field, text)
        or mentions(text, _telling_words(field, value.text.split(LIST_SEPARATOR)), stems=True)
        or bool(_stems(value.detail) & _stems(text))
    )


def _shows(text: str, category: str) -> bool:
    # "Tis" and "Ta" also begin words.
    ending = "" if category[1].isdigit() or category[1] == "X" else "(?=[cp]?N|(?![a-z]))"
    return bool(re.search(category + ending, text, re.IGNORECASE))


def _telling_words(field: Field, chosen: Collection[str]) -> list[str]:
    """Words for the chosen options. 'Liver' tells of a site, but 'present' of anything."""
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
