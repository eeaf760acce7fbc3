"""What the Queues page downloads for its first screen: `python -m benchmarks.queues WAITING_JOBS`."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks import shapes
from tests.support.browser import chromium, ready, served

_DOWNLOADED = """["navigation", "resource"].flatMap((kind) => performance.getEntriesByType(kind))
  .reduce((sum, entry) => sum + entry.encodedBodySize, 0)"""


def first_screen(browser: Any, site: Path) -> int:
    """Return the bytes that have come, from a server that compresses nothing, once waiting jobs are listed."""
    with served(site / "admin") as base, browser.new_page() as page:
        page.goto(f"{base}/queues.html")
        ready(page).get_by_role("columnheader", name="has waited").wait_for()
        return int(page.evaluate(_DOWNLOADED))


def main(jobs: int) -> None:
    """Build the site of a simulated Slurm cluster with so many waiting jobs, and open it."""
    with tempfile.TemporaryDirectory() as folder:
        (saved,) = shapes.save("waiting", jobs, Path(folder), moments=1)
        site = Path(folder, "site")
        subprocess.run([sys.executable, "-m", "mosaic", "build", saved, "--out", site], check=True)
        with chromium() as browser:
            print(f"{jobs:,} waiting jobs: {first_screen(browser, site) / 1e6:.2f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]))
