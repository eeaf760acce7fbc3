"""Asking a live pool: its collector for the slots, and each schedd for its jobs."""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path

import msgspec

from mosaic.collector import Deadline, Document, run, run_each
from mosaic.errors import SourceError
from mosaic.hosts import same_host

from ._ads import JobAd, Slot, projection
from ._attributes import job_ad_with, shown_attributes
from ._interview import Question, ask, tally
from ._reading import Ads
from ._settings import HTCondorSource
from ._tools import Tools

_USUAL_CONFIGS = ("/etc/condor/condor_config", "/usr/local/etc/condor_config", "~condor/condor_config")
# The collector leaves out absent ads unless the constraint names the attribute.
_ABSENT_TOO = "(Absent =?= true || true)"


def fetch(settings: HTCondorSource, deadline: Deadline) -> list[Document]:
    pool = _Pool(settings, deadline)
    schedds = pool.schedds()
    wanted = projection(job_ad_with(shown_attributes(settings.attributes)))
    slots = Question(projection(Slot), f"{_ABSENT_TOO} && ({settings.constraint or 'true'})")
    queues = [Question(wanted, schedd=name, head=settings.queue_head) for name in schedds]
    slot_ads, *answers = run_each(pool.ask, [slots, *queues], settings.at_once)
    if isinstance(slot_ads, SourceError):
        raise slot_ads
    documents = [Document("status.json", slot_ads if slot_ads and not slot_ads.isspace() else b"[]\n")]
    for number, (name, answer) in enumerate(zip(schedds, answers, strict=True), 1):
        data = tally(name, failure=str(answer)) if isinstance(answer, SourceError) else answer
        documents.append(Document(f"queue-{number}.json", data))
    return documents


def detect() -> dict[str, str] | None:
    if (named := os.environ.get("CONDOR_CONFIG")) and os.path.isfile(named):  # noqa: PTH113 (Path's may raise)
        return {"condor_config": str(Path(named).absolute())}  # cron will not have the variable
    return {} if _has_usual_config() else None


def _has_usual_config() -> bool:
    return any(os.path.isfile(os.path.expanduser(path)) for path in _USUAL_CONFIGS)  # noqa: PTH111, PTH113


class _Pool:
    def __init__(self, settings: HTCondorSource, deadline: Deadline) -> None:
        self._settings = settings
        self._deadline = deadline
        self._environment = _environment(settings)
        has_bindings = find_spec("htcondor2") is not None
        if settings.client == "bindings" and not has_bindings:
            raise SourceError('the HTCondor bindings are missing; run `pip install htcondor`, or set client = "tools"')
        self._use_bindings = has_bindings and settings.client != "tools"

    def schedds(self) -> list[str]:
        """Those to ask, as the collector spells them."""
        if (listed := self._settings.schedds) == ():
            return []
        answer = self.ask(Question(("Name", "MyType"), about_schedds=True))
        known = sorted({ad.name for ad in Ads([Document("the list of schedds", answer)], JobAd).schedds.ads})
        if listed is None:
            return known
        return sorted({each for name in listed for each in [k for k in known if same_host(k, name)] or [name]})

    def ask(self, question: Question) -> bytes:
        try:
            return self._answer(question, self._deadline.left(self._settings.timeout))
        except (SourceError, msgspec.MsgspecError) as error:
            # What follows the port in an address is of no help to the reader.
            cause = re.sub(r"\?[^<>\s]*>", ">", str(error)).rstrip(". ")
            if question.schedd:
                raise SourceError(cause) from None
            pool = f"the collector {self._settings.pool}" if self._settings.pool else "this host's collector"
            check = "`pool`, `constraint`" if self._settings.constraint else "`pool`"
            raise SourceError(f"cannot read {pool}: {cause}; check {check} and that condor_status works") from None

    def _answer(self, question: Question, timeout: float) -> bytes:
        if not self._use_bindings:
            return ask(Tools(self._environment, Deadline(timeout)), question)
        command = (sys.executable, "-P", "-W", "ignore", "-m", f"{__package__}._bindings")
        given = msgspec.json.encode(question)
        return run(command, timeout, env=self._environment, label="the query", stdin=given).checked()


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
    # HTCondor would give up on a collector after 60 s, whatever `timeout` says.
    environment.setdefault(
        "_CONDOR_QUERY_TIMEOUT", str(max(int(settings.timeout) // (settings.pool.count(",") + 1), 1))
    )
    return environment
