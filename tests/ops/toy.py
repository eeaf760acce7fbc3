"""A plug-in collector whose scheduler is a text file, for faults that no real scheduler shows on demand.

Each line is a machine, "NAME CORES [WORD...]", or an order, "!WORD [ARGUMENT]".
"""

import itertools
import os
import random
import re
import signal
import sys
import time
from functools import partial
from pathlib import Path

import msgspec

from mosaic.collector import Attempt, Collector, Document, EndedJobs, FetchLog, Gap, Source, run
from mosaic.errors import SourceError
from mosaic.model import Gpu, Job, Node, Outage, Queue, Run, Service, Snapshot


class ToySource(Source, frozen=True, kw_only=True):
    path: Path


class Toy(Collector):
    Settings = ToySource

    def fetch(self, previous, deadline):
        text = self.settings.path.read_text()
        with self.settings.path.with_suffix(".log").open("a") as log:
            log.write(f"{os.getpid()}\n")
        for order, _, argument in (line[1:].partition(" ") for line in text.splitlines() if line[:1] == "!"):
            _obey(order, argument, deadline)
        return [Document("toy.txt", text.encode())]

    def parse(self, documents, previous):
        nodes, jobs, more = [], [], {}
        for name, *words in map(str.split, documents[0].data.decode().splitlines()):
            if name == "!ballast":
                more["memo"] = random.randbytes(int(words[0]))
            elif name == "!warn":
                more["warnings"] = (" ".join(words),)
            elif name == "!partial":
                more["warnings"] = more["partial"] = (" ".join(words),)
            elif name == "!daemon":
                kind, host, *fault = words
                host = host.strip("-")
                more["services"] = (*more.get("services", ()), Service(kind, host, " ".join(fault), queue=host))
                more["queues"] = (*more.get("queues", ()), *[Queue(host, 0, 0)] * bool(host))
            elif name == "!closed":
                more["queues"] = (*more.get("queues", ()), Queue(words[0], int(words[1]), 0, False, "", words[0]))
            elif name[0] != "!":
                nodes.append(_node(name, int(words[0]), words[1:], jobs))
        return Snapshot(time=None, nodes=tuple(nodes), jobs=tuple(jobs), pending=0, held=0, **more)


class Books(Toy):
    """A toy with accounting: a file beside its own, in which each line is an attempt in JSON or an order.

    Its cursor is a line's number, and it answers with at most `BOOKS_PAGE` lines at a time.
    """

    def fetch_ended(self, cursor, since, deadline):
        lines, first = self.settings.path.with_suffix(".ended").read_text().splitlines(), int(cursor or 0)
        page = lines[first : first + int(os.environ.get("BOOKS_PAGE", 1000))]
        with self.settings.path.with_suffix(".cursors").open("a") as log:
            log.write(f"{first}\n")
        for order, _, argument in (line[1:].partition(" ") for line in page if line[:1] == "!"):
            _obey(order, argument, deadline)
        log = BooksLog(cursor=str(first + len(page)), more=first + len(page) < len(lines))
        return [Document("ended", "\n".join(page).encode()), log.document("books", ended=True)]

    @classmethod
    def recognises(cls, document):
        return document.data.startswith(b"n1 ")

    @classmethod
    def recognises_ended(cls, document):
        return document.data.startswith(b'{"id"')

    def parse_ended(self, documents):
        logs, documents = BooksLog.split(documents)
        lines = [line for document in documents for line in document.data.splitlines()]
        try:
            yield EndedJobs(attempts=[msgspec.json.decode(line, type=Attempt) for line in lines if line[:1] != b"!"])
        except ValueError as error:
            raise SourceError(f"{documents[0].name}: {error}") from None
        gaps = tuple(Gap(None, None, line[5:].decode()) for line in lines if line.startswith(b"!gap "))
        yield from (EndedJobs(cursor=log.cursor, more=log.more, gaps=gaps) for log in logs)

    def scrub(self, documents, rename):
        return list(documents)

    scrub_ended = scrub


class BooksLog(FetchLog, frozen=True, kw_only=True):
    cursor: str = ""
    more: bool = False


def _obey(order, argument, deadline):
    if order == "fail":
        raise SourceError(argument)
    if order == "bug":
        raise KeyError("oops")
    if order == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if order == "spin":
        Path(argument).write_text(str(os.getpid()))
        re.fullmatch("(a+)+b", "a" * 100)  # holds the GIL, and would take years
    if order == "meet":
        mine, other = map(Path, argument.split())
        mine.touch()
        order, argument = "await", other
    if order == "tool":
        script = f"import os, time; open({argument!r}, 'w').write(str(os.getpid())); time.sleep(600)"
        run([sys.executable, "-c", script], deadline.left())
    while order == "await" and not Path(argument).exists():
        time.sleep(0.01)


def _crash_at(last, steps, event, _arguments):
    """Die just before the process's so-manyth change to a folder or a mode."""
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod") and next(steps) == last:
        os.kill(os.getpid(), signal.SIGKILL)


if "CRASH_AT" in os.environ:
    sys.addaudithook(partial(_crash_at, int(os.environ["CRASH_AT"]), itertools.count(1)))


def _node(name, cores, words, jobs):
    """With the word "busy", one core runs a job that is 50 % efficient. "fault" or "planned" come before a reason."""
    cause = next((word for word in words if word in ("fault", "planned")), None)
    words, reason = (words[: words.index(cause)], " ".join(words[words.index(cause) + 1 :])) if cause else (words, "")
    runs = (Run("down" if "down" in words else "offline" if cause or "asleep" in words else "idle", cores),)
    if "busy" in words:
        runs = (Run("busy", 1, len(jobs)), Run("idle", cores - 1))
        figures = {"wall": 3600, "cpu": 1800, "cpu_wall": 3600, "efficiency": 0.5, "basis": "measured"}
        jobs.append(Job(f"job-{name}", "ada", "running", 1, (name,), **figures))
    return Node(
        name,
        runs,
        partitions=tuple(word[1:] for word in words if word[0] == "@"),
        glidein="glidein" in words,
        transient="transient" in words,
        gpus=(Gpu("idle", "A100"),) * words.count("gpu"),
        outage=Outage(cause, reason) if cause else None,
        asleep="asleep" in words,
    )
