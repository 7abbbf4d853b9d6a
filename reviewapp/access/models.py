from typing import ClassVar

from django.contrib.auth.models import AbstractUser, UserManager
from django.db import models
from django.db.models.functions import Lower

from reviewapp.names import NAME_LENGTH


class AnyCaseUserManager(UserManager["User"]):
    use_in_migrations = False  # so that no migration depends on where this lives

    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username__iexact=username)

    def of_directory(self) -> "models.QuerySet[User]":
        return self.filter(uses_directory=True, is_active=True)


class User(AbstractUser):
    """An administrator is a superuser: they manage accounts and members, and read no reports."""

    first_name = last_name = None  # type: ignore[assignment]
    name = models.CharField("full name", max_length=150)
    invited_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, editable=False, related_name="+"
    )

    uses_directory = models.BooleanField("signs in with a hospital account", default=False)
    subject = models.CharField(
        "OpenID Connect subject",
        max_length=255,
        blank=True,
        help_text="Set at the first sign-in. Clear it if the person gets a new hospital account.",
    )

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

    @property
    def is_invited(self) -> bool:
        """Has an account, but has yet to choose a password."""
        return not (self.has_usable_password() or self.uses_directory or self.last_login)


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
