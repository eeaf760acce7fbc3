"""Programs that collectors run."""

import fcntl
import sys

import pytest

from mosaic.collector import run
from mosaic.errors import SourceError
from tests.support.needs import wait_for

STUBBORN = """
import fcntl, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
fcntl.flock(lock := open(sys.argv[1], "w"), fcntl.LOCK_EX)
print("locked", file=lock, flush=True)
time.sleep(600)
"""


def test_a_timeout_ends_a_grandchild_that_ignores_sigterm(tmp_path):
    def started_within(seconds):
        with pytest.raises(SourceError, match="gave no answer"):
            run(["sh", "-c", '"$@" & wait', "sh", sys.executable, "-c", STUBBORN, str(lock)], seconds)
        return lock.exists() and lock.read_text()

    def is_free():
        try:
            with lock.open() as file:
                return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB) is None
        except BlockingIOError:
            return False

    lock = tmp_path / "lock"
    assert any(map(started_within, (0.5, 5, 60)))
    assert wait_for(is_free, "the grandchild to end")


def test_a_missing_program_is_named():
    with pytest.raises(SourceError, match=r"cannot run no-such-tool.*PATH"):
        run(["no-such-tool"], 60)
