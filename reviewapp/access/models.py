from typing import ClassVar

from django.contrib.auth.models import AbstractUser, UserManager
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.crypto import salted_hmac

from reviewapp.access.roles import Role
from reviewapp.names import NAME_LENGTH


class AnyCaseUserManager(UserManager["User"]):
    use_in_migrations = False  # so that no migration depends on where this lives

    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username__iexact=username)

    def of_directory(self) -> "models.QuerySet[User]":
        return self.filter(uses_directory=True, is_active=True)

    def administrators(self) -> "models.QuerySet[User]":
        return self.filter(is_superuser=True, is_active=True)


class User(AbstractUser):
    """An administrator is a superuser: they manage accounts and members, and read no reports."""

    first_name = last_name = None  # type: ignore[assignment]
    name = models.CharField("full name", max_length=150)
    # Whoever made the latest link could have used it, and so may know the password.
    invited_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, editable=False, related_name="+"
    )
    # Nobody else is taken to know it: no one has made a link, or an administrator has asked.
    is_confirmed = models.BooleanField(default=True)
    # Sessions are signed with it, so adding one ends them all.
    session_generation = models.PositiveIntegerField(default=0)

    uses_directory = models.BooleanField("signs in with a hospital account", default=False)
    subject = models.CharField("OpenID Connect subject", max_length=255, blank=True)

    objects: ClassVar[AnyCaseUserManager] = AnyCaseUserManager()

    class Meta:
        ordering = ["name"]
        verbose_name = "account"
        constraints = [
            models.UniqueConstraint(
                Lower("username"),
                name="unique_username_in_any_case",
                violation_error_message="That username is taken.",
            )
        ]

    def __str__(self) -> str:
        return self.name or self.username

    def get_full_name(self) -> str:
        return str(self)

    def get_short_name(self) -> str:
        return str(self)

    def get_session_auth_hash(self) -> str:
        signed = f"{self.session_generation} {super().get_session_auth_hash()}"
        return salted_hmac("session", signed, algorithm="sha256").hexdigest()

    @property
    def is_administrator(self) -> bool:
        return self.is_superuser and self.is_active

    @property
    def has_a_way_in(self) -> bool:
        return self.uses_directory or self.has_usable_password()

    @property
    def live_invitation(self) -> "Invitation | None":
        invitation: Invitation | None = getattr(self, "invitation", None)
        return invitation if invitation and not invitation.has_expired else None

    @property
    def is_vouched_for(self) -> bool:
        """Nobody but the person, or an administrator, can get into the account."""
        return (
            self.is_confirmed
            or not (self.has_usable_password() or self.live_invitation)
            or (self.invited_by is not None and self.invited_by.is_administrator)
        )

    @property
    def is_invited(self) -> bool:
        """Has an account, but has yet to choose a password."""
        return not (self.has_a_way_in or self.last_login)


class Invitation(models.Model):
    """The one link with which an account's password can be chosen. Only its hash is kept."""

    user = models.OneToOneField(User, models.CASCADE, related_name="invitation")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    sent_to = models.EmailField(blank=True)

    def __str__(self) -> str:
        return f"invitation of {self.user}"

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()


class WaitingRole(models.Model):
    """A role that gives nothing until an administrator has confirmed the person."""

    user = models.ForeignKey(User, models.CASCADE, related_name="waiting_roles")
    study_id = models.BigIntegerField()  # no foreign key, as studies are built on this app
    role = models.CharField(max_length=20, choices=Role)
    given_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["role"]
        constraints = [
            models.UniqueConstraint(fields=["user", "study_id", "role"], name="one_waiting_role")
        ]

    def __str__(self) -> str:
        return f"{self.user} waiting to be {self.role}"


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=NAME_LENGTH)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    used_on = models.DateField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name
