"""What is refused in a new field, though a schema that was published with it still loads."""

from collections.abc import Iterable

from extraction.fields import Field
from extraction.parsing.synonyms import shared_words
from extraction.schema.mistakes import Mistake, Mistakes
from extraction.text.words import words


def check_fields(fields: Iterable[Field]) -> None:
    if mistakes := [mistake for field in fields for mistake in _shared_synonyms(field)]:
        raise Mistakes(*mistakes)


def _shared_synonyms(field: Field) -> Iterable[Mistake]:
    mistakes: dict[tuple[str, ...], Mistake] = {}
    for word, options in shared_words(field).items():
        both = " and ".join(f"“{option}”" for option in options)
        said = (
            f"Field “{field.label}”: “{word}” would mean both {both}. Give it to one option only."
        )
        mistakes.setdefault(words(word), Mistake(said, "options"))
    return mistakes.values()
