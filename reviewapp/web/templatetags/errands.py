from typing import Any

from django import template

from reviewapp.access.models import User
from reviewapp.studies.models import Study
from reviewapp.web.errands import errands_of

register = template.Library()


@register.inclusion_tag("waiting/left.html")
def errands_left(user: User, study: Study) -> dict[str, Any]:
    """The clicks and downloads whose outcome this person has yet to see."""
    left = [
        errand
        for errand in errands_of(user.pk, study.pk)
        if errand.kind.has_own_address and errand.is_awaited and not errand.is_announced
    ]
    return {"errands": left}
