"""The Charlson score, from our list of conditions or from another tool's reasoning."""

import re
from collections.abc import Mapping

from extraction.rules.case import Case
from extraction.rules.charlson.tally import Tally, sentence, tally_conditions
from extraction.schema import Schema
from extraction.schema.charlson import CharlsonRule
from extraction.text.words import fold
from extraction.values import State, Value

RULE = "charlson"

_HISTORY_IS_CLEAR = re.compile(
    r"\b(?:no (?:\w+ ){0,3}(?:comorbid\w+|conditions?|history|problems?|illness\w*)|healthy"
    r"|unremarkable|none)\b"
)
_NOT_TAKEN = re.compile(r"\b(?:mention|document|list|provid|available|taken|given|stated|record)")


def score_charlson(rule: CharlsonRule, case: Case) -> None:
    if case.state(rule.score) in (None, State.FAILED):
        return
    listed, reasoned = _tallies(rule, case)
    given = case.number(rule.score)
    tally = _deciding(case, rule, listed, reasoned)
    if tally is None:
        _check_bare_score(rule, case, listed)
        return
    # A list that could not be read may have held the conditions that the reasoning leaves out.
    if tally.total or case.state(rule.conditions) is not State.FAILED:
        source = rule.conditions if tally is listed else rule.score
        detail = tally.addition or "no condition scores"
        case.correct(
            RULE, rule.score, str(tally.total), tally.reason, detail=detail, sources=(source,)
        )
    elif given:
        case.flag(RULE, rule.score, f"The list of conditions failed. {tally.reason}")
    for doubt in tally.doubts:
        case.flag(RULE, rule.score, sentence(doubt))
    if tally.unknown:
        terms = "; ".join(tally.unknown)
        case.flag(RULE, rule.score, f"Not in the Charlson dictionary, so not scored: {terms}.")
    other = reasoned if tally is listed else listed
    if other and (missed := [name for key, name in other.counted.items() if key not in tally.seen]):
        where = "the model's reasoning" if other is reasoned else "the list of conditions"
        case.flag(RULE, rule.score, f"Named only in {where}, so not scored: {'; '.join(missed)}.")


def unknown_terms(
    schema: Schema, values: Mapping[str, Value], *, imported: bool = False
) -> tuple[str, ...]:
    """The terms behind a case's Charlson score that are in neither list of the dictionary."""
    rule = schema.rules.charlson
    if rule is None:
        return ()
    case = Case(schema.by_key, values, imported)
    tally = _deciding(case, rule, *_tallies(rule, case))
    return tuple(tally.unknown) if tally else ()


def _tallies(rule: CharlsonRule, case: Case) -> tuple[Tally | None, Tally | None]:
    """Of the list of conditions, and of the reasoning beside the score, where each exists."""
    conditions = case.text(rule.conditions)
    listed = tally_conditions(rule, case, conditions, reasoning=False) if conditions else None
    if case.state(rule.score) is State.NOT_INFERRED:
        return listed, None
    reasoned = tally_conditions(rule, case, case.wording(rule.score), reasoning=True)
    return listed, reasoned if reasoned.names_conditions else None


def _deciding(
    case: Case, rule: CharlsonRule, listed: Tally | None, reasoned: Tally | None
) -> Tally | None:
    """Our own list has evidence, so it leads. Another tool's score answers to its own reasons."""
    if case.imported and case.text(rule.score):
        return reasoned
    return listed or reasoned


def _check_bare_score(rule: CharlsonRule, case: Case, listed: Tally | None) -> None:
    """A score that comes with no conditions."""
    given = case.number(rule.score)
    if listed and listed.total != given:
        case.flag(RULE, rule.score, f"The listed conditions give another score. {listed.reason}")
    if case.imported or given is None or rule.score in case.settled:
        return
    if given:
        case.flag(RULE, rule.score, f"No conditions are named for the score of {given}.")
    elif case.state(rule.conditions) in (None, State.NOT_INFERRED) and not _said_clear(rule, case):
        reason = "Nothing shows that a medical history was taken, so the score is not 0."
        case.correct(RULE, rule.score, "", reason)


def _said_clear(rule: CharlsonRule, case: Case) -> bool:
    """Whether a 0 cites a statement that there are no conditions."""
    wording = fold(case.wording(rule.score))
    if not case.values[rule.score].evidence or _NOT_TAKEN.search(wording):
        return False
    return case.state(rule.conditions) is None or bool(_HISTORY_IS_CLEAR.search(wording))
