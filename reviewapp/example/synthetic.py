"""Invented patients, their reports, and the answers that those reports support.

An answer is recorded only when a phrase that gives it is written, so whatever the reports leave out
is Not inferred even though the patient has it. All clinical knowledge is in the phrase bank.
"""

import datetime
import math
import random
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from extraction.values import LIST_SEPARATOR, NOT_INFERRED, Report
from reviewapp.example.phrasebank import PLACEHOLDER, Choice, Fact, Operand, PhraseBank

C = TypeVar("C", bound=Choice)

# Before a vowel, and before 8, 11, 18 and the eighties as they are spoken.
A_FOR_AN = re.compile(r"\b([Aa]) (?=[aeio]|ul|8|1[18]\b)")
DIAGNOSIS_DATE = "procedure_date"


@dataclass(frozen=True, slots=True)
class SyntheticCase:
    case_id: str
    reports: tuple[Report, ...]
    truth: Mapping[str, str]
    facts: Mapping[str, str]  # those that were asked for, whether or not a report gives them

    @property
    def diagnosed_on(self) -> datetime.date:
        """The day that its reports give for the biopsy or operation. Ask for `DIAGNOSIS_DATE`."""
        return datetime.date(*time.strptime(self.facts[DIAGNOSIS_DATE], "%d %B %Y")[:3])


def make_cases(
    count: int, *, seed: int, phrases: Path, facts: Sequence[str] = ()
) -> list[SyntheticCase]:
    """Cases written from the phrase bank in the folder `phrases`.

    A case depends only on the seed and its number, so a longer list starts with a shorter one.
    """
    bank = PhraseBank.load(phrases)
    return [_Writer(bank, f"SYN-{number:04}", seed).case(facts) for number in range(1, count + 1)]


class _Writer:
    """Writes one case, drawing each fact about the patient when it is first needed."""

    def __init__(self, bank: PhraseBank, case_id: str, seed: int) -> None:
        self._bank = bank
        self._case_id = case_id
        self._random = random.Random(f"{seed}:{case_id}")
        self._facts: dict[str, str] = {}
        self._answers: dict[str, tuple[int, str]] = {}

    def case(self, facts: Sequence[str]) -> SyntheticCase:
        kinds = self._fact("reports").split(LIST_SEPARATOR)
        reports = tuple(Report(kind, _tidy(self._phrase(kind))) for kind in kinds)
        answers = {field: answer for field, (_, answer) in self._answers.items()}
        truth = dict.fromkeys(self._bank.fields, NOT_INFERRED) | answers
        return SyntheticCase(
            self._case_id, reports, truth, {name: self._fact(name) for name in facts}
        )

    def _phrase(self, name: str) -> str:
        phrase = self._choose(self._bank.phrases[name])
        if phrase is None:
            return ""
        for field, answer in phrase.says.items():
            if field not in self._answers or phrase.rank > self._answers[field][0]:
                self._answers[field] = (phrase.rank, self._fill(answer))
        return self._fill(self._random.choice(phrase.text))

    def _fact(self, name: str) -> str:
        """The fact's value; empty if it does not apply to this patient."""
        if name not in self._facts:
            source = self._bank.settled_by[name]
            if source not in self._facts:
                self._draw(source)
        return self._facts.get(name, "")

    def _draw(self, name: str) -> None:
        fact = self._choose(self._bank.facts[name])
        if fact is None:
            self._facts[name] = ""
            return
        self._facts[name] = self._value(fact)
        for other, template in fact.sets.items():
            self._facts[other] = self._fill(template)

    def _value(self, fact: Fact) -> str:
        if fact.between:
            low, high = (int(self._number(operand)) for operand in fact.between)
            return str(self._random.randint(low, high))
        if fact.sum:
            total = sum(map(self._number, fact.sum)) - sum(map(self._number, fact.minus))
            return f"{total:g}"
        if fact.product:
            return f"{math.prod(map(self._number, fact.product)):g}"
        if fact.join:
            return LIST_SEPARATOR.join(filter(None, map(self._fact, fact.join)))
        return self._fill(self._random.choice(fact.text))

    def _number(self, operand: Operand) -> float:
        return float(self._fact(operand) or 0) if isinstance(operand, str) else operand

    def _choose(self, choices: Sequence[C]) -> C | None:
        fitting = [choice for choice in choices if self._fits(choice)]
        if len(fitting) < 2:
            return fitting[0] if fitting else None
        return self._random.choices(fitting, [choice.weight for choice in fitting])[0]

    def _fits(self, choice: Choice) -> bool:
        # Most of the time is spent here, and a loop is much quicker than all() over a generator.
        for condition in choice.when:  # noqa: SIM110
            if not condition.holds(self._fact(condition.fact)):
                return False
        return True

    def _fill(self, template: str) -> str:
        """The template with its placeholders replaced, less the lines that this leaves blank."""
        if "{" not in template:
            return template
        lines = [(line, PLACEHOLDER.sub(self._replace, line)) for line in template.split("\n")]
        return "\n".join(filled for line, filled in lines if filled.strip() or not line)

    def _replace(self, placeholder: re.Match[str]) -> str:
        written, layout = placeholder.groups()
        name = written.lower()
        if name in self._bank.phrases:
            text = self._phrase(name)
        elif not (text := self._fact(name)):
            raise ValueError(f"{self._case_id}: {name} is written but has no value")
        if layout:
            text = _lay_out(text.split(LIST_SEPARATOR), layout)
        if written.isupper():
            return text.upper()
        return text[:1].upper() + text[1:] if written[0].isupper() else text


def _lay_out(items: list[str], layout: str) -> str:
    if layout == "bullets":
        return "\n".join(f"- {item}" for item in items)
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _tidy(text: str) -> str:
    """Close the gaps that omitted phrases leave, and make articles fit what follows them."""
    lines = "\n".join(" ".join(line.split()) for line in text.splitlines())
    return A_FOR_AN.sub(r"\1n ", re.sub(r"\n{3,}", "\n\n", lines)).strip() + "\n"
