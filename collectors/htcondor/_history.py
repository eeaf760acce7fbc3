"""Reading a schedd's history: `condor_history -json`, `-long`, or the history file itself."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from mosaic.collector import Document, json_body
from mosaic.errors import SourceError

from . import _forms as forms
from ._ads import ONLY_WAITING, Amount, Cores, Count, Devices, JobAd, Moment, Text, projection
from ._decoding import AdDecoder, lowered

SAVE_HISTORY = "`condor_history -name SCHEDD -json`"
REMOVED, COMPLETED = 3, 4

_Code = Annotated[int, Meta(ge=-(1 << 31), lt=1 << 32)]


class EndedAd(JobAd):
    """A job's ad as it left the queue. The two reasons are free text, which is only looked into."""

    completion_date: Moment = 0
    job_start_date: Moment | None = None
    last_vacate_time: Moment = 0
    job_disconnected_date: Moment = 0
    job_finished_hook_done: Moment = 0
    epoch_write_date: Moment = 0
    last_remote_wall_clock_time: Amount | None = None
    cumulative_remote_user_cpu: Amount | None = None  # type: ignore[assignment]
    num_job_starts: Count | None = None  # type: ignore[assignment]

    last_remote_host: Text = ""
    all_remote_hosts: str = ""
    max_hosts: Count = 0
    machine_attr_cpus0: Cores | None = None
    gpus_provisioned: Devices | None = field(default=None, name="GPUsProvisioned")

    last_job_status: Count = 0
    exit_by_signal: bool = False
    exit_code: _Code | None = None
    exit_signal: Count | None = None
    job_success_exit_code: _Code = 0
    remove_reason: str = ""
    last_hold_reason: str = ""
    last_hold_reason_code: Count | None = None
    last_hold_reason_sub_code: Count = 0


ATTRIBUTES = tuple(name for name in projection(EndedAd) if name not in ONLY_WAITING - {"EnteredCurrentStatus"})
Values = dict[str, Any]
"""An ad's values for `ATTRIBUTES`, under HTCondor's own spellings."""

_SPELLINGS = {name.lower(): name for name in ATTRIBUTES}
_NEEDED = {
    "GlobalJobId": ("GlobalJobId",),
    "JobStatus": ("JobStatus",),
    "User": ("User", "Owner"),
    "EnteredCurrentStatus": ("EnteredCurrentStatus", "CompletionDate"),
    "JobStartDate": ("JobStartDate",),
    "RemoteWallClockTime": ("RemoteWallClockTime",),
    "CpusProvisioned": ("CpusProvisioned", "RequestCpus"),
}
"""Each attribute that the ledger cannot do without, and all that would serve for it."""

_STATUS = re.compile(rb'(?:"JobStatus"\s*:|^[ \t]*JobStatus[ \t]+=)\s*"?(\d+)', re.IGNORECASE | re.MULTILINE)
_TABLE = re.compile(rb"^\s*ID +OWNER +SUBMITTED +RUN_TIME +ST +COMPLETED", re.MULTILINE)
_BANNER = re.compile(rb"\n\*\*\*[^\n]*")
_BLANK = re.compile(rb"\n\n")
_ASSIGNMENT = re.compile(rb"[ \t]*(\w+)[ \t]+=[ \t]+")
_BATCHES = msgspec.json.Decoder(list[dict[str, Any]])


def holds_history(document: Document) -> bool:
    """Return whether it begins with ads of ended jobs only. Those from `condor_q` tell the time, and have not left."""
    head = document.head
    if b"jobstatus" not in head.lower():  # far quicker than the search below
        return False
    ended = (int(status[1]) in (REMOVED, COMPLETED) for status in _STATUS.finditer(head))
    if not (next(ended, False) and all(ended)) or _has(head, "ServerTime", "EpochWriteDate"):
        return False
    # Jobs that never started have no JobStartDate.
    return set(_absent(head)) <= {"JobStartDate"} and forms.holds_ads(document)


def holds_no_snapshot(document: Document) -> bool:
    """Return whether its ads tell only of the past, so that they must be kept from the wall."""
    head = document.head
    epochs = b"epochwritedate" in head.lower() and _has(head, "EpochWriteDate")
    return (epochs or holds_history(document)) and not _has(head, "Activity", "SlotType")


def misfit(document: Document) -> str | None:
    """Return what it is and what to run instead, for output of condor_history that is not read."""
    if _TABLE.search(document.head):
        return f"is the plain table of condor_history, which lacks {', '.join(_NEEDED)}; save {SAVE_HISTORY} instead"
    if _has(document.head, "EpochWriteDate"):
        return f"holds epochs, which are runs and do not say how their jobs ended; save {SAVE_HISTORY} instead"
    return None


class History:
    """Reads the ads of ended jobs, and counts those that are of no use."""

    def __init__(self) -> None:
        self.skipped = 0
        self._decoder = AdDecoder(EndedAd)

    def ads(self, document: Document, strict: bool) -> Iterator[EndedAd]:
        """Yield each ended job's ad. With `strict`, raise SourceError if the file was not saved as it should be."""
        if document.data.strip(b"[] \t\n") == b"":
            return
        if problem := misfit(document):
            raise SourceError(f"{document.name} {problem}")
        if not forms.holds_ads(document) and not (json_body(document) or _BANNER.search(document.head)):
            raise _lacks(document, _absent(document.head) or ["ClassAds in JSON or in the long form"])
        wanted: set[str] = set()
        used = others = 0
        for values in each_ad(document):
            ad = self._typed(values)
            if ad and (ad.job_status not in (REMOVED, COMPLETED) or ad.server_time or ad.epoch_write_date):
                others += 1
            elif ad and not (lacking := _lacking(ad)):
                used += 1
                yield ad
            elif values.get("MyType", "Job") == "Job":
                self.skipped += 1
                wanted.update(lacking if ad else _absent_from(values))
            else:
                others += 1
        if strict and (absent := [name for name in _NEEDED if name in wanted and not _has(document.data, name)]):
            raise _lacks(document, absent)
        if strict and not used and (others or wanted):
            raise SourceError(f"{document.name} has no usable ad of a job that has left the queue; save {SAVE_HISTORY}")

    def _typed(self, values: Values) -> EndedAd | None:
        try:
            return msgspec.convert(values, EndedAd)
        except msgspec.ValidationError:
            return self._decoder.by_hand(lowered(values))


def each_ad(document: Document) -> Iterator[Values]:
    """Yield each ad, in whichever form; an empty one for each that is damaged."""
    body = json_body(document)
    try:
        yield from _long_ads(document) if body is None else _json_ads(document, body)
    except SourceError:
        raise SourceError(f"{document.name} is cut off or damaged; save it again, with {SAVE_HISTORY}") from None


def _json_ads(document: Document, body: memoryview) -> Iterator[Values]:
    seen: set[str] = set()
    known: dict[str, str] = {}
    for batch in forms.json_batches(document, body):
        try:
            ads = _BATCHES.decode(batch)
        except (msgspec.MsgspecError, RecursionError):
            ads = list(map(forms.json_ad, forms.json_ads(document, batch)))
        for ad in ads:
            if not seen.issuperset(ad):
                seen.update(ad)
                known |= {name: spelling for name in ad if (spelling := _spelling(name))}
            yield {known[name]: value for name, value in ad.items() if name in known}


def _spelling(name: str) -> str | None:
    return "MyType" if name.lower() == "mytype" else _SPELLINGS.get(name.lower())


def _long_ads(document: Document) -> Iterator[Values]:
    """A history file has a banner after each ad, and the tool's output a blank line."""
    data, start = document.data, 0
    separator = _BANNER if _BANNER.search(data) else _BLANK
    if separator is _BLANK and not _tidy(data):
        yield from _untidy_ads(document)
        return
    for match in separator.finditer(data):
        text, start = data[start : match.start()], match.end()
        if b"\n\n" in text and text.count(b"GlobalJobId =") > 1:
            yield from _untidy_ads(Document(document.name, text + b"\n\n"))
        elif values := dict(filter(None, map(_assignment, text.split(b"\n")))):
            yield values  # in an old file an attribute may come twice, and the last counts
    if _assigns(rest := data[start:]):
        yield from _untidy_ads(Document(document.name, rest)) if rest.endswith(b"\n\n") else [{}]


def _tidy(data: bytes) -> bool:
    return data.endswith(b"\n\n") and data.count(b"\n\n") == data.count(b"\nGlobalJobId = ")


def _assigns(text: bytes) -> bool:
    return any(map(_ASSIGNMENT.match, text.split(b"\n")))


def _untidy_ads(document: Document) -> Iterator[Values]:
    for ad in forms.long_ads(document):
        yield {spelling: forms.long_value(text) for name, text in ad.items() if (spelling := _spelling(name))}


@lru_cache(1 << 14)
def _assignment(line: bytes) -> tuple[str, object] | None:
    """Most lines of an ad are also in the ads before it."""
    if (found := _ASSIGNMENT.match(line)) and (spelling := _spelling(found[1].decode())):
        text = line[found.end() :].rstrip()
        return spelling, int(text) if text.isdigit() and len(text) < 20 else forms.long_value(text.decode())
    return None


def end_of(ad: EndedAd) -> float:
    """Return when the job completed, or else when it was removed; 0 if its ad does not tell."""
    return (has_finished(ad) and ad.completion_date) or ad.entered_current_status or ad.completion_date


def has_finished(ad: EndedAd) -> bool:
    """Return whether its program ended by itself. A job that stayed in the queue after that is removed in the end."""
    return ad.job_status == COMPLETED or (ad.completion_date > 0 and ad.last_job_status in (0, REMOVED, COMPLETED))


def _lacking(ad: EndedAd) -> list[str]:
    lacking = []
    if not (ad.user or ad.owner):
        lacking.append("User")
    if not end_of(ad):
        lacking.append("EnteredCurrentStatus")
    if ad.remote_wall_clock_time is None:
        lacking.append("RemoteWallClockTime")
    if ad.remote_wall_clock_time != 0 and not ad.job_start_date:
        lacking.append("JobStartDate")
    if ad.cpus_provisioned is None and ad.request_cpus is None:
        lacking.append("CpusProvisioned")
    return lacking


def _absent_from(values: Values) -> list[str]:
    return [name for name, serving in _NEEDED.items() if values.keys().isdisjoint(serving)]


def _absent(data: bytes) -> list[str]:
    return [name for name, serving in _NEEDED.items() if not _has(data, *serving)]


def _has(data: bytes, *attributes: str) -> bool:
    names = "|".join(attributes).encode()
    return bool(re.search(rb'^[ \t]*(?:%b)[ \t]+=|"(?:%b)"\s*:' % (names, names), data, re.IGNORECASE | re.MULTILINE))


def _lacks(document: Document, attributes: list[str]) -> SourceError:
    return SourceError(f"{document.name} lacks {', '.join(attributes)}; save {SAVE_HISTORY}, without -attributes")
