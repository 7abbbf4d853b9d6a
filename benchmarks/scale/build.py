"""Only build the studies, and say where they are kept."""

from argparse import Namespace

from benchmarks.scale.bench import Bench


def measure(bench: Bench, options: Namespace) -> None:
    for size in options.sizes:
        print(f"{size}: {bench.kept(size)}")
