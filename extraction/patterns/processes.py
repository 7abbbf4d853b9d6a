"""Child processes that read cases for threads, so that a slow pattern holds up no other thread.

A child is kept for the next case, and ends when its parent does. A multiprocessing pool will not
do: it cannot stop one task, and its workers outlive a parent that is killed.
"""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

from extraction.cancelling import Cancellation
from extraction.schema import Schema
from extraction.values import Report

T = TypeVar("T")
Read = Callable[[Schema, Sequence[Report]], T]

_idle: queue.LifoQueue["_Child"] = queue.LifoQueue()


def read_in_child(
    read: Read[T], schema: Schema, reports: Sequence[Report], cancellation: Cancellation
) -> T:
    """What `read(schema, reports)` gives on a child's main thread."""
    child = _take_idle() or _Child()
    try:
        with cancellation.ending(child.process.kill):
            values = child.ask(read, schema, reports)
    except BaseException:
        child.close()
        raise
    _idle.put(child)
    return values


class _Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is the parent's to deal with
        )
        self._schema: Schema | None = None

    def ask(self, read: Read[T], schema: Schema, reports: Sequence[Report]) -> T:
        # The child keeps the last schema, with its patterns compiled.
        new_schema = None if schema is self._schema else schema
        _send((read, new_schema, list(reports)), cast(IO[bytes], self.process.stdin))
        self._schema = schema
        values: T = pickle.load(cast(IO[bytes], self.process.stdout))
        return values

    def close(self) -> None:
        with suppress(BrokenPipeError), self.process:
            self.process.kill()


def _take_idle() -> _Child | None:
    with suppress(queue.Empty):
        while (child := _idle.get_nowait()).process.poll() is not None:
            child.close()
        return child
    return None


@atexit.register
def _close_idle() -> None:
    while child := _take_idle():
        child.close()


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _answer_the_parent() -> None:
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:  # The pipe closes however the parent ends, even in the middle of a case.
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    schema = None
    try:
        while True:
            read, new_schema, reports = requests.get()
            schema = new_schema or schema
            _send(read(schema, reports), sys.stdout.buffer)
    except Exception as error:
        # Not its message, which could quote a report.
        traceback.print_tb(error.__traceback__)
        print(type(error).__name__, file=sys.stderr, flush=True)
        os._exit(1)


if __name__ == "__main__":
    _answer_the_parent()
