"""Work in a forked process, under a deadline."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading

import pytest

from mosaic._processes import Fork, as_completed
from tests.support.faults import refuse

HANG = threading.Event().wait


def test_a_stopped_process_is_killed_when_it_is_due():
    fork = Fork(lambda: signal.raise_signal(signal.SIGSTOP), "test")
    os.waitpid(fork.process.pid, os.WUNTRACED)
    fork.due = 0
    with pytest.raises(TimeoutError):
        fork.result()
    fork.process.join()
    assert fork.process.exitcode == -signal.SIGKILL


def test_work_that_holds_the_interpreter_ends_in_time_though_nobody_waits_for_it():
    (fork := Fork(lambda: re.fullmatch("(a+)+b", "a" * 100), "test", 0.2)).process.join()
    with pytest.raises(TimeoutError):
        fork.result()


@pytest.mark.parametrize("in_memory", [True, False])
def test_a_large_outcome_needs_no_reader_and_is_not_too_late_when_one_comes(monkeypatch, in_memory):
    if not in_memory:
        monkeypatch.delattr(os, "memfd_create")
    (fork := Fork(lambda: bytes(1 << 20), "test")).process.join()
    fork.due = 0
    assert fork.result() == bytes(1 << 20)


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


@pytest.mark.parametrize("call", ["fork", "pipe", "memfd_create"])
def test_a_refused_process_is_over_at_once(monkeypatch, call):
    monkeypatch.setattr(os, call, refuse)
    (fork,) = as_completed([Fork(HANG, "test")])
    with pytest.raises(BlockingIOError):
        fork.result()


@pytest.mark.parametrize(
    "code",
    [
        "Fork(lambda: threading.Thread(target=threading.Event().wait, daemon=False).start(), 'test').result()",
        "with Fork(threading.Event().wait, 'test'): pass",
    ],
    ids=["a thread that it left", "work that nobody waited for"],
)
def test_a_process_does_not_keep_its_parent_from_ending(code):
    script = f"import threading; from mosaic._processes import Fork\n{code}"
    assert subprocess.run([sys.executable, "-c", script], timeout=120, check=False).returncode == 0
