import re

from django import template

from extraction.fields import Field, FieldType
from extraction.values import load_answer
from reviewapp.reviews.answers import form_of

register = template.Library()
register.filter(form_of)


@register.filter
def answer_in_words(answer: str, field: Field) -> str:
    """A canonical answer, worded as a value would be."""
    return load_answer(field, answer).shown


@register.filter
def meaning(field: Field) -> str:
    """Its definition, with any option that it names in words, as the pages show values."""
    words = {option: option.replace("_", " ") for option in field.option_values}
    return re.sub(r"\w+", lambda word: words.get(word[0], word[0]), field.definition)


@register.filter
def line_by_line(shown: str, field: Field) -> str:
    """Each record on a line of its own, where the style sheet keeps line breaks."""
    return shown.replace("; ", ";\n") if field.type is FieldType.RECORDS else shown
