"""How busy one real worker keeps a model server, with no setting to say how much it can take.

    python -m benchmarks.slots [--slots N] [--latency SECONDS] [--tells]

The server is a stand-in whose throughput grows as a GPU's does: with all its slots in use, a call
takes only half as long again as one that is alone. Further calls queue. It is a vLLM, which does
not say how many slots it has, or with --tells a llama-server.
"""

import argparse
import csv
import random
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

from benchmarks.registry import load_reports
from benchmarks.samples import processor_seconds
from tests.compatible_stand_in import CompatibleStandIn
from tests.installation import Installation
from tests.stand_in import StandIn

CALLS_PER_CASE = 2


def measure(arguments: argparse.Namespace, folder: Path) -> None:
    slots, cases = arguments.slots, arguments.slots * arguments.rounds
    with (folder / "reports.csv").open("w", encoding="utf-8", newline="") as file:
        texts = islice(cycle(report.text for report in load_reports().values()), cases)
        csv.writer(file).writerows([("case_id", "text"), *enumerate(texts, 1)])
    chance = random.Random(0)

    def latency(working: int) -> float:
        return float(arguments.latency * chance.uniform(0.5, 1.5) * (1 + working / slots / 2))

    with (
        StandIn(model="another") as ollama,
        CompatibleStandIn(latency=latency, slots=slots, is_vllm=not arguments.tells) as server,
        Installation(folder, CHARTQUORUM_MODEL_SERVER=server.host, OLLAMA_HOST=ollama.host) as site,
    ):
        site.table("import_reports", "s", "reports.csv")
        site.queue_run(server.model)
        worker = site.start("worker")
        while server.peak < slots and len(server.requests) < cases:
            time.sleep(0.1)
        filled_after, used = len(server.requests), processor_seconds(worker.pid)
        working = []
        # Until the worker is about to run out of cases.
        while len(server.requests) < CALLS_PER_CASE * (cases - slots):
            working.append(server.working)
            time.sleep(0.1)
        read = (len(server.requests) - filled_after) / CALLS_PER_CASE
        print(
            f"Up to {server.peak} calls were in flight. After the first {filled_after} calls the "
            f"{slots} slots were {fmean(working) / slots:.1%} busy, over {read:.0f} cases that "
            f"cost the worker {(processor_seconds(worker.pid) - used) / read * 1000:.0f} ms each."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slots", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=16, help="cases for each slot")
    parser.add_argument("--latency", type=float, default=5, help="of a call that is alone")
    parser.add_argument("--tells", action="store_true")
    with tempfile.TemporaryDirectory() as folder:
        measure(parser.parse_args(), Path(folder))


if __name__ == "__main__":
    main()
