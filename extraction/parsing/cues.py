"""A schema's cue words and options as regexes, for finding them in a report."""

import re
from collections.abc import Iterable

_STEM_FROM = 4
_GAP = re.compile(r"(?<=[^\W_])[\s_-]+(?=[^\W_])|(?<=[^\W\d_])(?=\d)")


def phrase_regex(phrase: str) -> str:
    """However its words are joined: "Ki-67" is also "Ki67", and "HER2" is also "HER-2"."""
    regex, done = "", 0
    for gap in _GAP.finditer(phrase):
        parts_numbers = phrase[gap.start() - 1].isdigit() and phrase[gap.end()].isdigit()
        # Not a space where none was written: "her 2 sons".
        joint = r"[\s_-]" if parts_numbers else r"[\s_-]?" if gap[0] else "-?"
        regex += re.escape(phrase[done : gap.start()]) + joint
        done = gap.end()
    return regex + re.escape(phrase[done:])


def cue_regex(cues: Iterable[str]) -> str:
    """Any of the cues. Each may begin a longer word, unless it is as short as "CT"."""
    return "(?:{})".format(
        "|".join(
            phrase_regex(cue)
            + (r"(?!\d)" if cue[-1].isdigit() else "")
            + ("[a-z]{0,20}+" if len(cue) >= _STEM_FROM else "(?![a-z])")
            for cue in sorted(cues, key=len, reverse=True)
        )
        or "(?!)"
    )
