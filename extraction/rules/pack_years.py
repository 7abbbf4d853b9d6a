"""Pack-years from the stated rate and duration."""

import re
from decimal import Decimal

from extraction.parsing.quantities import NUMBER, in_digits
from extraction.rules.case import Case
from extraction.rules.smoking import CIGARETTES_IN_A_PACK, Period, read_periods, rounded
from extraction.schema.rules import PackYearsRule
from extraction.values import Basis, State

RULE = "pack_years"

_PACK_YEARS = re.compile(rf"({NUMBER})\+?[ -]?(?:(?:pack|pk)s?[ -]?(?:a-)?(?:year|yr)|py\b)")
_SAID_STATED = re.compile(r"\b(?:as stated|stated (?:in|by|outright|directly)|explicitly)\b")
_WORKED_OUT = re.compile(r"=|\b(?:calculat|comput|multipl|based on|derived)")
_ROUNDING = Decimal("0.05")


def compute_pack_years(rule: PackYearsRule, case: Case) -> None:
    key = rule.pack_years
    never = case.which_of(rule.smoking, rule.never)
    if periods := read_periods(case.wording(key)):
        _compute(case, key, periods)
    elif never and case.state(key) is State.NOT_INFERRED:
        reason = "The patient never smoked."
        case.correct(RULE, key, "0", reason, detail="never smoked", sources=(rule.smoking,))
    number = case.number(key)
    if number and never:
        case.flag(RULE, key, f"{number} pack-years are given for someone who never smoked.")
    if number and number > rule.flag_above:
        message = (
            f"{number} pack-years is over {rule.flag_above:g}. Were cigarettes taken as packs?"
        )
        case.flag(RULE, key, message)


def _compute(case: Case, key: str, periods: list[Period]) -> None:
    low, total, high = (
        sum(
            (getattr(period.packs_a_day, end) * getattr(period.years, end) for period in periods),
            Decimal(0),
        )
        for end in ("low", "middle", "high")
    )
    quantity = case.quantity(key)
    if total >= 10**6 or (quantity and quantity.allows(total)):
        return
    given = case.number(key)
    if given is not None and low - _ROUNDING <= given <= high + _ROUNDING:
        return
    working = " + ".join(
        f"{period.packs_a_day} packs a day × {period.years} years" for period in periods
    )
    working = (
        working.replace("1 packs a", "1 pack a", 1) if working.startswith("1 packs") else working
    )
    reason = (
        f"{working} = {rounded(total)} pack-years, at {CIGARETTES_IN_A_PACK} cigarettes a pack."
    )
    if given is not None and given != total * CIGARETTES_IN_A_PACK and _stated(case, key, given):
        case.flag(RULE, key, f"{given} pack-years are stated, but {reason}")
    else:
        case.correct(RULE, key, rounded(total), reason, detail=working, sources=(key,))


def _stated(case: Case, key: str, given: Decimal) -> bool:
    """Whether the report gave the number itself, rather than the source working it out."""
    wording = in_digits(case.wording(key))
    if case.basis(key) is not Basis.STATED or _WORKED_OUT.search(wording):
        return False
    return given in map(Decimal, _PACK_YEARS.findall(wording)) or bool(_SAID_STATED.search(wording))
