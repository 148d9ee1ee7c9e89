"""Headless Chromium for tests of pages. Import `browser` and `page` into a test module."""

import os
import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        program = shutil.which("chromium") or driver.chromium.executable_path
        if not shutil.which(program) and not os.environ.get("CI"):
            pytest.skip("needs Chromium: install it, or run `playwright install chromium`")
        browser = driver.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A page that fails its test if it logs an error or asks for anything but a local file."""
    page, faults = browser.new_page(), []

    def block(route):
        faults.append(f"requested {route.request.url}")
        route.abort()

    def note_failure(request):
        if request.failure != "net::ERR_ABORTED":  # leaving a page cancels what it still loads
            faults.append(f"could not load {request.url}: {request.failure}")

    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("requestfailed", note_failure)
    page.route(lambda url: url.startswith("http"), block)
    yield page
    page.close()
    assert not faults, faults
