from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, ready, served

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Open a page of a site. The test fails if a script throws, a policy is broken, or another host is asked."""
    faults = []
    with ExitStack() as stack:

        def visit(site, path, over="file", before=None, wait=True, **options):
            # Over HTTP the site is under a prefix, as it may be anywhere.
            base = site.as_uri() if over == "file" else f"{stack.enter_context(served(site.parent))}/{site.name}"
            context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
            stack.callback(context.close)
            page = context.new_page()
            page.set_default_timeout(60_000)
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.on("console", lambda message: is_fault(message.text) and faults.append(message.text))
            page.on("request", lambda request: request.url.startswith((base, "blob:")) or faults.append(request.url))
            if before:
                before(page)
            page.goto(f"{base}/{path}")
            return ready(page) if wait else page

        yield visit
    assert not faults


def is_fault(text):
    return any(sign in text for sign in ("Content Security Policy", "TypeError", "RangeError", "ReferenceError"))


@pytest.fixture(params=["file", "http"])
def over(request):
    return request.param
