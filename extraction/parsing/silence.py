"""The ways of saying that the reports do not give a value."""

import re

from extraction.text.words import fold

_TOLD = (
    "inferr?ed|inferr?able|mentioned|stated|specified|documented|provided|given|recorded|available"
    "|discussed|addressed|listed"
)
_TESTED = "assessed|evaluated|examined|tested|performed|done|determined|calculated|staged|sampled"
_SOURCE = r"(?:the |this |these |any |either )?(?:\w+ ){0,2}(?:report|note|text|record|document)s?"
_SILENT = re.compile(
    rf"""\b(?:
        not\ (?:\w+ly\ )?(?:{_TOLD}|{_TESTED}|reported|described|applicable|known|assessable)
      | (?:cannot|can\ not|can't|could\ not|unable\ to)\ (?:be\ )?
        (?:infer|determin|assess|evaluat|calculat|comput)\w+
      | (?:does|do|did)(?:\ not|n't)\ (?:\w+ly\ )?(?:mention|state|specify|say|provide|document)
      | (?:no|insufficient|not\ enough)\ (?:\w+\ )?
        (?:mention|information|info|data|documentation|results?)
      | (?:no|none|nothing)\ (?:[\w-]+\ ){{0,5}}(?:{_TOLD}|{_TESTED}|submitted)
      | not\ (?:found\ )?in\ {_SOURCE}
      | (?:unknown|unspecified|undetermined|unreported|undocumented|unavailable|unclear|untested
          |pending|missing|null|nan|n/a|n\.a|na|nr|notinferred|inconnue?|non\ precisee?)
        (?=$|\ (?:in|from)\ {_SOURCE}$)
    )\b""",
    re.VERBOSE,
)
_IN_SOURCE = re.compile(rf"(?:provided|available|given|found)? ?(?:(?:in|from|by) {_SOURCE})?")


def words_before_silence(clause: str) -> str | None:
    """What comes before "not mentioned" or its like; None if the clause has no such phrase."""
    text = _plain(clause)
    silent = _SILENT.search(text)
    return text[: silent.start()] if silent else None


def is_only_silence(clause: str) -> bool:
    """Stricter, for free text, where "no chemotherapy given" is an answer."""
    text = _plain(clause)
    silent = _SILENT.match(text)
    return bool(
        silent
        and _IN_SOURCE.fullmatch(text[silent.end() :].strip())
        and not re.fullmatch(rf"(?:no|none)\b.*(?:given|{_TESTED})", silent[0])
    )


def _plain(clause: str) -> str:
    return fold(clause).replace("not-", "not ").strip(" .!:<>#'")
