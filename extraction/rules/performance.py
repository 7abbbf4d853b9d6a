"""ECOG and Karnofsky performance status, each from the other."""

from decimal import Decimal

from extraction.rules.case import Case
from extraction.schema.rules import PerformanceRule
from extraction.values import Basis, Bound, State

RULE = "performance"

# The lowest and highest Karnofsky value of ECOG 0 to 5.
_BANDS = ((90, 100), (70, 80), (50, 60), (30, 40), (10, 20), (0, 0))


def convert_performance(rule: PerformanceRule, case: Case) -> None:
    ecog, karnofsky = case.number(rule.ecog), case.number(rule.karnofsky)
    if ecog is not None and ecog not in range(len(_BANDS)):
        return
    grade = None if karnofsky is None else _grade(karnofsky)
    if karnofsky is not None and grade is None:
        case.flag(RULE, rule.karnofsky, f"{karnofsky} is not on the Karnofsky scale.")
    elif grade is not None and grade != ecog and _gives_way(case, rule.ecog, to=rule.karnofsky):
        _to_ecog(rule, case)
    elif ecog is not None and grade != ecog and _gives_way(case, rule.karnofsky, to=rule.ecog):
        _to_karnofsky(rule, case)
    elif ecog is not None and grade is not None and abs(grade - ecog) > 1:
        message = f"ECOG is given as {ecog}, but Karnofsky {karnofsky} is ECOG {grade}."
        case.flag(RULE, rule.ecog, message)
        case.flag(RULE, rule.karnofsky, message)


def _grade(karnofsky: Decimal) -> int | None:
    """None for 1 to 9, which is more likely an ECOG grade in the wrong field."""
    if 0 < karnofsky < 10 or not 0 <= karnofsky <= 100:
        return None
    return next(grade for grade, (lowest, _) in enumerate(_BANDS) if karnofsky >= lowest)


def _gives_way(case: Case, key: str, *, to: str) -> bool:
    """A missing value is filled, and a model's own conversion yields to a stated value."""
    return case.state(key) is State.NOT_INFERRED or (
        case.basis(key) is Basis.INFERRED and case.basis(to) is Basis.STATED
    )


def _to_ecog(rule: PerformanceRule, case: Case) -> None:
    """The scales run opposite ways, so "Karnofsky at least 70" is "ECOG at most 1"."""
    if karnofsky := case.quantity(rule.karnofsky):
        ecog = f"{_opposite(karnofsky.bound)}{_grade(karnofsky.number)}"
        _convert(case, rule.karnofsky, f"Karnofsky {karnofsky.stored}", rule.ecog, "ECOG", ecog)


def _to_karnofsky(rule: PerformanceRule, case: Case) -> None:
    if ecog := case.quantity(rule.ecog):
        lowest, highest = _BANDS[int(ecog.number)]
        karnofsky = f"{_opposite(ecog.bound)}{lowest if ecog.bound.is_upper else highest}"
        _convert(case, rule.ecog, f"ECOG {ecog.stored}", rule.karnofsky, "Karnofsky", karnofsky)


def _opposite(bound: Bound) -> Bound:
    if bound.is_lower:
        return Bound.AT_MOST
    return Bound.AT_LEAST if bound.is_upper else Bound.EXACT


def _convert(case: Case, source: str, given: str, key: str, scale: str, answer: str) -> None:
    reason, detail = f"{given} converts to {scale} {answer}.", f"converted from {given}"
    case.correct(RULE, key, answer, reason, detail=detail, sources=(source,))
