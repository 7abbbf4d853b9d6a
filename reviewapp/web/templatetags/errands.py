from typing import Any

from django import template

from reviewapp.access.models import User
from reviewapp.errands import Kind, errands_of
from reviewapp.studies.models import Study

register = template.Library()


@register.inclusion_tag("waiting/left.html")
def errands_left(user: User, study: Study) -> dict[str, Any]:
    """The clicks and downloads whose outcome this person has yet to see."""
    left = [
        errand
        for errand in errands_of(user.pk, study.pk)
        if errand.kind in (Kind.CLICK, Kind.FILE) and errand.is_awaited and not errand.is_announced
    ]
    return {"errands": left}
