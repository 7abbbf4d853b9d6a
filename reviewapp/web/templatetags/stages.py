from typing import Any

from django import template
from django.urls import reverse

from reviewapp.access.roles import Permission
from reviewapp.web.studies.stages import navigation

register = template.Library()


@register.inclusion_tag("parts/navigation.html", takes_context=True)
def study_navigation(context: template.Context) -> dict[str, Any]:
    """A page whose address lies under no tab's can name one as `tab`."""
    study, tab = context["study"], context.get("tab")
    granted = [Permission(name) for name, has in context["can"].items() if has]
    path = reverse(tab, args=[study.pk]) if tab else context["request"].path
    if errand := context.get("errand"):
        path = errand.address
    return navigation(study, granted, blinded=context["blinded"], path=path)._asdict()
