"""The benchmark of speed at two sizes.

    python -m benchmarks.scale PART [--postgres URL] [--sizes 300/50 100000/2000] [--keep FOLDER]

A part is a module with a docstring and `measure(bench, options)`, and with `add_arguments(parser)`
if it has options of its own.
"""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.scale.bench import LARGE, SMALL, Bench, Size
from tests.needs import ROOT

PARTS = [
    "build",
    "pages",
    "commands",
    "exporting",
    "cohort",
    "million",
    "writers",
    "rounds",
]


def main() -> None:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--postgres", default="", metavar="URL", help="default: SQLite")
    shared.add_argument(
        "--sizes", type=Size.parse, nargs="+", default=[SMALL, LARGE], metavar="CASES/ROUND"
    )
    shared.add_argument(
        "--keep", type=Path, default=ROOT / "build" / "scale", help="where built studies stay"
    )
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale")
    parts = parser.add_subparsers(required=True)
    for name in PARTS:
        module = import_module(f"benchmarks.scale.{name}")
        own = parts.add_parser(name, parents=[shared], help=module.__doc__.splitlines()[0])
        own.set_defaults(measure=module.measure)
        if hasattr(module, "add_arguments"):
            module.add_arguments(own)
    options = parser.parse_args()
    options.measure(Bench(options.keep.resolve(), options.postgres), options)


if __name__ == "__main__":
    main()
