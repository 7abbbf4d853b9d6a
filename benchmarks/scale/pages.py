"""Every page, click and API route. It fails if one is left out."""

from argparse import ArgumentParser, Namespace

from benchmarks.scale import comparing
from benchmarks.scale.bench import Bench
from benchmarks.scale.comparing import GROWS, MOST_GROWTH, WITHIN, Pair

DOWNLOAD, BACKGROUND = "growing no faster than the file that it gives", "with progress"
AT_ONCE = "growing in the background, but over before its progress would show"


def add_arguments(parser: ArgumentParser) -> None:
    comparing.add_arguments(parser, limit=5)


def measure(bench: Bench, options: Namespace) -> None:
    found = comparing.find(bench, options, "browsing.visit_all")
    comparing.report(found, judge, [GROWS, DOWNLOAD, AT_ONCE, BACKGROUND, WITHIN])


def judge(pair: Pair) -> str:
    if pair.large.shows_progress:
        return BACKGROUND
    if pair.large.was_stopped:
        return GROWS
    if pair.ratio <= MOST_GROWTH:
        return WITHIN
    if pair.at_large["is_errand"]:
        return AT_ONCE
    small, large = (found["file_bytes"] for found in (pair.at_small, pair.at_large))
    return DOWNLOAD if small and pair.ratio <= large / small else GROWS
