from typing import Any

from django import template
from django.conf import settings

from reviewapp.access.models import User

register = template.Library()


@register.inclusion_tag("accounts/cover.html")
def cover(user: User) -> dict[str, Any]:
    """What hides a page once its sign-in has lapsed, with this person's ways of signing in."""
    return {
        "user": user,
        "idle_seconds": int(settings.IDLE_SECONDS),
        "has_password": not user.uses_directory or bool(settings.LDAP["URL"]),
    }
