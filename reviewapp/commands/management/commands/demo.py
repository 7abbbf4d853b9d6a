from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import call_command

from reviewapp.audit import guards
from reviewapp.commands.arguments import at_least_one
from reviewapp.commands.base import ProductCommand
from reviewapp.commands.serving import add_address, serve
from reviewapp.data_directory import EXAMPLE_FOLDER
from reviewapp.errors import Refused
from reviewapp.example import study as example
from reviewapp.privacy.ledger import ledger_file
from reviewapp.upkeep.roster import roster_file


class Command(ProductCommand):
    help = "Serve an example study of synthetic patients, from a data directory of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address(parser)
        parser.add_argument("--reset", action="store_true", help="erase it and start again")
        parser.add_argument("--cases", type=at_least_one, default=300, help="default: 300")

    def handle(self, **options: Any) -> None:
        # cli.py makes the switch. Reached any other way, this would run on real data.
        if settings.DATA_DIR.name != EXAMPLE_FOLDER:
            raise Refused("Start the example with `chartquorum demo`.")

        files = settings.DATA_DIR / "files"

        def greeting(url: str) -> str:
            if options["reset"]:
                _start_afresh()
            if not example.exists():
                self.say(f"Making an example study of {options['cases']} synthetic cases ...")
                example.build(options["cases"])
                example.write_files(options["cases"], files)
            example.add_administrator()
            sign_ins = [
                f"  {username:<13} {password}   {example.PURPOSES[username]}"
                for username, password in example.new_passwords().items()
            ]
            head = f"  {'username':<13} {'password':<{example.PASSWORD_LENGTH}}"
            last = f"\nIts reports and outcomes, to try an import with, are in {files}"
            return "\n".join([f"\nThe example study is at {url}/\n", head, *sign_ins, last])

        # Inside the greeting, so that a port in use leaves the running demo's passwords alone.
        serve(options["host"], options["port"], greeting=greeting)


def _start_afresh() -> None:
    guards.take_down()  # the audit record goes too; `flush` ends by putting them up again
    call_command("flush", interactive=False, verbosity=0)
    for file in (ledger_file(), roster_file()):
        file.unlink(missing_ok=True)
