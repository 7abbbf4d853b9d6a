"""ChartQuorum's replies beside the paper's arrangement, and beside the full form of 0.1.0.

    python -m benchmarks.speed --tokenizer FILE
    python -m benchmarks.speed --model NAME --keep DIR [--arms short full paper]

The first counts output tokens for the same values. It needs tiktoken, and Llama 3's
tokenizer.model, which is in the llama-models package. The second reads TCGA reports on a real
Ollama, and times each from the first request to its stored values. It keeps each reading in DIR,
so it can be stopped and resumed; a report that is interrupted is timed only for what was left.
"""

import argparse
import base64
import os
import re
from collections.abc import Callable
from pathlib import Path

import django
from django.core.management import call_command

from benchmarks.model_accuracy import NOT_COVERED
from benchmarks.registry import load_registry, load_reports, matches
from benchmarks.samples import consultations, draw, options
from benchmarks.speed.paper import PAPER, Paper
from benchmarks.speed.timing import Arm, Bench, Reading
from benchmarks.speed.tokens import tokens_by_form
from extraction.llm.plan import make_plan
from extraction.llm.server import Server
from extraction.parsing import parse_value
from extraction.schema import Schema, built_in_schema
from extraction.schema.variants import ReplyStyle
from reviewapp import data_directory

ARMS = [*map(str, ReplyStyle), PAPER]
TIMEOUT = 3600
# How Llama 3 splits a text before it looks for tokens.
_PIECES = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def llama_3_counter(path: Path) -> Callable[[str], int]:
    import tiktoken  # type: ignore[import-not-found]

    pairs = map(str.split, path.read_text().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in pairs}
    encoding = tiktoken.Encoding(
        "llama3", pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={}
    )
    return lambda text: len(encoding.encode(text))


def count_tokens(schema: Schema, count: Callable[[str], int]) -> None:
    reports = list(load_reports().values())
    for title, cases in {
        "TCGA reports": [[report] for report in reports],
        "with a consultation": list(zip(reports, consultations().values(), strict=False)),
    }.items():
        tokens = tokens_by_form(schema, cases, count)
        print(f"{title}, {len(cases)} cases")
        for arm, total in tokens.items():
            print(f"  {arm:6}{total / len(cases):5.0f} tokens  {total / tokens[PAPER]:.3f}")


def read_reports(schema: Schema, arguments: argparse.Namespace) -> None:
    folder = arguments.keep / re.sub(r"[/:]", "-", arguments.model)
    bench = Bench(_arms(schema, folder, arguments), folder, arguments.server_pid)
    reports = dict(list(draw(arguments).items())[: arguments.first])
    # Arms take turns by blocks, since each change of arm empties the server's cache.
    for start in range(0, len(reports), arguments.block):
        for arm in arguments.arms:
            bench.take_turn(arm, dict(list(reports.items())[start : start + arguments.block]))
    for arm in arguments.arms:
        readings = {case: reading for case in reports if (reading := bench.kept(arm, case))}
        print(f"{arm}, {len(readings)} reports\n  {_cost(readings)}\n  {_score(schema, readings)}")


def _arms(schema: Schema, folder: Path, arguments: argparse.Namespace) -> dict[str, Arm]:
    os.environ.pop("DATABASE_URL", None)
    os.environ.update(
        DJANGO_SETTINGS_MODULE="reviewapp.settings",
        CHARTQUORUM_DATA=str(folder / "data"),
        CHARTQUORUM_CALL_TIMEOUT=str(TIMEOUT),
        CHARTQUORUM_MODEL_SERVER="",
        OLLAMA_HOST=arguments.host,
    )
    data_directory.create()
    django.setup()
    call_command("migrate", verbosity=0)
    # These need Django to be set up.
    from benchmarks.speed.ours import Ours
    from reviewapp.runs.planning import ModelOptions

    server, model, threads = (
        Server(arguments.host, timeout=TIMEOUT),
        arguments.model,
        arguments.threads,
    )
    return {
        "short": Ours(server, model, ModelOptions(threads=threads)),
        "full": Ours(server, model, ModelOptions(threads=threads, variant="every_field")),
        PAPER: Paper(server, schema, make_plan(schema, server.describe(model), threads=threads)),
    }


def _cost(readings: dict[str, Reading]) -> str:
    calls = [call for reading in readings.values() for call in reading.calls]
    return (
        f"{sum(reading.seconds for reading in readings.values()):.0f} s by the clock, of which "
        f"{sum(call.prompt_seconds for call in calls):.0f} s reading prompts; "
        f"{sum(reading.server_seconds for reading in readings.values()):.0f} s of the server's "
        f"processor; {sum(call.prompt_tokens for call in calls)} tokens in and "
        f"{sum(call.output_tokens for call in calls)} out; "
        f"{sum(bool(call.failure) for call in calls)} of {len(calls)} calls failed"
    )


def _score(schema: Schema, readings: dict[str, Reading]) -> str:
    registry = load_registry()
    right = [
        key in reading.found
        and matches(key, label, parse_value(schema.by_key[key], reading.found[key]))
        for case, reading in readings.items()
        for key, label in registry[case].items()
    ]
    invented = [key in reading.found for reading in readings.values() for key in NOT_COVERED]
    return (
        f"{sum(right)} of {len(right)} registry matches; "
        f"{sum(invented)} of {len(invented)} invented"
    )


def main() -> None:
    parser = options(__doc__, model="smollm2:1.7b-q4_K_M", reports=20)
    parser.add_argument("--tokenizer", type=Path)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    parser.add_argument("--first", type=int, help="read only so many of the reports that are drawn")
    parser.add_argument("--block", type=int, default=5, help="reports before the next arm's turn")
    parser.add_argument("--server-pid", type=int, help="the process that runs the model, on Linux")
    arguments = parser.parse_args()
    if not (arguments.tokenizer or arguments.keep):
        parser.error("give --tokenizer, --keep or both")
    if arguments.tokenizer:
        count_tokens(built_in_schema(), llama_3_counter(arguments.tokenizer))
    if arguments.keep:
        read_reports(built_in_schema(), arguments)


if __name__ == "__main__":
    main()
