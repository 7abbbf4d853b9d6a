"""How an answer is laid out: its label, its clauses and its bracketed remarks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from extraction.fields import Field
from extraction.parsing.names import squeeze

OPENING, CLOSING = "([{", ")]}"
_BRACKET = re.compile(r"[][(){}]")
_BREAK = re.compile(
    r"[;\n]|(?<!\d),|,(?!\d)|\.(?= [A-Z])| [-–—]{1,2} |—| (?=but |however |because )"
)
_SIGN_IN_BRACKETS = re.compile(r"\(([-+])\)")
_MARKUP = re.compile(r"\*\*|__|[`\"“”]")
_LABEL = re.compile(r"([^:=\n]{1,80})[:=]")


@dataclass(frozen=True, slots=True)
class Parsed:
    """What a parser made of an answer."""

    text: str
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    bracketed: bool


def bare(field: Field, written: str) -> str:
    """The answer without Markdown, quotes, a closing full stop or the field's name before it."""
    text = _MARKUP.sub("", written).strip().removeprefix("- ").strip("*' \t\r\n").rstrip(".")
    label = _LABEL.match(text)
    if label and squeeze(label[1]) in map(squeeze, field.names):
        return text[label.end() :].strip()
    return text


def stretches(text: str) -> Iterator[Clause]:
    """The text inside and outside its outermost brackets. One left open runs to the end."""
    depth = start = 0
    for bracket in _BRACKET.finditer(text):
        opens = bracket[0] in OPENING
        if depth == (0 if opens else 1):
            yield Clause(text[start : bracket.start()], bracketed=not opens)
            start = bracket.end()
        depth = depth + 1 if opens else max(depth - 1, 0)
    yield Clause(text[start:], bracketed=depth > 0)


def clauses(text: str) -> list[Clause]:
    """The clauses in order. Brackets around the whole answer do not make it a remark."""
    found = [
        Clause(piece.strip(), stretch.bracketed)
        for stretch in stretches(_SIGN_IN_BRACKETS.sub(r" \1ve ", text))
        for piece in _BREAK.split(stretch.text)
        if piece.strip(" \t\r.:")
    ]
    if all(clause.bracketed for clause in found):
        return [Clause(clause.text, bracketed=False) for clause in found]
    return found


def remainder(text: str, answer: str) -> str:
    """What follows `answer` at the start of the text; the whole text if it starts otherwise."""
    if not text.startswith(answer):
        return text
    rest = text[len(answer) :].lstrip(" \t\r\n,;:.-–—")
    parts = [part for part in stretches(rest) if part.text.strip()]
    return parts[0].text.strip() if len(parts) == 1 else rest


def one_of(texts: Iterable[str]) -> str | None:
    """The text that all agree on, if there is one."""
    distinct = set(texts)
    return distinct.pop() if len(distinct) == 1 else None
