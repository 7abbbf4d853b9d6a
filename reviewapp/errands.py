"""An errand is a request that a thread answers, while whoever made it is shown progress.

It is no job, and nothing of it is stored: every operation is all or nothing, so a restart loses
only the answer.
"""

import logging
import mmap
import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from django.contrib.messages.storage.base import Message
from django.db import connection
from django.http import HttpResponseBase, StreamingHttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from reviewapp.steps import Steps, watching
from reviewapp.studies.models import Study

logger = logging.getLogger(__name__)

MANY_CASES = 1000
PATIENT_SECONDS = 0.3  # what is done by then needs no progress
# A hidden tab asks once a minute. A click or a file waits for someone who has gone to other pages.
ASKED_SECONDS, KEPT_SECONDS = 90, 30 * 60
AT_ONCE = 6  # enough that a quick page seldom waits for others that are slow
PIECE_BYTES = 1 << 16
PROCESS = secrets.token_hex(4)  # begins each token, so that one from before a restart is known


class Kind(Enum):
    PAGE = auto()
    PART = auto()  # of a page that is open
    FILE = auto()
    CLICK = auto()
    CALL = auto()  # of the API

    @property
    def has_own_address(self) -> bool:
        return self in (Kind.FILE, Kind.CLICK, Kind.CALL)


class Messages(list[Message]):
    """In place of the session's, since the request that began an errand has been answered."""

    def add(self, level: int, message: str, extra_tags: str = "") -> None:
        self.append(Message(level, message, extra_tags))


@dataclass(eq=False)
class Errand:
    kind: Kind
    user_id: int
    study_id: int
    address: str
    asked: object  # all that tells it from another request to that address
    title: str = ""  # this and the next three are for a browser
    rights: object = None  # the person's, at the time
    came_from: str = ""
    messages: Messages = field(default_factory=Messages)
    token: str = field(default_factory=lambda: PROCESS + secrets.token_hex(12))
    began_at: datetime = field(default_factory=timezone.now)
    steps: Steps = field(default_factory=lambda: Steps("Waiting for its turn"))
    answer: Future[HttpResponseBase] = field(default_factory=Future)
    content: mmap.mmap | None = None  # of a file, which has no name on the disk
    is_awaited: bool = False  # someone has been told to wait for it
    is_announced: bool = False  # and then that it is ready
    touched_at: float = field(default_factory=time.monotonic)

    @property
    def is_part(self) -> bool:
        return self.kind is Kind.PART

    @property
    def seconds(self) -> int:
        return int((timezone.now() - self.began_at).total_seconds())

    @property
    def is_abandoned(self) -> bool:
        untouched = time.monotonic() - self.touched_at
        if self.kind.has_own_address:
            return self.answer.done() and untouched > KEPT_SECONDS
        return untouched > ASKED_SECONDS

    @property
    def error(self) -> BaseException | None:
        has_ended = self.answer.done() and not self.answer.cancelled()
        return self.answer.exception() if has_ended else None

    def ends_at_once(self) -> bool:
        """Within a moment, and with nobody else waiting for it. Any other is collected later."""
        if not wait([self.answer], PATIENT_SECONDS).done:
            self.is_awaited = True
        return not self.is_awaited

    def touch(self) -> None:
        self.touched_at = time.monotonic()

    def file(self) -> StreamingHttpResponse:
        """As often as it is asked for, since a long download can break off."""
        content = self.content
        assert content
        pieces = (content[at : at + PIECE_BYTES] for at in range(0, len(content), PIECE_BYTES))
        headers = {**self.answer.result().headers, "Content-Length": len(content)}
        return StreamingHttpResponse(pieces, headers=headers)


_errands: dict[str, Errand] = {}
_lock = threading.Lock()
# Each kind of reading has its own, so that no page waits for an export. A click waits for nothing.
_turns = {kind: threading.Semaphore(AT_ONCE) for kind in Kind if kind is not Kind.CLICK}


def is_small(study: Study) -> bool:
    """Its requests need no errands."""
    return not study.cases.order_by()[MANY_CASES:].exists()


def errands_of(user_id: int, study_id: int) -> Iterator[Errand]:
    for errand in list(_errands.values()):
        if errand.is_abandoned:
            if forget(errand) and errand.error:
                logger.error("A request that nobody waited for failed", exc_info=errand.error)
        elif (errand.user_id, errand.study_id) == (user_id, study_id):
            yield errand


def find(user_id: int, study_id: int, token: str) -> Errand | None:
    return next((one for one in errands_of(user_id, study_id) if one.token == token), None)


def begin(errand: Errand, work: Callable[[], HttpResponseBase]) -> Errand:
    """Or give the same one that is under way, which a double click or a reload has begun."""
    with _lock:
        for other in errands_of(errand.user_id, errand.study_id):
            if (other.kind, other.address) != (errand.kind, errand.address) or other.answer.done():
                continue
            if other.asked == errand.asked:
                other.is_awaited = True
                other.messages += errand.messages
                return other
            if other.is_part and other.answer.cancel():  # its form has been typed in
                forget(other)
        _errands[errand.token] = errand
    # A daemon, so that stopping the server does not wait for it.
    threading.Thread(target=_run, args=[errand, work], name="errand", daemon=True).start()
    return errand


def forget(errand: Errand) -> bool:
    """It says whether this call was the one to do so."""
    errand.answer.cancel()
    return _errands.pop(errand.token, None) is not None


def _run(errand: Errand, work: Callable[[], HttpResponseBase]) -> None:
    with nullcontext() if errand.kind is Kind.CLICK else _turns[errand.kind]:
        if not errand.answer.set_running_or_notify_cancel():
            return
        errand.steps.doing = Steps.doing
        errand.answer.add_done_callback(lambda _: errand.touch())
        try:
            with watching(errand.steps):
                errand.answer.set_result(whole(errand, work))
        except Exception as error:  # it is raised to whoever collects the answer
            errand.answer.set_exception(error)
        finally:
            connection.close()


def whole(errand: Errand, work: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    """Templates and streams put work off, which must not be left to whoever collects them."""
    response = work()
    if isinstance(response, TemplateResponse):
        response.render()
    elif isinstance(response, StreamingHttpResponse):
        with tempfile.TemporaryFile() as file:
            file.writelines(response)
            if source := getattr(response, "file_to_stream", None):
                source.close()
            file.flush()
            errand.content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return response
