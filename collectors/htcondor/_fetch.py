"""Asking a live pool: its collector for the slots, and each schedd for its jobs."""

import math
import os
import re
import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import structs

from mosaic.collector import Deadline, Document, run, run_each
from mosaic.errors import SourceError
from mosaic.hosts import same_host

from ._ads import NOT_ASKED, ONLY_WAITING, JobAd, Slot, projection
from ._attributes import job_ad_with, shown_attributes
from ._log import Errand, Log, Matches, QueueLog
from ._query import Query, Summary, ask, picking
from ._reading import Ads
from ._settings import HTCondorSource
from ._tools import Tools, has_history_tool

_USUAL_CONFIGS = ("/etc/condor/condor_config", "/usr/local/etc/condor_config", "~condor/condor_config")
_SCHEDD_PATIENCE = 20
"""HTCondor gives up on a schedd after this many seconds, times TIMEOUT_MULTIPLIER."""


def fetch(settings: HTCondorSource, deadline: Deadline) -> list[Document]:
    pool = Pool(settings, deadline)
    pool.choose_collector()
    schedds = pool.schedds()
    shown = shown_attributes(settings.attributes)
    waiting = projection(job_ad_with(shown))
    unwanted = {name.lower() for name in ONLY_WAITING} - {name.lower() for name in shown}
    running = tuple(name for name in waiting if name.lower() not in unwanted)
    slots = Query("slots", pool.constraint, tuple(name for name in projection(Slot) if name not in NOT_ASKED))
    queues = [Query("queue", "true", running, waiting, name, settings.queue_head) for name in schedds]
    first = [slots, Query("negotiators")] if settings.negotiator else [slots]
    answers = list(run_each(pool.ask, [*first, *queues], settings.at_once))
    slot_answer, *negotiator_answers = answers[: len(first)]
    if isinstance(slot_answer, SourceError):
        raise slot_answer
    documents, logs = [_document("status.json", slot_answer[1])], []
    heads: dict[str, tuple[str, ...]] = {}
    for number, (schedd, answer) in enumerate(zip(schedds.values(), answers[len(first) :], strict=True), 1):
        if isinstance(answer, SourceError):
            logs.append(structs.replace(schedd, failure=str(answer)))
        else:
            logs.append(structs.replace(schedd, idle=answer[0].idle, held=answer[0].held))
            heads[schedd.name] = answer[0].waiting
            documents.append(_document(f"queue-{number}.json", answer[1]))
    log = Log(queues=tuple(logs), closed=slot_answer[0].closed, choosy=slot_answer[0].choosy)
    try:
        log = structs.replace(log, matches=pool.match(heads))
    except SourceError as error:
        log = structs.replace(log, match_failure=str(error))
    for answer in negotiator_answers:
        if isinstance(answer, SourceError):
            log = structs.replace(log, negotiator_failure=str(answer))
        else:
            log = structs.replace(log, negotiators=answer[0].negotiators)
    return [*documents, log.document(settings.kind)]


def _document(name: str, ads: bytes) -> Document:
    return Document(name, ads if ads and not ads.isspace() else b"[]\n")


def detect() -> dict[str, str] | None:
    if (named := os.environ.get("CONDOR_CONFIG")) and os.path.isfile(named):  # noqa: PTH113 (Path's may raise)
        return {"condor_config": str(Path(named).absolute())}  # cron will not have the variable
    return {} if _has_usual_config() else None


def _has_usual_config() -> bool:
    return any(os.path.isfile(os.path.expanduser(path)) for path in _USUAL_CONFIGS)  # noqa: PTH111, PTH113


class Pool:
    """Asks a pool's daemons, each query in a process of its own."""

    def __init__(self, settings: HTCondorSource, deadline: Deadline) -> None:
        self._settings = settings
        self._deadline = deadline
        self._environment = _environment(settings)
        self._collector = settings.pool
        self.constraint = settings.constraint or "true"
        has_bindings = find_spec("htcondor2") is not None
        if settings.client == "bindings" and not has_bindings:
            raise SourceError('the HTCondor bindings are missing; run `pip install htcondor`, or set client = "tools"')
        self._use_bindings = has_bindings and settings.client != "tools"

    def choose_collector(self) -> None:
        """Of several collectors, keep to the first that has slots, or else to the first that answers.

        HTCondor would pick one at random for each query, and one that has just restarted knows of nothing.
        """
        listed = self._settings.pool or self.ask(Query("collectors"))[0].collectors
        hosts = listed.replace(",", " ").split()
        if len(hosts) < 2:
            return
        empty, failures = [], []
        for tried, host in enumerate(hosts):
            self._environment["_CONDOR_COLLECTOR_HOST"] = self._collector = host
            try:  # a collector that hangs must leave time for the others, and for the collection
                patience = self._deadline.left() / (len(hosts) - tried + 1)
                if self.ask(Query("signs_of_life", self.constraint), patience)[0].has_slots:
                    return
                empty.append(host)
            except SourceError as error:
                failures.append(error)
        if not empty:
            raise SourceError(f"{failures[0]}; its spares failed too")
        self._environment["_CONDOR_COLLECTOR_HOST"] = self._collector = empty[0]

    def schedds(self) -> dict[str, QueueLog]:
        """Return those to ask, as the collector spells them, each with what the collector tells of it."""
        if (listed := self._settings.schedds) == ():
            return {}
        _, answer = self.ask(Query("schedds", attributes=("Name", "MyType", "JobsUnmaterialized")))
        ads = Ads([Document("the list of schedds", answer)], JobAd).schedds
        known = {ad.name: QueueLog(ad.name, unmaterialized=ad.jobs_unmaterialized) for ad in ads}
        chosen: dict[str, QueueLog] = {}
        for name in listed or ():
            found = [each for each in known.values() if same_host(each.name, name)]
            if len(found) == 1 and found[0].name != name:
                found = [structs.replace(found[0], listed_as=name)]
            chosen |= {each.name: each for each in found or [QueueLog(name, advertised=False)]}
        return dict(sorted((chosen or known).items()))

    def match(self, heads: Mapping[str, Sequence[str]]) -> Matches | None:
        """Match each schedd's first waiting jobs against the slots. That takes the bindings."""
        settings = self._settings
        constraints = {schedd: constraint for schedd, ids in heads.items() if (constraint := picking(ids))}
        if not (constraints and self._use_bindings and settings.match_requests):
            return None
        ids = frozenset(chain(*heads.values()))
        errand = Errand(constraints, ids, self.constraint, 4 * max(map(len, heads.values())), settings.match_requests)
        command = (sys.executable, "-P", "-W", "ignore", "-m", f"{__package__}._matching")
        timeout = min(settings.timeout, self._deadline.left() / 2)  # the parsing is still to come
        output = run(command, timeout, env=self._environment, label="the matching", stdin=msgspec.json.encode(errand))
        try:
            return msgspec.json.decode(output.checked(), type=Matches)
        except msgspec.MsgspecError as error:
            raise SourceError(str(error)) from None

    def ask(self, query: Query, patience: float = math.inf) -> tuple[Summary, bytes]:
        try:
            return self._answer(query, self._deadline.left(min(self._settings.timeout, patience)))
        except (SourceError, msgspec.MsgspecError) as error:
            # What follows the port in an address is of no help to the reader.
            cause = re.sub(r"\?[^<>\s]*>", ">", str(error)).rstrip(". ")
            if query.schedd or query.subject == "negotiators":
                raise SourceError(cause) from None
            pool = f"the collector {self._collector}" if self._collector else "this host's collector"
            check = "`pool`, `constraint`" if self._settings.constraint else "`pool`"
            raise SourceError(f"cannot read {pool}: {cause}; check {check} and that condor_status works") from None

    def _answer(self, query: Query, timeout: float) -> tuple[Summary, bytes]:
        # Only the tool can read past a schedd's HISTORY_HELPER_MAX_HISTORY.
        by_tool = query.subject == "history" and self._settings.client == "auto" and has_history_tool()
        if by_tool or not self._use_bindings:
            return ask(Tools(self._environment, Deadline(timeout)), query)
        command = (sys.executable, "-P", "-W", "ignore", "-m", f"{__package__}._bindings")
        given = msgspec.json.encode(query)
        output = run(command, timeout, env=self._environment, label="the query", stdin=given).checked()
        summary, _, ads = output.partition(b"\n")
        return msgspec.json.decode(summary, type=Summary), ads


def _environment(settings: HTCondorSource) -> dict[str, str]:
    environment = dict(os.environ)
    if settings.condor_config:
        if not os.access(settings.condor_config, os.R_OK):
            raise SourceError(f"{settings.condor_config} cannot be read; correct `condor_config`")
        environment["CONDOR_CONFIG"] = str(settings.condor_config)
    elif "CONDOR_CONFIG" not in environment and not _has_usual_config():
        if not settings.pool:
            raise SourceError("this host has no HTCondor configuration; set `pool` to the pool's central manager")
        environment["CONDOR_CONFIG"] = "ONLY_ENV"
    if settings.pool:
        environment["_CONDOR_COLLECTOR_HOST"] = settings.pool
    # HTCondor has timeouts of its own, which must not end before `timeout` does.
    environment.setdefault("_CONDOR_QUERY_TIMEOUT", str(max(math.ceil(settings.timeout), 1)))
    environment.setdefault("_CONDOR_TIMEOUT_MULTIPLIER", str(max(math.ceil(settings.timeout / _SCHEDD_PATIENCE), 1)))
    # Where the list of collectors cannot be read, HTCondor is at least to keep to its order.
    environment.setdefault("_CONDOR_HAD_USE_PRIMARY", "true")
    return environment
