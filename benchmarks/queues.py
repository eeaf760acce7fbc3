"""What the Queues page downloads for its first screen."""

from pathlib import Path
from typing import Any

from tests.support.browser import ready, served

_DOWNLOADED = """["navigation", "resource"].flatMap((kind) => performance.getEntriesByType(kind))
  .reduce((sum, entry) => sum + entry.encodedBodySize, 0)"""


def first_screen(browser: Any, site: Path) -> int:
    """Return the bytes that have come, from a server that compresses nothing, once waiting jobs are listed."""
    with served(site / "admin") as base, browser.new_page() as page:
        page.goto(f"{base}/queues.html")
        ready(page).get_by_role("columnheader", name="has waited").wait_for()
        return int(page.evaluate(_DOWNLOADED))
