import os
import time

import pytest

from tests.support.needs import SAMPLES

pytest_plugins = ["tests.support.memcached", "tests.support.sites"]


@pytest.fixture
def zone(monkeypatch):
    """Sets the host's time zone, which is UTC to begin with."""

    def move(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    move("UTC")
    yield move
    monkeypatch.undo()
    time.tzset()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """A source is as old as its files, and a checkout may be of any age."""
    if time.time() - (SAMPLES / "classic-colours.csv").stat().st_mtime > 10:
        for file in SAMPLES.rglob("*"):
            os.utime(file)
