"""Every command and subcommand. It fails if one is left out."""

from argparse import ArgumentParser, Namespace
from functools import partial

from benchmarks.scale import comparing
from benchmarks.scale.bench import Bench
from benchmarks.scale.comparing import MOST_GROWTH, WITHIN, Pair

FASTER, STOPPED, IN_STEP = (
    "growing faster than its job",
    "stopped at the limit, which its job allows",
    "growing no faster than its job",
)


def add_arguments(parser: ArgumentParser) -> None:
    comparing.add_arguments(parser, limit=6)


def measure(bench: Bench, options: Namespace) -> None:
    small, large = options.sizes[0], options.sizes[-1]
    growth = {"few": 1, "round": large.round / small.round, "study": large.cases / small.cases}
    found = comparing.find(bench, options, "commanding.give_all")
    comparing.report(found, partial(judge, growth=growth), [FASTER, STOPPED, IN_STEP, WITHIN])
    print(f"\nThe round is {growth['round']:.0f} times as large, the study {growth['study']:.0f}.")


def judge(pair: Pair, growth: dict[str, float]) -> str:
    job = pair.at_large["job"]
    if pair.ratio > max(MOST_GROWTH, growth[job]) or (pair.large.was_stopped and job == "few"):
        return FASTER
    if pair.large.was_stopped:
        return STOPPED
    return WITHIN if pair.ratio <= MOST_GROWTH else IN_STEP
