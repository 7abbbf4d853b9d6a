"""Which languages a schema's cues and patterns know."""

import re
from functools import lru_cache

from extraction.schema import Schema
from extraction.text.language import Knowledge, other_language
from extraction.text.words import fold


@lru_cache(maxsize=32)
def known_languages(schema: Schema) -> Knowledge:
    """Besides English: those that it names, and the one that its cues and patterns are in."""
    spec, fields = schema.patterns, schema.fields
    cues = " ".join(cue for field in fields for cue in field.cues)
    # A field that is read by its cues knows its options' words, in whatever language.
    options = (
        option for field in fields if field.key not in spec.fields for option in field.options
    )
    answers = " ".join(word for option in options for word in (option.value, *option.synonyms))
    own = other_language(fold(re.sub(r"\\.", " ", f"{cues} {spec.sources}")))
    taught = re.findall(r"\w+", fold(f"{cues} {answers}"))
    return Knowledge(frozenset(filter(None, (*spec.languages, own))), frozenset(taught))
