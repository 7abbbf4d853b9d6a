"""Which fields a short reply may leave out: those of which the reports show no sign."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from extraction.llm.evidence import must_be_answered
from extraction.llm.passages import Passage
from extraction.schema import Schema
from extraction.schema.languages import known_languages
from extraction.text.language import Knowledge, read_languages
from extraction.text.words import fold
from extraction.values import Value


def omissible(schema: Schema, keys: Sequence[str], passage: Passage) -> list[str]:
    """None, if any of the text is in a language in which the cues would not be seen."""
    reports = groupby(passage, key=lambda sentence: sentence.span.report)
    texts = ["\n".join(sentence.text for sentence in sentences) for _, sentences in reports]
    if any(_is_foreign(text, known_languages(schema)) for text in texts):
        return []
    folded = fold(" ".join(sentence.text for sentence in passage))
    told = {key for sentence in passage for key in sentence.tells_of}
    return [
        key for key in keys if key not in told and not must_be_answered(schema.by_key[key], folded)
    ]


def marked(passage: Passage, opinions: Mapping[str, Value]) -> Passage:
    """With where `patterns` read each value, since it sees through misspellings that hide a cue."""
    sentences = list(passage)
    places = [(sentence.span.report, sentence.span.end) for sentence in sentences]
    for key, opinion in opinions.items():
        for span in opinion.evidence if opinion.found else ():
            index = bisect(places, (span.report, span.start))
            if index < len(places) and places[index][0] == span.report:
                sentence = sentences[index]
                sentences[index] = replace(sentence, tells_of=sentence.tells_of | {key})
    return sentences


@lru_cache(maxsize=64)  # a case's prompts, and its recalled fields, each ask
def _is_foreign(text: str, known: Knowledge) -> bool:
    language, foreign_sentences = read_languages(fold(text), known, text)
    return bool(foreign_sentences or (language and language not in known.languages))
