"""Where the sentences of a folded text end."""

import re

# A stop that ends no abbreviation or decimal, a semicolon, or a line that was not merely wrapped.
SENTENCE_END = re.compile(
    r"""
    \.(?: (?<=hepatitis\ [a-e]\.)
        | (?<!\b[a-z]\.)(?<!\b(?:dr|mr|ms|vs|st)\.)(?<!\bmrs\.)(?!(?<=\d\.)(?<!\d{4}\.)\d|[a-z]\.) )
    | [;?!]
    | \n(?: (?<![^\n]{55}\n)(?<!,\n)(?<!\ (?:of|or)\n)(?<!\ (?:and|the|for|had|has)\n)
            (?<!\ with\n)(?<!\ shows\n)
          | (?=[-*•(]|\w{1,2}[.)]\ |[a-z][a-z\ /]{1,30}:) )
    """,
    re.VERBOSE,
)


def sentence_start(text: str, position: int, earliest: int) -> int:
    """Just after the last end of a sentence before `position`; `earliest` if there is none."""
    # Whether a line ends a sentence depends on the line that follows.
    ends = (end.end() for end in SENTENCE_END.finditer(text, earliest, position + 40))
    return max((end for end in ends if end <= position), default=earliest)


def sentence_end(text: str, position: int, latest: int) -> int:
    end = SENTENCE_END.search(text, position, latest)
    return end.start() if end else min(latest, len(text))
