"""Errands in a study of any size."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

from reviewapp import errands
from reviewapp.steps import in_steps


@contextmanager
def held_back(monkeypatch):
    """Every errand shows its progress, which stands at a half until the event is set."""
    go_on, whole = threading.Event(), errands.whole

    def held(*arguments, **named):
        for is_halfway in in_steps("Halfway", [False, True]):
            if is_halfway:
                go_on.wait()
        return whole(*arguments, **named)

    monkeypatch.setattr(errands, "MANY_CASES", 0)
    monkeypatch.setattr(errands, "wait", lambda *_: SimpleNamespace(done=()))
    monkeypatch.setattr(errands, "whole", held)
    monkeypatch.setattr(errands, "_errands", {})
    try:
        yield go_on
    finally:
        go_on.set()
        for thread in threading.enumerate():
            if thread.name == "errand":
                thread.join()
