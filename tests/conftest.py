import time

import pytest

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
