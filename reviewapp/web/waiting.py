"""In a large study, what takes long is done as an errand, and the browser shows its progress.

A page, or a part of one, shows that in its own place. A click or a download is sent on to an
address of its own, which can be reloaded and left. Each then ends as it would have at once.
"""

import hashlib
import time
from collections.abc import Callable
from copy import copy
from functools import partial, wraps
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh

from reviewapp import errands
from reviewapp.access.roles import Permission
from reviewapp.errands import PROCESS, Errand, Kind, Messages, errands_of, forget
from reviewapp.runs.keeping import last_change, was_erased_from
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request, View, frame, framed, study_page

COLLECTED_SECONDS = 5


def may_take_long(
    click: str = "", *, file: bool = False, part: bool = False
) -> Callable[[View], View]:
    """It goes under `study_page`, and by itself covers opening the page.

    `click` says what sending its form does. With `file`, opening it gives a download. With `part`
    it covers what htmx asks too, whose target must be swapped for the whole of the reply.
    """

    def kind_of(request: Request) -> Kind | None:
        if request.htmx:
            return Kind.PART if part else None
        if request.method == "POST":
            return Kind.CLICK if click else None
        return Kind.FILE if file else Kind.PAGE

    def decorate(view: View) -> View:
        @wraps(view)
        def patiently(request: Request, study: Study, **ids: Any) -> HttpResponseBase:
            kind = kind_of(request)
            if not kind or errands.is_small(study):
                return view(request, study, **ids)
            if kind is Kind.PAGE and (ready := _announced_page(request, study)):
                return _outcome(request, ready)
            title = {Kind.CLICK: click, Kind.FILE: "Making the file"}.get(kind, "One moment")
            errand = _begin(request, study, kind, title, partial(framed, view, study=study, **ids))
            if errand.ends_at_once():
                return _outcome(request, errand)
            if kind.has_own_address:
                return redirect("waiting", study.pk, errand.token)
            return _progress(request, errand)

        return patiently

    return decorate


@study_page(Permission.ENTER, open_to_panel=True)
def waiting(request: Request, study: Study, token: str) -> HttpResponseBase:
    errand = errands.find(request.user.pk, study.pk, token)
    if not errand or errand.kind is Kind.CALL:
        return _gone(request, "part" in request.GET, was_restarted=not token.startswith(PROCESS))
    errand.touch()
    if not errand.answer.done():
        return _progress(request, errand)
    if request.htmx and not errand.is_part:
        errand.is_announced = errand.kind is Kind.PAGE
        return HttpResponseClientRefresh()
    if not _may_collect(request, study, errand):
        forget(errand)
        return _gone(request, errand.is_part, was_withheld=True)
    if errand.content:
        errand.is_announced = True
        if "file" in request.GET:
            return errand.file()
        return TemplateResponse(request, "waiting/file.html", {"errand": errand})
    if not request.htmx and _status_of(errand) == 200:  # a form, which is sent to where it stands
        errand.is_announced = True
        return redirect(errand.address)
    return _outcome(request, errand)


def _begin(request: Request, study: Study, kind: Kind, title: str, view: View) -> Errand:
    form = [pair for pair in request.POST.lists() if pair[0] != "csrfmiddlewaretoken"]
    # What is being read will not do for someone who has changed the study since it was begun.
    asked = form, None if kind is Kind.CLICK else last_change(study.pk)
    referrer = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(referrer, request.get_host())
    errand = Errand(
        *(kind, request.user.pk, study.pk, request.get_full_path()),
        asked=hashlib.sha256(repr(asked).encode()).digest(),
        title=title,
        rights=frame(request.user, study),
        came_from=referrer if is_ours else reverse("study", args=[study.pk]),
        messages=Messages(messages.get_messages(request) if kind is Kind.PAGE else ()),
    )
    own: Any = copy(request)
    own._messages = errand.messages
    return errands.begin(errand, partial(view, own))


def _announced_page(request: Request, study: Study) -> Errand | None:
    """The one that the browser has just been told to come for."""
    for errand in errands_of(request.user.pk, study.pk):
        is_due = errand.is_announced and time.monotonic() - errand.touched_at < COLLECTED_SECONDS
        is_here = errand.address == request.get_full_path() and not errand.content
        if is_due and is_here and _may_collect(request, study, errand):
            return errand
    return None


def _may_collect(request: Request, study: Study, errand: Errand) -> bool:
    """What holds values is not for someone whose rights have changed, nor after an erasure."""
    return _status_of(errand) != 200 or (
        errand.rights == frame(request.user, study)
        and not was_erased_from(study.pk, since=errand.began_at)
    )


def _status_of(errand: Errand) -> int:
    return 500 if errand.error else errand.answer.result().status_code


def _outcome(request: Request, errand: Errand) -> HttpResponseBase:
    if not forget(errand):  # another tab has just had it
        return _gone(request, errand.is_part)
    response = errand.answer.result()
    if not isinstance(response, TemplateResponse):  # which has shown them
        for message in errand.messages:
            messages.add_message(request, message.level, message.message, message.extra_tags)
    return errand.file() if errand.content else response


def _progress(request: Request, errand: Errand) -> HttpResponse:
    return _shown(request, "progress" if request.htmx else "page", {"errand": errand})


def _gone(request: Request, is_part: bool, **why: bool) -> HttpResponse:
    if request.htmx and not is_part:
        return HttpResponseClientRefresh()
    return _shown(request, "lost" if request.htmx else "gone", why)


def _shown(request: Request, name: str, context: dict[str, Any]) -> HttpResponse:
    # In place of any `hx-select` that is meant for the outcome.
    headers = {"HX-Reselect": ".waiting"}
    return TemplateResponse(request, f"waiting/{name}.html", context, headers=headers)
