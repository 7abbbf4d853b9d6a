"""Which fields a short reply may leave out: those of which the reports show no sign."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from extraction.llm.evidence import must_be_answered
from extraction.llm.passages import Passage
from extraction.schema import Schema
from extraction.schema.languages import known_languages
from extraction.text.language import Knowledge, read_languages
from extraction.text.words import fold


def omissible(schema: Schema, keys: Sequence[str], passage: Passage) -> list[str]:
    """None, if any of the text is in a language in which the cues would not be seen."""
    reports = groupby(passage, key=lambda sentence: sentence.span.report)
    texts = ["\n".join(sentence.text for sentence in sentences) for _, sentences in reports]
    if any(_is_foreign(text, known_languages(schema)) for text in texts):
        return []
    folded = fold(" ".join(sentence.text for sentence in passage))
    return [key for key in keys if not must_be_answered(schema.by_key[key], folded)]


@lru_cache(maxsize=64)  # a case's prompts, and its recalled fields, each ask
def _is_foreign(text: str, known: Knowledge) -> bool:
    language, foreign_sentences = read_languages(fold(text), known, text)
    return bool(foreign_sentences or (language and language not in known.languages))
