from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from reviewapp import data_directory
from reviewapp.access.models import User
from reviewapp.commands.base import ProductCommand
from reviewapp.privacy.ledger import ledger_file
from reviewapp.upkeep.restoring import Restored, restore


class Command(ProductCommand):
    help = "Put a backup in place of everything here, which is itself backed up first."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        with data_directory.locked():
            restored = restore(file)
        if restored.replaced:
            self.say(f"What was here before is in {restored.replaced}.")
        self.say(
            f"Restored. Cases erased again: {restored.erased_again}. "
            "Everyone must sign in, and renew tokens."
        )
        self._say_what_is_left(restored)

    def _say_what_is_left(self, restored: Restored) -> None:
        made = f"{timezone.localtime(restored.made_at):%Y-%m-%d %H:%M %Z}"
        if not restored.knows_erasures:
            self.say(
                f"Warning: this data directory cannot know of cases erased elsewhere since {made}, "
                "when the backup was made. Any such patient is back. Add the lines of the old data "
                f"directory's file 'erasures' to {ledger_file()} and run 'chartquorum doctor', or "
                "erase each of them again."
            )
        if not User.objects.exists():
            return
        if not restored.knows_accounts:
            self.say(
                f"Warning: accounts, passwords and roles may be as they were on {made}. Deactivate "
                "whoever has left since, and check each study's People page."
            )
        if not any(user.has_a_way_in for user in User.objects.administrators()):
            self.say("No administrator can sign in. Run 'chartquorum restore_administrator'.")
