"""Signing in with a password of this installation's own."""

import secrets
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.utils.crypto import salted_hmac

from reviewapp.access.locks import lock_name
from reviewapp.access.models import User

BACKEND = f"{__name__}.Backend"


class Backend(ModelBackend):
    def user_can_authenticate(self, user: Any) -> bool:
        """Someone who leaves the hospital must not be left with an old password here."""
        return super().user_can_authenticate(user) and not user.uses_directory


def account_tried(request: Any, credentials: dict[str, Any] | None) -> str:
    """What wrong passwords are counted against. Anything else that is typed is not kept."""
    typed = (credentials or {}).get("username") or request.POST.get("username", "")
    if not typed:  # a provider's answer, which is no guess
        return secrets.token_hex()
    user = User.objects.filter(username__iexact=typed.replace("\0", "").strip()).first()
    # An unknown name locks like a real one, or the lock would tell them apart.
    return lock_name(user) if user else salted_hmac("tried", typed.casefold()).hexdigest()
