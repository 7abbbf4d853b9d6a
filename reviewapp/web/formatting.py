"""How values, numbers and forms look in every template."""

from datetime import timedelta

from django import template
from django.forms.renderers import TemplatesSetting

from extraction.fields import Field
from extraction.values import Value
from reviewapp.analyses.layout import NO_NUMBER
from reviewapp.runs.models import StoredValue

register = template.Library()


class FormRenderer(TemplatesSetting):
    form_template_name = "parts/form.html"
    field_template_name = "parts/field.html"


@register.filter
def in_words(value: StoredValue | Value, field: Field) -> str:
    return (value.content(field) if isinstance(value, StoredValue) else value.content).shown


@register.filter
def percent(share: float | None) -> str:
    return NO_NUMBER if share is None else f"{share:.1%}"


@register.filter
def coefficient(number: float | None) -> str:
    return NO_NUMBER if number is None else f"{number:.3f}".replace("-", "−")


@register.filter
def roughly(duration: timedelta) -> str:
    minutes = round(duration / timedelta(minutes=1))
    if minutes < 1:
        return "under a minute"
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"about {round(hours / 24)} days"
    return f"about {hours} h {minutes} min" if hours else f"about {minutes} min"


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"
