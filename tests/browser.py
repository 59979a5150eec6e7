"""Headless Chromium, for the tests of every page. They skip without it or without Playwright."""

import shutil
from contextlib import contextmanager

import pytest

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")  # not the session: Playwright holds the thread's event loop
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """Open a file offline. The test fails if the page logs an error or asks for the network."""
    with watched_pages(browser, offline=True) as open_address:
        yield lambda path, width=1280: open_address(path.as_uri(), width)


@contextmanager
def watched_pages(browser, *, offline):
    """Yield a function that opens a page 720 high. A page may ask its own server, and no other."""
    context = browser.new_context(offline=offline)
    problems = []

    def note_line(line):
        is_a_failed_request = not offline and line.text.startswith("Failed to load resource")
        if line.type == "error" and not is_a_failed_request:
            problems.append(line.text)

    def open_address(address, width=1280):
        allowed = ("file:" if offline else address.partition("?")[0], "data:", "blob:")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 720})
        page.on("request", lambda sent: sent.url.startswith(allowed) or problems.append(sent.url))
        page.on("pageerror", problems.append)
        page.on("console", note_line)
        page.goto(address)
        return page

    yield open_address
    context.close()
    assert problems == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def press_on_layout(page, key, code):
    """Press the key at the place ``code``, on a layout where it types ``key``."""
    init = {"key": key, "code": code, "bubbles": True, "cancelable": True}
    page.locator("body").dispatch_event("keydown", init)
