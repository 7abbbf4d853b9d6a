"""A page that reads all of a large study is made in the background, while another shows progress.

Nothing is stored, so this is no job: a thread of the web process runs the view, and the browser
that is waiting collects what it gives.
"""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any

from django.db import connection
from django.http import HttpResponseBase
from django.template.response import TemplateResponse
from django_htmx.http import HttpResponseClientRefresh

from reviewapp.runs.keeping import kept
from reviewapp.steps import Steps, watched
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request, View

MANY_CASES = 2000
PATIENT_SECONDS = 0.5
# A page is dropped unless it is asked after, which a hidden tab does once a minute, and collected.
ASKED_SECONDS, COLLECTED_SECONDS = 90, 5
POLL = "waiting"  # the id of the element that asks after it

_threads = ThreadPoolExecutor(2, "page")


@dataclass
class _Making:
    response: Future[HttpResponseBase]
    steps: Steps
    asked_at: float = field(default_factory=time.monotonic)
    is_announced: bool = False


_makings: dict[tuple[str | None, str], _Making] = {}  # by session and address


def may_take_long(view: View) -> View:
    """It goes under `study_page`, so that whoever collects the page is checked again."""

    @wraps(view)
    def patiently(request: Request, study: Study, **ids: Any) -> HttpResponseBase:
        is_poll = request.htmx.trigger == POLL
        is_page = request.method == "GET" and not request.htmx and "download" not in request.GET
        if not (is_poll or (is_page and kept(study.pk, "cases", study.cases.count) > MANY_CASES)):
            return view(request, study, **ids)
        _forget_the_abandoned()
        key = request.session.session_key, request.get_full_path()
        making = _makings.pop(key, None)
        # Whoever opens it anew may have changed something since that one was begun.
        if making is None or not (is_poll or making.is_announced):
            if making:
                making.response.cancel()
            steps, work = Steps(), partial(view, request, study, **ids)
            making = _Making(_threads.submit(_make, work, steps), steps)
        is_done = bool(wait([making.response], PATIENT_SECONDS).done)
        if is_done and not is_poll:
            return _for(request, making.response.result())
        making.asked_at, making.is_announced, _makings[key] = time.monotonic(), is_done, making
        if is_done:
            return HttpResponseClientRefresh()
        template = "parts/waiting.html" if is_poll else "waiting.html"
        return TemplateResponse(request, template, {"steps": making.steps, "poll": POLL})

    return patiently


def _make(work: "partial[HttpResponseBase]", steps: Steps) -> HttpResponseBase:
    watched.set(steps)
    try:
        return work()
    finally:
        connection.close()


def _for(request: Request, response: HttpResponseBase) -> HttpResponseBase:
    """With this request's messages and CSRF token."""
    if not isinstance(response, TemplateResponse):
        return response
    template, context = response.template_name, response.context_data
    return TemplateResponse(request, template, context, status=response.status_code)


def _forget_the_abandoned() -> None:
    for key, making in list(_makings.items()):
        seconds = COLLECTED_SECONDS if making.is_announced else ASKED_SECONDS
        if time.monotonic() - making.asked_at > seconds:
            making.response.cancel()
            _makings.pop(key, None)
