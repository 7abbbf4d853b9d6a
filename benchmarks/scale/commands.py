"""Every command and subcommand. It fails if one is left out."""

from argparse import ArgumentParser, Namespace

from benchmarks.scale import comparing
from benchmarks.scale.bench import Bench


def add_arguments(parser: ArgumentParser) -> None:
    comparing.add_arguments(parser)


def measure(bench: Bench, options: Namespace) -> None:
    comparing.compare(bench, options, "commanding.give_all")
