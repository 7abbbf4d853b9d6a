"""HPV from p16, where p16 is an accepted surrogate."""

import re

from extraction.rules.case import Case
from extraction.schema.rules import HpvRule
from extraction.text.cues import mentions
from extraction.text.words import fold
from extraction.values import Basis, State

RULE = "hpv"

_RESULTS = ("positive", "negative")
_FROM_P16 = re.compile(
    r"^p16[ :-]*(?:positive|negative|\+|-)$|\bsurrogate\b"
    r"|\b(?:based on|from|by|per|via|mirror\w*|same as|follow\w*|given|due to) (?:\w+ ){0,2}p16"
)


def settle_hpv(rule: HpvRule, case: Case) -> None:
    hpv, site = case.text(rule.hpv), case.text(rule.site)
    p16 = case.which_of(rule.p16, *_RESULTS)
    derived = bool(hpv) and _rests_on_p16(rule, case)
    if hpv and p16 and not case.which_of(rule.hpv, p16) and not derived:
        case.flag(RULE, rule.hpv, f"HPV is given as {hpv}, but p16 is {p16}.")
    is_open = derived or case.state(rule.hpv) is State.NOT_INFERRED
    place = site.replace("_", " ")
    if case.as_published:
        if p16:
            _copy_p16(rule, case, p16, f"p16 is {p16}; as published, HPV copies it at every site.")
    elif case.which_of(rule.site, *rule.surrogate_sites):
        if p16 and is_open:
            reason = (
                f"No direct test is reported. p16 is {p16}, a surrogate at this site ({place})."
            )
            _copy_p16(rule, case, p16, reason)
        elif derived and case.text(rule.p16) and not p16:
            case.flag(RULE, rule.hpv, "HPV is inferred from p16, but p16 gave no clear result.")
    elif derived and site:
        reason = f"No direct test is reported, and p16 is not a surrogate at this site ({place})."
        case.correct(RULE, rule.hpv, "", reason, sources=(rule.hpv, rule.site))
    elif derived and case.state(rule.site):
        case.flag(RULE, rule.hpv, "HPV is inferred from p16, but the primary site is not known.")


def _rests_on_p16(rule: HpvRule, case: Case) -> bool:
    """Whether it is clear that no direct test or statement stands behind the value."""
    wording = case.wording(rule.hpv)
    inferred = case.basis(rule.hpv) is Basis.INFERRED or _FROM_P16.search(fold(wording))
    return bool(inferred) and not mentions(wording, rule.direct_tests)


def _copy_p16(rule: HpvRule, case: Case, p16: str, reason: str) -> None:
    hpv = case.fields[rule.hpv].option_called(p16) or ""
    case.correct(RULE, rule.hpv, hpv, reason, detail="from p16", sources=(rule.p16,))
