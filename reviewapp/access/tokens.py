"""Tokens for the API. Each is shown once, and only its hash is kept."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from reviewapp.access.models import Token, User
from reviewapp.audit.log import record
from reviewapp.names import new_name

LIFETIME = timedelta(days=90)


@transaction.atomic
def create_token(*, actor: User, name: str) -> str:
    secret = f"cq_{secrets.token_urlsafe(32)}"
    token = actor.tokens.create(
        name=new_name(name, among=actor.tokens.all()),
        digest=digest_of(secret),
        expires_at=timezone.now() + LIFETIME,
    )
    record(actor, "token.create", token=token.pk)
    return secret


@transaction.atomic
def revoke_token(*, actor: User, token_id: int) -> None:
    if actor.tokens.filter(pk=token_id).delete()[0]:
        record(actor, "token.revoke", token=token_id)


def holder_of(secret: str) -> User | None:
    now = timezone.now()
    live = Token.objects.filter(digest=digest_of(secret), expires_at__gt=now, user__is_active=True)
    token = live.select_related("user").first()
    if token and token.used_on != now.date():
        live.update(used_on=now.date())
    return token.user if token else None


def digest_of(secret: str) -> str:
    """A token is random, so it needs neither a salt nor a slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()
