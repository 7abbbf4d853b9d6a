"""A case's calls as they are stored: exactly, and with nothing twice.

Most of a request is the run's system message, and most of the rest is in the call before it. So
zlib is given those as its dictionary, and stores only what is new.
"""

import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import fields

from extraction.servers import calls
from extraction.servers.interface import Request
from reviewapp.runs.models import Call, Run, RunCase

_COLUMNS = [field.name for field in fields(calls.Call) if field.name != "request"]


def recorder(run_case: RunCase) -> Callable[[calls.Call], None]:
    """Stores each call that it is given."""
    last_id: int | None = None
    shared = _system_message(run_case.run)

    def store(call: calls.Call) -> None:
        nonlocal last_id, shared
        packer = zlib.compressobj(zdict=shared)
        packed = packer.compress(_as_bytes(call.request)) + packer.flush()
        columns = {name: getattr(call, name) for name in _COLUMNS}
        row = Call.objects.create(run_case=run_case, request=packed, follows=last_id, **columns)
        last_id, shared = row.pk, _messages(call.request)

    return store


def calls_of(run: Run, case: int) -> Iterator[calls.Call]:
    """Of every try, since a retry builds on the calls that were accepted before it."""
    shared: dict[int | None, bytes] = {None: _system_message(run)}
    for row in Call.objects.filter(run_case__run=run, run_case__case=case):
        request = json.loads(zlib.decompressobj(zdict=shared[row.follows]).decompress(row.request))
        shared[row.pk] = _messages(request)
        yield calls.Call(request=request, **{name: getattr(row, name) for name in _COLUMNS})


def _system_message(run: Run) -> bytes:
    return _as_bytes(run.plan and run.plan["system"])


def _messages(request: Request) -> bytes:
    return _as_bytes(request["messages"])


def _as_bytes(data: object) -> bytes:
    """Stored calls can be read only while this stays as it is."""
    return json.dumps(data, separators=(",", ":")).encode()
