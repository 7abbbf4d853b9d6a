"""The sentences that go into one call, and the splitting of a case that is too long for one."""

import math
from collections.abc import Sequence
from itertools import accumulate

from extraction.llm.sentences import Sentence

Passage = Sequence[Sentence]

# Ollama has no tokenizer endpoint. Scanned reports average 2.9; the server refuses what is denser.
_BYTES_PER_TOKEN = 2.8
_TOKENS_PER_NUMBER = 5
_TOKENS_PER_HEADING = 20


def render(passage: Passage) -> str:
    """The passage as the model sees it: a heading for each report, and sentences from [1]."""
    lines, report = [], None
    for number, sentence in enumerate(passage, 1):
        if sentence.span.report != report:
            report = sentence.span.report
            dated = f", dated {sentence.date}" if sentence.date else ""
            lines.append(f"# Report {report + 1}: {sentence.kind}{dated}")
        lines.append(f"[{number}] {sentence.text}")
    return "\n".join(lines)


def split_to_fit(passage: Passage, tokens: int) -> list[Passage]:
    """Parts of about `tokens` at most, each ending at the best boundary in its last third."""
    before = [0.0, *accumulate(_tokens(sentence) for sentence in passage)]
    parts, start = [], 0
    for end in range(1, len(passage)):
        while start < end and before[end + 1] - before[start] > tokens:
            cut = _best_cut(passage, range(end, start + math.ceil((end - start) * 2 / 3) - 1, -1))
            parts.append(passage[start:cut])
            start = cut
    return [*parts, passage[start:]]


def halve(passage: Passage) -> list[Passage]:
    """Two parts, divided at the best boundary in the middle third. Needs two sentences."""
    third = max(1, len(passage) // 3)
    cuts = sorted(range(third, len(passage) - third + 1), key=lambda i: abs(2 * i - len(passage)))
    cut = _best_cut(passage, cuts)
    return [passage[:cut], passage[cut:]]


def tokens_in(passage: Passage) -> float:
    """With its heading."""
    return sum(map(_tokens, passage)) + _TOKENS_PER_HEADING


def _best_cut(passage: Passage, cuts: Sequence[int]) -> int:
    return max(cuts, key=lambda cut: passage[cut].boundary)


def _tokens(sentence: Sentence) -> float:
    return len(sentence.text.encode()) / _BYTES_PER_TOKEN + _TOKENS_PER_NUMBER
