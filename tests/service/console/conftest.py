from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=30_000)  # generous, so that a busy machine fails no test


@pytest.fixture
def start(start):
    """Starting a service runs an event loop, and Playwright's already has this thread."""
    with ThreadPoolExecutor(1) as thread:
        yield lambda *model, **settings: thread.submit(start, *model, **settings).result()


@pytest.fixture
def page(start, page):
    """Closes before the service stops, or a last poll would fail."""
    return page


@pytest.fixture
def troubled_page(page):
    """A second page, where requests may fail. A browser logs those as errors, so only other errors fail the test."""
    other, errors = page.context.browser.new_page(), []

    def note(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            errors.append(message.text)

    other.on("console", note)
    other.on("pageerror", lambda error: errors.append(error.message))
    yield other
    assert errors == []
