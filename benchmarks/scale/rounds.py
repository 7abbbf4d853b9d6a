"""Opening, analysing and freezing a round of all a study's cases, beside another release."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from benchmarks.scale.bench import Bench, Size, call


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--other", type=Path, metavar="PROGRAM", help="its `chartquorum`")


def measure(bench: Bench, options: Namespace) -> None:
    for size in options.sizes:
        print(f"A round of {size.round:,} cases on {bench}, in processor seconds")
        own = _steps(bench, size.round)
        other = options.other and _steps(replace(bench, program=options.other), size.round)
        for step, seconds in own.items():
            beside = other and f", against {other[step]:.2f}: {other[step] / seconds:.1f}× as fast"
            print(f"  {step}: {seconds:.2f}{beside or ''}", flush=True)


def _steps(bench: Bench, cases: int) -> dict[str, float]:
    with bench.site(Size(max(cases, 300), 0)) as site:
        return dict(call(site, "round_steps.take", cases))
