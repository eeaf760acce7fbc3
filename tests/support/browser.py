"""A real Chromium, and the wall as a person sees it: by its pixels and its tooltips."""

import functools
import http.server
import io
import os
import threading
from contextlib import contextmanager

import numpy as np
from PIL import Image

from tests.support.needs import need_program

BACKGROUND = (0x14, 0x17, 0x1C)


@contextmanager
def chromium(*arguments):
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CHROMIUM") or need_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic", *arguments])
        yield browser
        browser.close()


@contextmanager
def served(folder):
    """The address of a folder on a plain web server."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=folder))
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


def ready(page):
    page.wait_for_selector("html[data-ready]", state="attached")
    return page


def pixels(page):
    """The canvas, as it is on the screen."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return screenshot(page)


def screenshot(page):
    image = page.screenshot(clip=page.locator("#stage").bounding_box())
    return np.asarray(Image.open(io.BytesIO(image)).convert("RGB")).astype(np.int16)


def counts(page, *colours):
    """How many squares there are of each colour."""
    image = pixels(page)
    return [len(squares(page, colour, image)) for colour in colours]


def squares(page, colour, image=None):
    """A point of the window in each square of this colour, in reading order. Squares must be 10 px or more."""
    found, box = corners(pixels(page) if image is None else image, colour), page.locator("#wall").bounding_box()
    return [(box["x"] + x + 3, box["y"] + y + 3) for x, y in found]


def corners(image, colour):
    """The top left pixel of each square of this colour."""
    match = (np.abs(image - colour) <= 1).all(axis=2)
    across = match[:, :-3] & match[:, 1:-2] & match[:, 2:-1] & match[:, 3:]
    solid = across[:-3] & across[1:-2] & across[2:-1] & across[3:]
    padded = np.pad(solid, ((8, 0), (8, 0)))
    # Corners with nothing of the colour just above or to the left, so that a badge or a dot makes no second square.
    found = []
    for y, x in np.argwhere(solid & ~padded[7:-1, 8:] & ~padded[8:, 7:-1]).tolist():
        if not match[max(y - 1, 0), x : x + 4].any() and not match[y : y + 4, max(x - 1, 0)].any():
            found.append((x, y))
    return found


def tooltip_at(page, point):
    page.mouse.move(0, 0)
    page.get_by_role("tooltip").wait_for(state="hidden")
    page.mouse.move(*point)
    page.get_by_role("tooltip").wait_for()
    return " ".join(page.get_by_role("tooltip").inner_text().split())


def rows(table):
    """A table's rows, as dicts by column."""
    header, *body = table.evaluate("(t) => [...t.rows].map((row) => [...row.cells].map((cell) => cell.textContent))")
    return [dict(zip(header, row, strict=True)) for row in body]
