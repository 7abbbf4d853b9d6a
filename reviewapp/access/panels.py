"""Managing accounts must not be a way round the blinding of a panel that one sits on."""

from django.core.exceptions import PermissionDenied
from django.db.models import Q

from reviewapp.access.actors import Actor
from reviewapp.access.models import User

WHILE_ON_A_PANEL = (
    "You are on the panel of an open round. Until it closes, you cannot make an administrator, or "
    "change how an administrator or anyone in that study signs in, since you could then see your "
    "peers' verdicts. Ask another administrator, or whoever runs this server."
)


def would_unblind(actor: Actor, user: User) -> bool:
    """Whether getting into this account could show the actor what their open round hides."""
    if actor == user or (user.is_invited and not user.is_superuser):
        return False
    if not (studies := _studies_blind_to(actor)):
        return False
    # A seat keeps its verdicts when its holder's roles are taken away.
    within = (
        Q(memberships__study__in=studies)
        | Q(waiting_roles__study_id__in=studies)
        | Q(seats__round__study__in=studies)
    )
    return user.is_superuser or User.objects.filter(within, pk=user.pk).exists()


def require_still_blind(actor: Actor, user: User) -> None:
    """Guards whatever could let the actor into the account."""
    if would_unblind(actor, user):
        raise PermissionDenied(WHILE_ON_A_PANEL)


def require_no_open_panel(actor: Actor) -> None:
    if _studies_blind_to(actor):
        raise PermissionDenied(WHILE_ON_A_PANEL)


def _studies_blind_to(actor: Actor) -> list[int]:
    if not isinstance(actor, User):
        return []
    return list(actor.seats.filter(round__closed_at=None).values_list("round__study", flat=True))
