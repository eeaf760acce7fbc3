"""`mosaic run`: both halves on a schedule.

Each collection and each render is a process of its own, the very one that cron would start. So memory cannot grow,
a crash or a hang ends with its process, and the two ways of running cannot drift apart.
"""

import logging
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from math import inf

from apscheduler.events import EVENT_JOB_MAX_INSTANCES, JobSubmissionEvent
from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from mosaic._problems.rounds import LONGEST_ROUND, RETRY, round_is_due
from mosaic.collector import Source
from mosaic.config import Config
from mosaic.pipeline import _workers
from mosaic.store import Store
from mosaic.units import format_duration

log = logging.getLogger(__name__)

_TICK = 0.2
_RENDER_LIMIT = 1800
_STOP_WAIT = 5
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Schedule:
    def __init__(self, config: Config, sources: Sequence[Source], render: bool, options: Sequence[str]) -> None:
        """`options` are passed on to each `mosaic collect` and `mosaic render`."""
        self._config, self._sources, self._renders, self._options = config, sources, render, options
        self._stopping = False
        self._collected = threading.Event()
        self._slow: set[str] = set()
        self._unasked = {source.name for source in sources}
        self._rendered = threading.Event()
        self._scheduler = BackgroundScheduler(
            executors={"default": ThreadPoolExecutor(len(sources) or 1)},
            job_defaults={"coalesce": True, "max_instances": 1, "misfire_grace_time": None},
            timezone=UTC,
        )

    def run(self) -> None:
        """Collect and render until SIGTERM, SIGINT or SIGHUP. Under nohup, SIGHUP stays ignored."""
        for number in _STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._stop)
        logging.getLogger("apscheduler").setLevel(logging.ERROR)
        self._scheduler.add_listener(self._warn_of_skip, EVENT_JOB_MAX_INSTANCES)
        for source in self._sources:
            seconds = self._config.interval_of(source)
            self._scheduler.add_job(
                self._collect, "interval", [source], id=source.name, seconds=seconds, next_run_time=_now()
            )
        renderer, mailer = threading.Thread(target=self._keep_rendering), threading.Thread(target=self._keep_mailing)
        renderer.start()
        mailer.start()
        self._scheduler.start()
        try:
            while not self._stopping:
                time.sleep(_TICK)
                self._follow_the_clock()
        finally:
            self._stopping = True
            self._scheduler.shutdown()
            self._collected.set()
            self._rendered.set()
            renderer.join()
            mailer.join()

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _warn_of_skip(self, event: JobSubmissionEvent) -> None:
        """Say that a source has missed its turn, once until it keeps up again."""
        if event.job_id not in self._slow:
            self._slow.add(event.job_id)
            log.warning(
                "%s: its collection outlasts its interval, so turns are skipped; raise `interval`", event.job_id
            )

    def _follow_the_clock(self) -> None:
        """APScheduler goes by the date but sleeps by a timer, and would sit out the time that the clock is put back."""
        for job in self._scheduler.get_jobs():
            if job.next_run_time > _now() + job.trigger.interval + timedelta(seconds=1):
                job.modify(next_run_time=_now())
        self._scheduler.wakeup()

    def _collect(self, source: Source) -> None:
        start = time.monotonic()
        limit = 2 * max(source.deadline, self._config.ledger.deadline) + 120
        if death := self._child(["collect", f"--source={source.name}"], limit):
            log.error("%s: its collection %s", source.name, death)
            with closing(Store(self._config)) as store, store.noting(), store.lock(source, wait=0):
                store.save_failure(source, store.kept(source), f"its collection {death}", time.monotonic() - start)
        if time.monotonic() - start < self._config.interval_of(source):
            self._slow.discard(source.name)
        self._unasked.discard(source.name)
        self._collected.set()

    def _keep_rendering(self) -> None:
        """After each collection, and in time even without one, as other hosts may feed the site and data ages."""
        interval = float(self._config.interval)
        paced = any(self._config.interval_of(source) <= interval for source in self._sources)
        pause = 1.5 * interval if paced else interval
        due = time.monotonic() + (pause if self._sources else 0)
        while self._renders and not self._stopping:
            self._collected.wait(max(due - time.monotonic(), 0))
            self._collected.clear()
            due = time.monotonic() + pause
            if death := self._child(["render"], _RENDER_LIMIT):
                log.error("the render %s", death)
            self._rendered.set()

    def _keep_mailing(self) -> None:
        """After a render, send the digests if it is their time. A slow mail server holds up no render."""
        started = -inf
        while self._config.digest.smtp and not self._stopping and self._rendered.wait():
            self._rendered.clear()
            # A round that cannot even record its start must not be tried after every render.
            if not self._unasked and time.monotonic() - started > RETRY and round_is_due(self._config, time.time()):
                started = time.monotonic()
                options = [each for each in self._options if each != "-t"]
                if death := self._child(["digest"], LONGEST_ROUND, options):
                    log.error("`mosaic digest` %s", death)

    def _child(self, verb: Sequence[str], limit: float, options: Sequence[str] | None = None) -> str | None:
        """Run a verb, which reports its own failures. Returns what became of it if it could not."""
        if self._stopping:
            return None
        command = [sys.executable, "-P", "-m", "mosaic", *verb, *(self._options if options is None else options)]
        try:
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        except OSError as error:
            return f"could not be started: {error.strerror}"
        end = time.monotonic() + limit
        while child.returncode is None and not self._stopping and time.monotonic() < end:
            with suppress(subprocess.TimeoutExpired):
                child.wait(_TICK)
        if child.returncode is None:
            _end(child)
            return None if self._stopping else f"hung, and was ended after {format_duration(limit)}"
        if child.returncode >= 0 or -child.returncode in _STOP_SIGNALS:
            return None
        return _workers.death(child.returncode)


def _end(child: subprocess.Popen[bytes]) -> None:
    child.terminate()
    with suppress(subprocess.TimeoutExpired):
        child.wait(_STOP_WAIT)
    child.kill()
    child.wait()


def _now() -> datetime:
    return datetime.now(UTC)
