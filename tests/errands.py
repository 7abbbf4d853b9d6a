"""Errands in a study of any size."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

from reviewapp.steps import in_steps
from reviewapp.web import errands, waiting


@contextmanager
def held_back(monkeypatch):
    """Every errand shows its progress, which stands at a half until the event is set."""
    go_on, framed = threading.Event(), waiting.framed

    def held(*arguments, **named):
        for is_halfway in in_steps("Halfway", [False, True]):
            if is_halfway:
                go_on.wait()
        return framed(*arguments, **named)

    monkeypatch.setattr(waiting, "MANY_CASES", 0)
    monkeypatch.setattr(waiting, "wait", lambda *_: SimpleNamespace(done=()))
    monkeypatch.setattr(waiting, "framed", held)
    monkeypatch.setattr(errands, "_errands", {})
    try:
        yield go_on
    finally:
        go_on.set()
        for thread in threading.enumerate():
            if thread.name == "errand":
                thread.join()
