"""Opening every address and sending every form, in the site's process.

Addresses come from Django's resolver, and forms from the pages. What a click changes is undone.
"""

import gc
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch
from urllib.parse import urljoin, urlsplit

import lxml.html
from django.db import connection
from django.test import Client
from django.urls import resolve, reverse

from benchmarks.scale.timing import Timing, noting_failure, timed
from benchmarks.scale.visits import QUERIES, STATUSES, VISITORS, Click, clicks_in
from benchmarks.scale.world import World, forget_all, make_world
from reviewapp import errands
from reviewapp.access.tokens import create_token
from reviewapp.privacy import finishing
from reviewapp.upkeep import integrity
from tests.routes import routes

HTMX = {"HX-Request": "true"}
QUICK_SECONDS, TRIES = 0.05, 2
PAGE_SECONDS = 2  # given to a page that shows its progress


@dataclass
class Browser:
    world: World
    wanted: Callable[[str], object]
    limit: float
    page_limit: float
    results: dict[str, dict[str, Any]] = field(default_factory=dict)
    forms: dict[str, dict[str, Any]] = field(default_factory=dict)
    parts: set[str] = field(default_factory=set)  # the addresses that only htmx posts to
    clients: dict[str, Client] = field(default_factory=dict)

    def warm_up(self) -> None:
        """Or the first page to be timed would pay for all that a process loads once."""
        self._client("home").get(reverse("home"))

    def open(self, name: str, address: str, label: str, *, is_part: bool = False) -> int:
        client, headers = self._client(name), HTMX if is_part else {}
        response = self._measure(label, lambda: client.get(address, headers=headers))
        if response is None:
            return 200
        if response.status_code == 200 and "html" in response.get("Content-Type", ""):
            self._look_through(address, response.getvalue(), follow=not is_part)
        return response.status_code

    def send(self, name: str, address: str, click: Click) -> int:
        client = self._client(name)
        kind = {"content_type": "application/json"} if click.is_json else {}
        headers = HTMX if click.is_part or name in self.parts else {}

        def post() -> Any:
            with _undone(client):
                return client.post(address, click.data, headers=headers, **kind)

        response = self._measure(f"{name}, sent", post)
        return 200 if response is None else response.status_code

    def _look_through(self, address: str, html: bytes, *, follow: bool) -> None:
        """Keeps its forms for later, and fetches the parts that load by themselves."""
        page = lxml.html.fromstring(html or b"<p/>")
        forms = {
            form: _filled_in(form) for form in page.xpath("//form[@method='post' or @hx-post]")
        }
        largest = max(forms.values(), key=len, default={})
        sent = [
            (target, filled)
            for form, filled in forms.items()
            for target in (form.action or "", *form.xpath(".//@formaction"))
        ]
        parts = page.xpath("//*[not(self::form)]/@hx-post")
        self.parts.update(_name_of(urljoin(address, target)) for target in parts)
        sent += [(target, largest) for target in parts]
        for target, filled in sent:
            self.forms.setdefault(_name_of(urljoin(address, target)), filled)
        for part in page.xpath("//*[@hx-trigger='load']/@hx-get") if follow else ():
            target = urljoin(address, part)
            if (label := f"{_name_of(target)}, loaded later") not in self.results:
                self.open(_name_of(target), target, label, is_part=True)

    def _measure(self, label: str, request: Callable[[], Any]) -> Any:
        """First with nothing kept in memory, and then again. Of what is quick, the best try."""
        responses, lengths = [], []

        def fetch() -> None:
            responses.append(response := request())
            assert "/sign-in/?" not in response.get("Location", ""), f"{label}: signed out"
            if response.streaming:
                lengths.append(len(response.getvalue()))

        def best(before: Callable[[], object], limit: float) -> Timing:
            timings: list[Timing] = []
            while len(timings) < TRIES and all(one.processor < QUICK_SECONDS for one in timings):
                before()
                timings.append(timed(fetch, limit))
            return min(timings)

        gc.freeze()  # or a request would now and then pay for sweeping what others have left
        forget_all()
        with _errands(are_done=False) as begun:
            first = timed(fetch, self.limit)
        limit, shown = self.limit, None
        if begun:
            shown = self._until_progress(request)
            responses.clear()
            # A page is let go on, since what it keeps in memory makes the next visit quick.
            is_page = label.count(", sent") == 0 and begun[0].kind is not errands.Kind.FILE
            limit = self.page_limit if is_page else errands.PATIENT_SECONDS
        with _errands(are_done=True):
            if begun or first.processor < QUICK_SECONDS:
                first = best(forget_all, limit)
            is_download = responses and responses[0].streaming
            again = first if first.was_stopped or is_download else best(lambda: None, limit)
        status = responses[0].status_code if responses else None
        if status != 405:
            first, again = (_waited(work, shown) for work in (first, again))
            self.results[label] = {"first": first, "again": again, "status": status}
            self.results[label] |= {"file_bytes": max(lengths, default=0), "is_errand": bool(begun)}
            print(f"{label}: {first.processor:.3f} {again.processor:.3f}", file=sys.stderr)
        return responses[0] if responses else None

    def _until_progress(self, request: Callable[[], Any]) -> Timing:
        def fetch() -> None:
            if (response := request()).status_code == 302:
                response = response.client.get(response.url)
            assert response.status_code == 202 or "<progress" in response.text

        with _errands(are_done=False):
            return timed(fetch, self.limit)

    def _client(self, name: str) -> Client:
        person = VISITORS.get(name, "coordinator")
        if person not in self.clients:
            client = self.clients[person] = Client(
                HTTP_HOST="localhost", HTTP_PREFER="respond-async", raise_request_exception=False
            )
            if user := self.world.people.get(person):
                client.force_login(user)
                secret = create_token(actor=user, name="Timing")
                client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {secret}"
        return self.clients[person]


def visit_all(model: str, only: str, limit: float, earlier: dict[str, Any]) -> dict[str, Any]:
    """Timings by label, and the addresses that could be neither opened nor sent anything.

    `earlier` is what this gave at a smaller size, whose forms do for a page that is not finished.
    """
    world = make_world(model)
    # Health has a thread check SQLite's file, whose time would be counted for the next requests.
    with patch.object(integrity, "check"):
        return visit(world, clicks_in(world), only, limit, earlier)


def visit(
    world: World, clicks: dict[str, Click], only: str, limit: float, earlier: dict[str, Any]
) -> dict[str, Any]:
    browser = Browser(world, re.compile(only).search, limit, min(limit, PAGE_SECONDS))
    addresses = {
        name: reverse(name, kwargs={key: ids[key] for key in parameters})
        for name, parameters in routes()
        for ids in [world.ids | world.particular.get(name, {})]
        if browser.wanted(name)
    }
    left_out: dict[str, object] = {}
    browser.warm_up()
    for name, address in addresses.items():
        with noting_failure(name, left_out):
            status = browser.open(name, address, name)
            if status >= 400 and status != STATUSES.get(name):
                left_out[name] = status
            for query in QUERIES.get(name, ()):
                browser.open(name, f"{address}?{query}", f"{name}?{query}")
    browser.forms = earlier.get("forms", {}) | browser.forms
    for name, address in addresses.items():
        if name in clicks or name in browser.forms:
            # Its own address is that of the largest round or run, which a form's need not be.
            filled, click = browser.forms.get(name, {}), clicks.get(name, Click())
            with noting_failure(name, left_out):
                status = browser.send(name, address, click._replace(data=filled | click.data))
                if status in (401, 403, 404, 405) or status >= 500:
                    left_out[name] = status
                elif left_out.get(name) == 405:
                    del left_out[name]
    return {"results": browser.results, "left_out": left_out, "forms": browser.forms}


@contextmanager
def _errands(*, are_done: bool) -> Iterator[list[errands.Errand]]:
    """Either never begun, or done in this thread, where they can be timed, stopped and undone."""
    begun = []

    def begin(errand: errands.Errand, work: Callable[[], Any]) -> errands.Errand:
        begun.append(errand)
        errands._errands[errand.token] = errand
        if are_done:
            errand.answer.set_result(errands.whole(errand, work))
        return errand

    with (
        patch.multiple(errands, begin=begin, PATIENT_SECONDS=0),
        patch.dict(errands._errands),
    ):
        yield begun


def _waited(work: Timing, progress: Timing | None) -> Timing:
    """For the outcome, or for as long as the page is patient and then for its progress."""
    patience = errands.PATIENT_SECONDS
    if progress is None or work.processor < patience:
        return work
    return Timing(
        patience + progress.processor, patience + progress.clock, progress.queries, False, True
    )


def _name_of(address: str) -> str:
    return resolve(urlsplit(address).path).url_name


def _filled_in(form: lxml.html.FormElement) -> dict[str, Any]:
    """As it stands, with its first button pressed."""
    filled: dict[str, Any] = {}
    for name, value in form.form_values():
        filled.setdefault(name, []).append(value)
    for button in form.xpath("(.//button)[1][@name]"):
        filled[button.get("name")] = button.get("value", "")
    return filled


@contextmanager
def _undone(client: Client) -> Iterator[None]:
    """Not with `atomic`, within which the product keeps nothing in memory."""
    cookies = deepcopy(client.cookies)
    connection.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)
    try:
        # Neither database can vacuum within a transaction.
        with patch("django.db.transaction.on_commit"), patch.object(finishing, "_vacuum"):
            yield
    finally:
        connection.rollback()
        connection.set_autocommit(True)
        client.cookies = cookies
