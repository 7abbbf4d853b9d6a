"""What may stand between a cue and its answer, for the patterns that are made from cues."""

from extraction.parsing.quantities import UNIT
from extraction.schema.patterns import Interpretation
from extraction.text.cues import cue_regex
from extraction.text.triggers import Modifier, word_list

_UNIT_OF_LABEL = rf"(?:,? (?:[(\[](?:in )?{UNIT}s?[)\]]|(?:in )?{UNIT}s?(?= ?[:=])))?"
# A remark that names a unit is not passed over, since the number would be taken in another.
_REMARK = rf" ?\((?![^()]*\b{UNIT}s?\b)[a-z][^()\n]{{0,40}}\)"
# The rest of a form's label, which may go on in the next line: "Size:", "Greatest dimension:".
_REST_OF_LABEL = (
    rf"(?:(?:{_REMARK}|[\s:,/-]{{1,3}}{cue_regex(word_list('label'))}){{1,6}}"
    rf"(?={_UNIT_OF_LABEL} ?(?:[:=?]|\.\.)))??"
)
# An answer is not a new line such as "1. Left breast" or "Negative for PR".
LINK = (
    rf"{_REST_OF_LABEL}{_UNIT_OF_LABEL}(?:[\s:=?|()-]|\.{{2,60}}+|_{{1,60}}+"
    r"|(?:is|are|was|were|of|at|status|score|index|result|about|approximately)\b){0,10}"
    r"(?!(?<=\n)(?:\d{1,2}[.)][ ]\w|\w+ for ))"
)
# Only by words before a cue. Those after it may be its answer: "ER: negative".
DENIED = Interpretation(when=Modifier.NEGATED, trigger="before", skip=True)
DOUBTED = Interpretation(when=Modifier.UNCERTAIN, trigger="before", skip=True)
