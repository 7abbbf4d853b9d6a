"""Driving the review screen."""

import pytest

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect
SAVES = "**/review/verdicts/*/"
STORED = "**/review/cases/*/stored/"
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}


def open_aged(page, url):
    """Open a page and let a minute pass on its clock, after which it starts to ask the server."""
    page.clock.resume()  # puts in a clock that runs, and can be moved
    page.goto(url)
    page.clock.fast_forward("01:05")
    return page


def sit(page, desk):
    open_aged(page, desk.url)
    expect(page.locator(".row.current")).to_be_visible()
    return page


def tab_out_of_touch(page, desk):
    """A second tab that hears nothing of the first until it saves, like one on another computer."""
    other = page.context.new_page()
    other.route(STORED, lambda route: route.abort())
    return sit(other, desk)


def row(page, key):
    return page.locator(f'[data-key="{key}"]')


def expect_verdict(page, key, name, state="Saved"):
    expect(row(page, key).get_by_role("button", pressed=True)).to_have_accessible_name(name)
    expect(row(page, key).locator(".save-state")).to_have_text(state)


def expect_all_saved(page):
    expect(page.locator("#saving")).to_have_text("All saved")


def expect_banner(page, words):
    expect(page.locator("#banner")).to_be_visible()
    expect(page.locator("#banner")).to_contain_text(words)


def hold_saves(page):
    """Keep saves from reaching the server until the function that this returns is called."""
    held, is_holding = [], True
    page.route(SAVES, lambda route: held.append(route) if is_holding else route.continue_())

    def release():
        nonlocal is_holding
        is_holding = False
        for route in held:
            route.continue_()

    return release
