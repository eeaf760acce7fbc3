"""Output for a bug report. Only the attributes that are read stay in it, so no secret can."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import msgspec
from msgspec import structs

from mosaic.collector import Document, Rename, json_body, withheld_state
from mosaic.hosts import short_name

from . import _forms as forms
from ._ads import EXPRESSION, NOT_ASKED, JobAd, Schedd, Slot, projection
from ._attributes import job_ad_with, shown_attributes
from ._log import Log, Match, Matches, Tally
from ._memory import VERSION
from ._outages import BY_USER, DEFRAG
from ._reasons import REJECTIONS
from ._requests import ONE_RETRY
from ._settings import HTCondorSource

_NAMELESS = ("mytype", "state", "activity", "slottype", "gpus_devicename", "cudadevicename")
_NOT_TEXT = re.compile(r'true|false|[-+.\deE]*|/Expr\([^"]*\)/', re.IGNORECASE)


def scrub(documents: Sequence[Document], settings: HTCondorSource, rename: Rename | None) -> list[Document]:
    job_ad: type[JobAd] = job_ad_with(shown_attributes(settings.attributes))
    spellings = {name.lower(): name for kind in (Slot, job_ad, Schedd, Tally) for name in projection(kind)}
    aliases = Aliases(rename, settings.backfill_users) if rename else None
    logs, documents = Log.split(documents)
    scrubbed = []
    for number, document in enumerate(documents, 1):
        ads = [
            {
                spellings[name]: aliases.of(name, value) if aliases and isinstance(value, str) else value
                for name, value in ad.items()
                if name in spellings and _is_kept(spellings[name], value, job_ad)
            }
            for ad in _ads(document)
        ]
        # A saved file's name may tell of a host.
        scrubbed.append(Document(f"ads-{number}.json", msgspec.json.format(msgspec.json.encode(ads)) + b"\n"))
    for number, log in enumerate(logs, 1):
        data = (aliases.log(log) if aliases else log).document(settings.kind).data
        scrubbed.append(Document(f"fetch-log-{number}.json", data))
    return scrubbed


def _is_kept(attribute: str, value: object, job_ad: type[JobAd]) -> bool:
    """Return whether a value may be recorded. An expression that is never evaluated could only give something away."""
    if isinstance(value, list):
        return attribute == "RetryRequestMemory" and all(isinstance(each, int) for each in value)
    if isinstance(value, str) and attribute in NOT_ASKED:
        return attribute.lower() in map(str.lower, projection(job_ad))
    return not isinstance(value, dict)


def _only(pattern: re.Pattern[str], text: str) -> str:
    """Return the part of a text that is read."""
    return found[0] if (found := pattern.search(text)) else "hidden"


def _ads(document: Document) -> Iterator[dict[str, object]]:
    if (body := json_body(document)) is not None:
        for batch in forms.json_batches(document, body):
            for raw in forms.json_ads(document, batch):
                yield {name.lower(): value for name, value in forms.json_ad(raw).items()}
    else:
        for ad in forms.long_ads(document):
            yield {name: forms.long_value(text) for name, text in ad.items()}


class Aliases:
    """Replaces the names within each attribute, and keeps the structure that joins and states rest on."""

    def __init__(self, rename: Rename, backfill_users: Sequence[str]) -> None:
        self._rename = rename
        self._backfill_users = backfill_users
        self._rules: dict[str, Callable[[str], str]] = {
            **dict.fromkeys(_NAMELESS, str),
            **dict.fromkeys(("name", "machine", "lastremotehost"), self._daemon),
            "allremotehosts": lambda slots: ",".join(map(self._daemon, slots.replace(",", " ").split())),
            **dict.fromkeys(("user", "owner", "remoteuser", "remoteowner"), self._user),
            "nodeonlinereason": self._note,
            "drainreason": self._drain_reason,
            **dict.fromkeys(("glidein_site", "glidein_resourcename"), partial(rename, "label")),
            "globaljobid": self._job_id,
            "jobbatchname": partial(rename, "job"),
            "acctgroup": partial(rename, "group"),
            **dict.fromkeys(("accountinggroup", "acctgroupuser"), self._account),
            **dict.fromkeys(("assignedgpus", "offlinegpus"), self._devices),
            "condorversion": partial(_only, VERSION),
            "transformbody_requestmemory": partial(_only, ONE_RETRY),
            "lastrejmatchreason": lambda said: next((each for each in REJECTIONS if each in said.lower()), "rejected"),
            "failure": lambda _: "it did not answer",
        }

    def of(self, attribute: str, value: str) -> str:
        if value.startswith(EXPRESSION):
            plain = attribute.startswith(("request", "retryrequest")) and _NOT_TEXT.fullmatch(value)
            return value if plain else f"{EXPRESSION}hidden)/"
        if value and attribute in self._rules:
            return self._rules[attribute](value)
        return value if _NOT_TEXT.fullmatch(value) else self._rename("label", value)

    def log(self, log: Log) -> Log:
        """Return the log with its names replaced."""
        queues = (
            structs.replace(
                queue,
                name=self._daemon(queue.name),
                listed_as=queue.listed_as and self._daemon(queue.listed_as),
                failure=self.of("failure", queue.failure),
            )
            for queue in log.queues
        )
        return Log(
            queues=tuple(queues),
            closed={why: tuple(map(self._daemon, names)) for why, names in log.closed.items()},
            negotiators=log.negotiators,
            negotiator_failure=self.of("failure", log.negotiator_failure),
            choosy=tuple(map(self._daemon, log.choosy)),
            matches=log.matches and self._matches(log.matches),
            match_failure=self.of("failure", log.match_failure),
        )

    def _matches(self, matches: Matches) -> Matches:
        """A clause may name anything, so none is kept."""
        requests = (Match(tuple(map(self._job_id, each.jobs)), each.suits, each.takes) for each in matches.requests)
        return Matches(tuple(map(self._daemon, matches.slots)), tuple(requests))

    def _devices(self, ids: str) -> str:
        return ",".join(self._rename("label", each) for each in ids.replace(",", " ").split())

    def _host(self, name: str) -> str:
        short = short_name(name)
        domain = name[len(short) + 1 :].lower()
        return self._rename("host", short) + (f".{self._rename('domain', domain)}" if domain else "")

    def _daemon(self, name: str) -> str:
        *parts, host = name.split("@")
        return "@".join((*map(self._daemon_part, parts), self._host(host)))

    def _daemon_part(self, part: str) -> str:
        if slot := re.fullmatch(r"(.*?)(\d{1,4}(?:_\d+)?)", part) if not part.startswith("glidein_") else None:
            return part if slot[1].lower() == "slot" else f"{self._rename('label', slot[1])}-{slot[2]}"
        return ("glidein_" if part.startswith("glidein_") else "") + self._rename("label", part)

    def _job_id(self, job_id: str) -> str:
        schedd, mark, rest = job_id.partition("#")
        return self._daemon(schedd) + mark + rest

    def _user(self, user: str) -> str:
        name, at, domain = user.partition("@")
        # "boinc" is backfill to whoever replays it with the default settings.
        name = "boinc" if {user, name}.intersection(self._backfill_users) else self._rename("user", name)
        return name + at + (self._rename("domain", domain.lower()) if domain else "")

    def _account(self, account: str) -> str:
        name, at, domain = account.partition("@")
        group, dot, user = name.rpartition(".")
        if not dot:
            return self._rename("group", name)
        return f"{self._rename('group', group)}.{self._user(user + at + domain)}"

    def _drain_reason(self, reason: str) -> str:
        if user := BY_USER.fullmatch(reason):
            return reason if user[1] == "command" else f"by {self._user(user[1])}"
        return "Defrag" if DEFRAG.fullmatch(reason) else self._note(reason)

    def _note(self, note: str) -> str:
        keyword = {"down": "ERROR ", "maintenance": "maintenance "}.get(withheld_state(note), "")
        return keyword + self._rename("label", note)
