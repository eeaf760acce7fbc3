"""`mosaic run`."""

import itertools
import os
import random
import re
import signal
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from mosaic.config import load_config
from mosaic.pipeline.schedule import Schedule
from tests.ops.site import Site
from tests.support.cli import finish
from tests.support.needs import wait_for


@contextmanager
def running(site, *options, **more):
    """It must stop cleanly on SIGTERM. Its messages go to run.txt."""
    with (site.folder / "run.txt").open("w") as log:
        process = site.start("run", *options, stderr=log, **more)
    try:
        yield process
    finally:
        process.terminate()
        finish(process)
    assert "Traceback" not in (site.folder / "run.txt").read_text()


def total(site):
    with suppress(FileNotFoundError):
        return site.cores()["total"]


def test_each_source_keeps_its_own_interval_and_one_that_fails_stops_no_other(site):
    sources = site.toy("quick", "n1 1", interval=0.5), site.toy("slow", "n2 2"), site.toy("bad", "!crash")
    with running(site.configure(*sources)):
        wait_for(lambda: total(site) == 3, "the first site")
        site.toy("quick", "n1 10")
        wait_for(lambda: total(site) == 12 and "died" in site.source("bad")["error"], "the change to show")
    assert (len(site.asked("slow")), len(site.asked("bad"))) == (1, 1)


@pytest.mark.parametrize(("own", "ledger"), [("1h", "2s"), ("2s", "1h")])
def test_a_collection_is_left_the_longer_of_its_two_deadlines(site, monkeypatch, own, ledger):
    limits = []
    monkeypatch.setattr(Schedule, "_child", lambda _self, _verb, limit: limits.append(limit))
    config = load_config(site.configure(site.toy("a", "n1 1", deadline=own), ledger={"deadline": ledger}).config)
    Schedule(config, config.sources, False, ())._collect(config.sources[0])
    assert limits == [2 * 3600 + 120]


def test_a_slow_collection_is_not_overlapped_and_ends_with_the_run(site):
    noted = site.folder / "pid"
    site.configure(site.toy("slow", f"!tool {noted}"), site.toy("quick", "n1 1"), interval=0.3)
    with running(site, "--collect-only"):
        tool = wait_for(lambda: noted.exists() and noted.read_text(), "the tool to start")
        wait_for(lambda: len(site.asked("quick")) >= 4, "several intervals to pass")
    (collection,) = site.asked("slow")
    assert not any(Path("/proc", str(pid)).exists() for pid in (tool, collection))
    lines = (site.folder / "run.txt").read_text().splitlines()
    assert all("outlasts its interval" in line for line in lines)
    assert sum("slow: " in line for line in lines) == 1
    assert not site.out.exists()


@contextmanager
def hangups(handler):
    """Set what a process that is started now inherits for SIGHUP."""
    before = signal.signal(signal.SIGHUP, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, before)


def test_a_hangup_ends_the_run_and_its_children(site):
    noted = site.folder / "pid"
    with hangups(signal.SIG_DFL), running(site.configure(site.toy("slow", f"!tool {noted}"))) as process:
        tool = wait_for(lambda: noted.exists() and noted.read_text(), "the tool to start")
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 0
    assert not any(Path("/proc", str(pid)).exists() for pid in (tool, *site.asked("slow")))


def test_under_nohup_a_hangup_is_ignored(site):
    site.configure(site.toy("a", "n1 1"), interval=0.5)
    with hangups(signal.SIG_IGN), running(site, "--collect-only") as process:
        before = len(wait_for(lambda: site.asked("a"), "the first collection"))
        process.send_signal(signal.SIGHUP)
        wait_for(lambda: len(site.asked("a")) >= before + 3, "further collections")


def test_runs_that_are_late_are_made_up_for_at_once(site):
    with running(site.configure(site.toy("a", "n1 1"), interval="1h"), "--collect-only", env=site.clock(0)):
        wait_for(lambda: site.asked("a"), "the first collection")
        # A turn is skipped while the first collection is still ending, so each further one is made as late.
        jumps = itertools.count(90 * 60, 3600)
        wait_for(lambda: site.clock(next(jumps)) and site.asked("a")[1:], "a collection half an hour late", pause=1)


def test_the_schedule_goes_on_when_the_clock_is_put_back(site):
    with running(site.configure(site.toy("a", "n1 1"), interval=1), "--collect-only", env=site.clock(0)):
        wait_for(lambda: site.asked("a"), "the first collection")
        site.clock(-5 * 3600)
        before = len(site.asked("a"))
        wait_for(lambda: len(site.asked("a")) >= before + 3, "further collections")


def test_a_host_that_only_renders_follows_the_others(site, memcached):
    head = Site(site.folder / "head").configure(site.toy("a", "n1 4"), memcached=memcached.address)
    with running(site.configure(site.toy("a", "n1 4"), memcached=memcached.address, interval=1), "--render-only"):
        head.collect()
        wait_for(lambda: total(site) == 4, "the site")
    assert len(site.asked("a")) == 1


def resident(process):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) << 10


def disk_use(folder):
    """Files and folders may be pruned during the walk."""
    sizes = []
    for path in (Path(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files):
        with suppress(FileNotFoundError):
            sizes.append(path.stat().st_size)
    return sum(sizes)


def children(process):
    """Their ids, while they have not been waited for."""
    lists = Path(f"/proc/{process.pid}/task").glob("*/children")
    with suppress(FileNotFoundError, ProcessLookupError):
        return [int(pid) for path in lists for pid in path.read_text().split()]
    return []


@pytest.mark.long
def test_500_cycles_with_faults(site, memcached):
    healthy = [*(f"n{number} 16 busy" for number in range(100)), "!ballast 1200000"]
    settings = {"memcached": memcached.address, "memcached_timeout": 0.5, "metrics": "mosaic.prom", "interval": 1}
    site.configure(site.toy("a", *healthy), **settings, unknown_after="1h")
    chance, broken, reads, done = random.Random(4), [], [], threading.Event()

    def read():
        while not done.wait(0.05):
            try:
                reads.append(site.assert_whole())
            except Exception as error:
                broken.append(repr(error))

    def kill_children():
        for child in wait_for(lambda: children(process), "a child"):
            with suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)

    def cycles(count):
        goal = len(site.asked("a")) + count
        wait_for(lambda: len(site.asked("a")) >= goal, "the next cycles")

    faults = [
        *(lambda order=order: site.toy("a", order) for order in ("!fail gone", "!bug", "!crash")),
        lambda: site.toy("a", *chance.sample(healthy, 80)),
        lambda: memcached.ask("set", "mosaic:a", chance.randbytes(200)),
        memcached.restart,
        memcached.freeze,
        kill_children,
    ]
    reader, memory, disk = threading.Thread(target=read), [], []
    with running(site) as process:
        wait_for((site.folder / "mosaic.prom").exists, "the first site")
        reader.start()
        try:
            while len(site.asked("a")) < 500:
                chance.choice(faults)()
                cycles(2)
                memcached.thaw()
                site.toy("a", *healthy)
                cycles(3)
                memory.append(resident(process))
                disk.append(disk_use(site.out) + disk_use(site.state))
            wait_for(
                lambda: site.source("a")["ok"] and site.cores() == {"total": 1600, "busy": 100, "idle": 1500}, "it"
            )
        finally:
            done.set()
            reader.join()
    print(f"{len(reads)} reads; memory {memory[10]:,} to {memory[-1]:,}; disk {max(disk[:30]):,} to {max(disk):,}")
    assert broken == []
    assert memory[-1] < memory[10] + (2 << 20)
    assert max(disk) < 1.5 * max(disk[:30])
