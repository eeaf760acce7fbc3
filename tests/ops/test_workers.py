"""Each source is collected in a process of its own."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from mosaic.collector import Source
from mosaic.config import load_config
from mosaic.errors import SourceError
from mosaic.pipeline import _workers
from mosaic.pipeline.collect import _collect_all, guarded
from mosaic.store import Store
from mosaic.timings import Timings
from tests.support.cli import finish
from tests.support.faults import refuse
from tests.support.needs import wait_for


def runs(pid):
    """A process whose parent was killed may stay a zombie, where nothing reaps it."""
    try:
        return Path("/proc", str(pid), "stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_the_deadline_ends_work_that_holds_the_interpreter(site):
    noted = site.folder / "pid"
    site.configure(site.toy("bad", f"!spin {noted}", deadline=0.1), site.toy("good", "n1 4"))
    assert "bad: gave no answer in 5 s" in site.run("build", status=1).stderr
    assert not runs(noted.read_text())
    assert site.cores() == {"total": 4, "idle": 4}


def test_sources_are_collected_at_once_in_separate_processes(site):
    one, other = site.folder / "one", site.folder / "other"
    site.configure(site.toy("a", f"!meet {one} {other}", "n1 4"), site.toy("b", f"!meet {other} {one}", "n2 2"))
    finish(process := site.start("build"))
    assert len({process.pid, *site.asked("a"), *site.asked("b")}) == 3
    assert site.cores()["total"] == 6


def test_a_slow_source_does_not_keep_another_locked(site):
    go = site.folder / "go"
    first = site.configure(site.toy("quick", "n1 4"), site.toy("slow", f"!await {go}", "n2 2")).start("collect")
    try:
        wait_for((site.state / "sources/quick.snapshot").exists, "the quick source to be stored")
        site.run("collect", "--source", "quick")
    finally:
        go.touch()
    finish(first)
    assert len(site.asked("quick")) == 2


def test_a_killed_run_leaves_no_worker_and_no_tool(site):
    noted = site.folder / "pid"
    process = site.configure(site.toy("a", f"!tool {noted}"), site.toy("b", "!await /nowhere")).start("collect")
    tool = wait_for(lambda: site.asked("b") and noted.exists() and noted.read_text(), "both to start")
    process.kill()
    finish(process, None)
    wait_for(lambda: not any(map(runs, [tool, *site.asked("a"), *site.asked("b")])), "all to end")


@pytest.mark.parametrize("parent_too", [False, True])
def test_a_killed_worker_leaves_no_tool(site, parent_too):
    noted = site.folder / "pid"
    process = site.configure(site.toy("a", f"!tool {noted}")).start("collect", start_new_session=True)
    tool = wait_for(lambda: noted.exists() and noted.read_text(), "the tool to start")
    os.kill(-process.pid if parent_too else site.asked("a")[0], signal.SIGKILL)
    finish(process, None)
    wait_for(lambda: not runs(tool), "the tool to end")


@pytest.mark.parametrize(
    ("sign", "cause"), [(signal.SIGTERM, "Terminated"), (signal.SIGKILL, "Killed; check the memory of this host")]
)
def test_only_a_killed_worker_points_to_the_memory(site, sign, cause):
    process = site.configure(site.toy("a", "!await /nowhere")).start("collect")
    os.kill(wait_for(lambda: site.asked("a"), "the worker to start")[0], sign)
    finish(process, 1)
    config = load_config(site.config)
    assert Store(config).kept(config.sources[0]).outcome.error == f"its collection died: {cause}"


def test_workers_are_forked_whatever_pythons_default(site):
    """From 3.14 it is a fork server, which cannot run a closure."""
    site.configure(site.toy("a", "n1 4"))
    script = "import multiprocessing; multiprocessing.set_start_method('spawn'); from mosaic.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, "build", "-c", site.config], check=True)
    assert site.cores()["total"] == 4


def test_a_collections_duration_leaves_out_what_its_parent_did_meanwhile(site, monkeypatch):
    config = load_config(site.configure(site.toy("a", "n1 4")).config)

    def an_hour_passes(clock=time.monotonic):
        for worker in multiprocessing.active_children():
            worker.join()
        monkeypatch.setattr(time, "monotonic", lambda: clock() + 3600)

    assert _collect_all(config, config.sources, Store(config), Timings(), an_hour_passes) == []
    assert 0 < Store(config).kept(config.sources[0]).outcome.seconds < 3600


def test_guarded_work_may_change_its_callers_objects():
    source, seen = Source(kind="toy"), []
    assert guarded(source, lambda: seen.append(1) or seen) is seen
    assert seen == [1]
    with pytest.raises(SourceError, match="a bug in the toy collector: ZeroDivisionError"):
        guarded(source, lambda: 1 / 0)


def test_guarded_work_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(_workers, "allowance", lambda _: 0.1)
    over = threading.Event()
    with pytest.raises(SourceError, match="gave no answer in"):
        guarded(Source(kind="toy"), over.wait)
    over.set()


def test_a_source_for_which_no_process_can_be_had_says_so(monkeypatch):
    monkeypatch.setattr(os, "fork", refuse)
    source = Source(kind="toy")
    with pytest.raises(SourceError, match="could not be started: Resource temporarily unavailable"):
        _workers.result(source, _workers.start(source, int))
