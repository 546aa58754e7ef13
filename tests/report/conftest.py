import pytest
from playwright.sync_api import expect, sync_playwright

from tests.report.pages import program


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run, since Playwright's event loop would be in the way of other tests."""
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        expect.set_options(timeout=60_000)  # for a loaded machine
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
