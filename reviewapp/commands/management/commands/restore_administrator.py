from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.urls import reverse

from reviewapp.commands.base import ProductCommand
from reviewapp.files.writing import Table
from reviewapp.studies.invitations import LIFETIME, restore_administrator


class Command(ProductCommand):
    help = "Make an account an active administrator, and print a link for its new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="", help="the full name, to make a new account")

    def handle(self, *, username: str, name: str, **options: Any) -> None:
        user, secret = restore_administrator(username=username, name=name)
        site = settings.PUBLIC_URL or "http://127.0.0.1:8000"
        link = site + reverse("invitation", args=[secret])
        self.print_table(Table(("username", "link"), [(user.username, link)]))
        self.say(f"Open the link within {LIFETIME.days} days to choose a password.")
        if not settings.PUBLIC_URL:
            self.say("If the pages are served on another port, put that in the link.")
