"""Work in a forked process, under a deadline."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from multiprocessing.connection import wait

import pytest

from mosaic._processes import Fork, as_completed

HANG = threading.Event().wait


def test_work_that_is_due_is_killed_even_if_it_ignores_every_other_signal():
    def stubborn():
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        HANG()

    with pytest.raises(TimeoutError):
        (fork := Fork(stubborn, "test", 0.2)).result()
    fork.process.join()
    assert fork.process.exitcode == -signal.SIGKILL


def test_work_that_was_over_before_anyone_looked_is_not_too_late():
    (fork := Fork(lambda: 7, "test", 0)).process.join()
    assert fork.result() == 7


def test_a_deadline_may_be_longer_than_the_system_waits():
    assert [fork.result() for fork in as_completed([Fork(lambda: 7, "test", 1e10)])] == [7]


def test_an_error_that_the_work_returns_is_not_raised():
    assert Fork(lambda: KeyError("a"), "test").result().args == ("a",)


def test_each_comes_when_it_is_over_or_due_whatever_came_before():
    go = multiprocessing.get_context("fork").Event()
    with Fork(go.wait, "waits") as waits, Fork(HANG, "hangs", 0.1) as hangs, Fork(int, "quick", 1e3) as quick:
        turns = as_completed([waits, hangs, quick])
        assert {next(turns), next(turns)} == {hangs, quick}
        go.set()
        assert list(turns) == [waits]


def test_the_deadlines_of_others_are_kept_meanwhile_but_they_are_not_waited_for():
    with Fork(HANG, "hangs", 0.1) as hangs, Fork(HANG, "has time") as has_time:
        outlives = Fork(lambda: wait([hangs.process.sentinel]) and 7, "outlives it")
        assert [fork.result() for fork in as_completed([outlives], others=[hangs, has_time])] == [7]
        assert has_time.process.is_alive()
        with pytest.raises(TimeoutError):
            hangs.result()


def test_a_refused_process_is_over_at_once(monkeypatch):
    def refuse():
        raise BlockingIOError(11, "Resource temporarily unavailable")

    monkeypatch.setattr(os, "fork", refuse)
    (fork,) = as_completed([Fork(HANG, "test")])
    with pytest.raises(BlockingIOError):
        fork.result()


@pytest.mark.parametrize(
    "code",
    [
        "Fork(lambda: threading.Thread(target=threading.Event().wait, daemon=False).start(), 'test').result()",
        "with Fork(lambda: bytes(1 << 20), 'test'): pass",
    ],
    ids=["a thread that it left", "an outcome that nobody took"],
)
def test_a_process_does_not_keep_its_parent_from_ending(code):
    script = f"import threading; from mosaic._processes import Fork\n{code}"
    assert subprocess.run([sys.executable, "-c", script], timeout=120, check=False).returncode == 0
