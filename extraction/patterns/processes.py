"""Child processes that read cases for threads, so that a slow pattern holds up no other thread.

A child is kept for the next case, and ends when its parent does. A multiprocessing pool will not
do: it cannot stop one task, and its workers outlive a parent that is killed.
"""

import atexit
import gc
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

S = TypeVar("S")
P = TypeVar("P")
T = TypeVar("T")
Read = Callable[[S, Sequence[P]], T]

_idle: queue.LifoQueue["_Child"] = queue.LifoQueue()


def read_in_child(
    read: Read[S, P, T], setting: S, pieces: Sequence[P], cancellation: Cancellation
) -> T:
    """What `read(setting, pieces)` gives on a child's main thread. A setting holds a schema."""
    child = _take_idle() or _Child()
    try:
        with cancellation.ending(child.process.kill):
            values = child.ask(read, setting, pieces)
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
        self._setting: object = None

    def ask(self, read: Read[S, P, T], setting: S, pieces: Sequence[P]) -> T:
        # The child keeps the last setting, with its patterns compiled.
        new_setting = None if setting == self._setting else setting
        _send((read, new_setting, list(pieces)), cast(IO[bytes], self.process.stdin))
        self._setting = setting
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
    setting = None
    try:
        while True:
            read, new_setting, pieces = requests.get()
            setting = new_setting or setting
            _send(read(setting, pieces), sys.stdout.buffer)
    except Exception as error:
        # Not its message, which could quote a report.
        traceback.print_tb(error.__traceback__)
        print(type(error).__name__, file=sys.stderr, flush=True)
        os._exit(1)


if __name__ == "__main__":
    gc.set_threshold(20_000)  # at the usual 700, it goes over a batch's values many times
    _answer_the_parent()
