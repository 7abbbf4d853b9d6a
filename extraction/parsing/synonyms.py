"""Words that a field gives to more than one of its options, and that so mean none of them."""

from collections import defaultdict

from extraction.fields import Field
from extraction.text.words import words


def shared_words(field: Field) -> dict[str, list[str]]:
    """Each such synonym or hint as it is written, with the options that have it."""
    owners: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for option in field.options:
        for said in set(map(words, (option.value, *option.synonyms, *option.hints))):
            owners[said].append(option.value)
    return {
        word: owners[words(word)]
        for option in field.options
        for word in (*option.synonyms, *option.hints)
        if words(word) and len(owners[words(word)]) > 1
    }


def unclear_words(field: Field) -> list[str]:
    """The shared words, but for any that is an option's own value, and so means that option."""
    values = set(map(words, field.option_values))
    return [word for word in shared_words(field) if words(word) not in values]
