"""A report in a real browser."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support import require

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


@contextmanager
def opened(report):
    """Fails on any console message, script error, dialog or request, and if a phone would scroll sideways."""
    chromium, troubles = require("chromium", "chromium"), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda trouble: troubles.append(trouble))
        page.on("request", lambda request: request.url == report.as_uri() or troubles.append(request.url))
        page.goto(report.as_uri())
        yield page
        page.set_viewport_size({"width": 375, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert troubles == []
