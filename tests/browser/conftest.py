"""Real Chromium, on pages served from the test's own database.

With SCREENSHOTS set to a folder, `shoot` saves pictures there.
"""

import os
from pathlib import Path

import pytest

from tests import needs
from tests.factories import PASSWORD

LAPTOP = {"width": 1366, "height": 768}
# The first takes much less processor time.
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
QUIET = [
    *("--disable-quic", "--disable-background-networking", "--disable-component-update"),
    # No other host can be reached. Routing the requests would do that too, but without a cache.
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    chromium = needs.program(*PROGRAMS)
    with pytest.MonkeyPatch.context() as patch, playwright.sync_playwright() as driver:
        # Playwright keeps an event loop in this thread, which Django takes for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        playwright.expect.set_options(timeout=20_000)
        launched = driver.chromium.launch(executable_path=chromium, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def new_page(browser):
    """Pages with a cookie jar each. A script error or a request to another host fails the test."""
    contexts, faults = [], []

    def watch(request):
        if request.failure == "net::ERR_NAME_NOT_RESOLVED":
            faults.append(f"request to {request.url}")

    def heed(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def make(**options):
        context = browser.new_context(**{"viewport": LAPTOP} | options)
        contexts.append(context)
        context.on("requestfailed", watch)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", heed)
        return page

    yield make
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page_of(live_server, new_page):
    """A page on the live server, signed in as the given person."""

    def make(user, **options):
        page = new_page(base_url=live_server.url, **options)
        page.goto("/sign-in/")
        page.get_by_label("Username").fill(user.username)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url("/")
        return page

    return make


@pytest.fixture
def shoot():
    def save(page, name, *, full_page=True):
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}.png", full_page=full_page)

    return save
