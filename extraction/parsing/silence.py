"""The ways of saying that the reports do not give a value."""

import re

from extraction.fields import Field, FieldType
from extraction.parsing.layout import Clause
from extraction.text.cues import mentions
from extraction.text.triggers import exact_regex
from extraction.text.words import fold

_TOLD = (
    "inferr?ed|inferr?able|mentioned|stated|specified|documented|provided|given|recorded|available"
    "|discussed|addressed|listed|commented"
)
_TESTED = "assessed|evaluated|examined|tested|performed|done|determined|calculated|staged|sampled"
_SOURCE = r"(?:\w+\ ){0,3}(?:report|note|text|record|document)s?"
_NOTHING, _NOTHING_TOLD = exact_regex("nothing"), exact_regex("nothing_told")
_TOO_LITTLE, _UNABLE = exact_regex("too_little"), exact_regex("inability")
_SILENT = re.compile(
    rf"""\b(?:
        not\ (?:\w+ly\ )?(?:{_TOLD}|{_TESTED}|reported|described|applicable|known|assessable)
      | {_UNABLE}\ (?:be\ )?
        (?:(?:infer|determin|assess|evaluat|calculat|comput|establish|ascertain)\w*|tell|say)
      | (?:impossible|not\ possible)\ to\ (?:tell|say|know|determine|assess|infer)
      | (?:{_NOTHING_TOLD}\b.{{0,60}})?
        (?:either\ way|one\ way\ or\ (?:the\ other|another)|for\ n?or\ against)
      | (?:{_NOTHING_TOLD}|{_UNABLE})\ (?:\w+\ ){{0,4}}
        (?:confirm|support|affirm|prove|state|mention|ruled?\ in|presen[tc])\w*\ n?or\ (?:\w+\ )?
        (?:exclu|refut|den[iy]|disprov|rule|out|absen)\w*
      | {_TOO_LITTLE}\ (?:evidence|basis|way|detail)\ (?:\w+\ )?
        to\ (?:say|tell|know|determine|decide|judge|assess|infer|answer)
      | (?!no\ ){_TOO_LITTLE}\ evidence | no\ (?:comment|statement|reference)
      | (?:is|are)\ silent
      | (?:does|do|did)(?:\ not|n't)\ (?:\w+ly\ )?
        (?:mention|state|specify|say|provide|document|comment|address)
      | {_TOO_LITTLE}\ (?:\w+\ )?
        (?:mention|information|info|data|documentation|results?)
      | {_NOTHING}\ (?:[\w-]+\ ){{0,5}}(?:{_TOLD}|{_TESTED}|submitted)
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
        and not re.fullmatch(rf"{_NOTHING}\b.*(?:given|{_TESTED})", silent[0])
    )


def says_field_is_silent(field: Field, clause: Clause) -> bool:
    """As the second clause does in "depth of invasion 8 mm; size not given"."""
    text = _plain(clause.text)
    silent = _SILENT.search(text)
    if not silent or re.search(r"\d", re.sub(r"[a-z]\d+", "", text)):
        return False
    subject = f"{text[: silent.start()]} {silent[0]}"
    names = field.names + (field.cues if field.type is FieldType.NUMBER else ())
    return mentions(subject, names) and not mentions(subject, field.asides)


def _plain(clause: str) -> str:
    return fold(clause).replace("not-", "not ").strip(" .!:<>#'")
