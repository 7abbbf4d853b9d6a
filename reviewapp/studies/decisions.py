"""Settling an import's matches: by the user's answers, or else as far as they are sure."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from reviewapp.errors import Refused
from reviewapp.files.rows import Row
from reviewapp.studies.matching import MOST_CANDIDATES, Choice, Incoming, Match, Stored, Why
from reviewapp.studies.models import Report

CONTESTED = "It and another row cannot both replace one report."


class Decision(NamedTuple):
    row: Incoming
    why: str
    candidates: tuple[Stored, ...]  # the most alike first
    choice: Choice | None  # None until it is answered
    replaced: Stored | None
    is_sure: bool  # nobody had to say

    @property
    def answer(self) -> str:
        """As a user gives it: "add", "skip", or the number of the report to replace."""
        return str(self.replaced.pk if self.replaced else self.choice or "")


def decide(
    matches: list[Match], rows: Iterable[Row], answers: Mapping[str, str], if_unsure: str
) -> list[Decision]:
    """`answers` goes by the key of each row, and `if_unsure` is for the questions left."""
    likeness = _likeness(matches, rows)
    decisions = [_answered(match, answers.get(match.row.key, ""), likeness) for match in matches]
    claims = Counter(decision.replaced for decision in decisions)
    if if_unsure == Choice.REPLACE:
        decisions = _with_closest(decisions, likeness, set(claims))
    elif if_unsure:
        choice = Choice(if_unsure)
        decisions = [old._replace(choice=old.choice or choice) for old in decisions]
    return [
        decision._replace(why=CONTESTED, choice=None, replaced=None, is_sure=False)
        if decision.replaced and claims[decision.replaced] > 1
        else decision
        for decision in decisions
    ]


def check_answers(answers: Mapping[str, str], incoming: Iterable[Incoming]) -> None:
    for key in answers and answers.keys() - {row.key for row in incoming}:
        raise Refused(f"No row of this file is “{key}”. Preview it again, and answer afresh.")


def _answered(match: Match, answer: str, likeness: Mapping[tuple[int, int], float]) -> Decision:
    """An answer that names a report which has changed since is no answer."""
    row = match.row
    candidates = sorted(match.candidates, key=lambda old: -likeness.get((row.position, old.pk), 1))
    choice, replaced = match.sure, None
    if answer in (Choice.ADD, Choice.SKIP):
        choice = Choice(answer)
    elif answer:
        replaced = next((old for old in candidates if str(old.pk) == answer), None)
        choice = Choice.REPLACE if replaced else None
    elif choice is Choice.REPLACE:
        replaced = candidates[0]
    return Decision(
        row, match.why, tuple(candidates), choice, replaced, bool(match.sure and not answer)
    )


def _with_closest(
    decisions: list[Decision],
    likeness: Mapping[tuple[int, int], float],
    claimed: set[Stored | None],
) -> list[Decision]:
    """The closest pairs go first, and a row that is left without a report is added."""
    # Where not every candidate was compared, the closest is not known. Nor does one answer for
    # all give a report to another patient, or back to one, on its text or its id alone.
    is_open = {
        decision.row.position: decision
        for decision in decisions
        if not decision.choice and len(decision.candidates) <= MOST_CANDIDATES
        if decision.why not in (Why.GONE, Why.ELSEWHERE)
    }
    pairs = [(at, old) for at, decision in is_open.items() for old in decision.candidates]
    chosen: dict[int, Stored] = {}
    for at, old in sorted(pairs, key=lambda pair: -likeness.get((pair[0], pair[1].pk), 1)):
        if at not in chosen and old not in claimed:
            chosen[at] = old
            claimed.add(old)
    return [
        decision._replace(
            choice=Choice.REPLACE if at in chosen else Choice.ADD, replaced=chosen.get(at)
        )
        if (at := decision.row.position) in is_open
        else decision
        for decision in decisions
    ]


def _likeness(matches: list[Match], rows: Iterable[Row]) -> dict[tuple[int, int], float]:
    """By position and report: the share of their words that both have, where there is a choice."""
    wanted = Counter(old.pk for match in matches for old in match.candidates)
    rivals = {
        match.row.position: [old.pk for old in match.candidates if old.digest != match.row.digest]
        for match in matches
        if len(match.candidates) > 1 or any(wanted[old.pk] > 1 for old in match.candidates)
    }
    likeness = {}
    for position, row in enumerate(rows if rivals else ()):
        if rivals.get(position):
            own = _words(row["text"])
            for pk, text in Report.objects.filter(pk__in=rivals[position]).values_list(
                "pk", "text"
            ):
                other = _words(text)
                likeness[position, pk] = (own & other).total() / (own | other).total()
    return likeness


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+|\S", text))
