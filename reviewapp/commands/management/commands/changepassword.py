from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.contrib.auth.forms import SetPasswordForm

from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.access.operations import set_password
from reviewapp.commands.base import ProductCommand
from reviewapp.errors import Refused


class Command(ProductCommand):
    """In place of Django's own, which would leave the account's tokens alive and its lock on."""

    help = "Type a new password for an account."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *, username: str, **options: Any) -> None:
        if not (user := User.objects.filter(username__iexact=username).first()):
            raise Refused(f"Nobody has the username {username}.")
        password, again = getpass("New password: "), getpass("New password again: ")
        form = SetPasswordForm(user, {"new_password1": password, "new_password2": again})
        for problems in form.errors.values():
            raise Refused(problems[0])
        set_password(actor=SYSTEM, user=user, password=password)
        self.say("The password is changed.")
