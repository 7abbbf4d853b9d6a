"""Which commands may start a new installation. To the others, a missing one is a mistyped path."""

from pathlib import Path

from django.core.management import find_commands

_STARTERS = ("demo", "migrate", "restore", "serve", "worker")


def needs_an_installation(command: str) -> bool:
    own = find_commands(str(Path(__file__).with_name("management")))
    return command in own and command not in _STARTERS and not command.startswith("import_")


def no_installation(where: object) -> str:
    return (
        f"There is no ChartQuorum database in {where}. Check CHARTQUORUM_DATA and DATABASE_URL. "
        "To start a new one, run 'chartquorum serve' or 'chartquorum migrate'."
    )
