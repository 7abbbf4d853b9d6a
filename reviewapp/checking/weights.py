"""What each sign adds to the log odds that a value is wrong, before a study has any checks."""

from typing import NamedTuple

from extraction.values.signs import Sign


class Meaning(NamedTuple):
    weight: float
    words: str = ""  # for the person who checks, where it tells them what to look for


# `python -m benchmarks.risk --fit` gives these, from reports that `patterns` read.
BASELINE = -3.86
FITTED = {
    Sign.ABSTAINED: Meaning(0.47),
    Sign.UNMENTIONED: Meaning(-2.32),
    Sign.BESIDE_A_CUE: Meaning(1.82, "The reports have a cue word for it"),
    Sign.USUALLY_FOUND: Meaning(1.08, "Nearly every other case has a value"),
    Sign.RIVALLED: Meaning(1.85, "Another passage gives another answer"),
    Sign.COUNTED: Meaning(1.55, "A specimen may have been missed"),
    Sign.ADDED_UP: Meaning(1.03, "It comes from several passages"),
    Sign.INFERRED: Meaning(0.0, "It is not stated outright"),
    Sign.PART_OF_A_STAGE: Meaning(1.22, "It lacks its T or its N"),
    Sign.POSITIVE: Meaning(1.07),
    Sign.MANY_OPTIONS: Meaning(0.41),
    Sign.UNUSUAL: Meaning(1.3, "It is unusual in this study"),
}
# Those reports seldom or never show these, so their weights are a judgement.
ASSUMED = {
    Sign.UNUSABLE: Meaning(6.0, "No usable value was extracted"),
    Sign.FREE_TEXT: Meaning(1.0),
    Sign.SPLIT_VOTE: Meaning(1.5, "Repeated readings differed"),
    Sign.UNSUPPORTED: Meaning(2.5, "Its evidence does not seem to show it"),
    Sign.CONFLICTING: Meaning(1.2, "The case gave conflicting answers"),
    Sign.FLAGGED: Meaning(2.0, "It is flagged"),
    Sign.CONTRADICTED: Meaning(3.0, "Another engine reads it otherwise"),
    Sign.SECONDED: Meaning(-1.0),
    Sign.CHANGED: Meaning(2.0, "Its reports or its definition have changed"),
}
MEANINGS = FITTED | ASSUMED


def in_words(signs: int) -> list[str]:
    """The weightiest first."""
    shown = [meaning for sign, meaning in MEANINGS.items() if signs & sign and meaning.words]
    return [meaning.words for meaning in sorted(shown, reverse=True)]
