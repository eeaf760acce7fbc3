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


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep a file's tests in one worker, and also the files that share a fixture which is slow to set up."""
    slow = {"demo_site", "running_cluster"}
    shared = {item.path: name for item in items for name in slow.intersection(item.fixturenames)}
    for item in items:
        item.add_marker(pytest.mark.xdist_group(shared.get(item.path, f"{item.path.parent.name}.{item.path.stem}")))
