"""From documents to ads, with slots by their host and jobs by their id.

The ads of jobs and of most slots stay text until they are used. Decoded all at once, those of a million cores
would take a gigabyte, and each would have left the processor's cache before its turn.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Raw

from mosaic.collector import Document, json_body
from mosaic.collector._files import is_blank
from mosaic.errors import SourceError

from . import _forms as forms
from ._ads import ON_A_SLOT, PREPARING, WAITING, Ad, Cores, JobAd, Moment, Name, Schedd, Slot, Status, Text
from ._decoding import AdDecoder, lowered, newest
from ._log import TALLY_TYPE, Tally


class _Keys(Ad):
    """What an ad is filed under, and what shows it to be a slot or a job. Only the usual spellings are looked for."""

    my_type: Literal["Machine", "Slot", "Job", ""] = ""
    global_job_id: Text = ""
    job_status: int = 0
    server_time: Moment = 0
    machine: Text = ""
    last_heard_from: Moment = 0
    name: Text = ""
    state: Text = ""
    cpus: Cores | None = None
    slot_type: Literal["Static", "Partitionable", "Dynamic", ""] = ""


class _JobKeys(Ad):
    """The keys of an ad that is a job's for certain."""

    global_job_id: Name
    job_status: Status
    server_time: Annotated[float, Meta(gt=0, le=1e11)]
    my_type: Literal["Job", ""] = ""
    state: None = None


_KEYS, _NO_KEYS = msgspec.json.Decoder(_Keys), _Keys()
_JOB_KEYS = msgspec.json.Decoder(_JobKeys)


class SlotAds:
    """The slots of each host."""

    def __init__(self) -> None:
        self.decoder = AdDecoder(Slot)
        self.by_host: defaultdict[str, list[Slot | Raw]] = defaultdict(list)
        self.sharing: set[str] = set()
        """The hosts of slots whose job another slot names too."""
        self.heard = 0.0
        """When the collector last heard from any."""
        self.sent = 0.0
        """The latest time by a worker's clock. It covers every slot only where `heard` is 0."""
        self._host_of_job: dict[str, str] = {}

    def add(self, ad: Slot) -> None:
        self.file(ad, ad)
        self.sent = max(self.sent, ad.my_current_time or 0)

    def file(self, ad: Slot | Raw, keys: Slot | _Keys) -> None:
        host = keys.machine or keys.name.rpartition("@")[2]
        self.by_host[host].append(ad)
        if keys.last_heard_from > self.heard:
            self.heard = keys.last_heard_from
        if (job_id := keys.global_job_id) in self._host_of_job:
            self.sharing.update((host, self._host_of_job[job_id]))
        elif job_id:
            self._host_of_job[job_id] = host

    def take(self, host: str) -> Iterable[Slot]:
        """Return a host's slots, and forget them."""
        return filter(None, map(self.decoder.whole, self.by_host.pop(host)))


class JobAds:
    """The newest ad of each job."""

    def __init__(self, kind: type[JobAd]) -> None:
        self.decoder = AdDecoder(kind)
        self.by_id: dict[str, JobAd | Raw] = {}
        self.waiting: dict[str, None] = {}
        """The ids of the pending and held jobs."""
        self.server_time = 0.0
        """The latest of any ad."""

    def add(self, ad: JobAd) -> None:
        self.file(ad, ad)

    def file(self, ad: JobAd | Raw, keys: JobAd | _Keys) -> None:
        if keys.server_time and keys.server_time > self.server_time:
            self.server_time = keys.server_time
        job_id = keys.global_job_id
        if (other := self.by_id.setdefault(job_id, ad)) is not ad:
            if not (both := list(filter(None, map(self.decoder.whole, (other, ad))))):
                return
            keys = self.by_id[job_id] = newest(both[0], both[-1], attrgetter("server_time"))
            self.waiting.pop(job_id, None)
        if keys.job_status in WAITING:
            self.waiting[job_id] = None

    def file_all(self, ads: list[Raw]) -> bool:
        """File the ads at once, which is quicker. Return False, with none filed, unless each is a new job."""
        try:
            keys = list(map(_JOB_KEYS.decode, ads))
        except (msgspec.MsgspecError, RecursionError):
            return False
        new = dict(zip(map(attrgetter("global_job_id"), keys), ads, strict=True))
        if len(new) < len(ads) or not self.by_id.keys().isdisjoint(new.keys()):
            return False
        self.by_id |= new
        self.waiting |= {each.global_job_id: None for each in keys if each.job_status in WAITING}
        self.server_time = max(self.server_time, max(map(attrgetter("server_time"), keys), default=0))
        return True

    def take(self, job_id: str) -> JobAd | None:
        """Return a job's ad, and forget it."""
        return self.decoder.whole(self.by_id.pop(job_id, None))

    def each(self, ids: Iterable[str]) -> Iterator[JobAd]:
        """Yield the ads of some jobs that have not been taken."""
        return filter(None, map(self.decoder.whole, map(self.by_id.get, ids)))

    def running(self) -> list[JobAd]:
        """Return the ads of the running jobs that have not been taken."""
        return [ad for ad in self.each(self.by_id.keys() - self.waiting.keys()) if ad.job_status in ON_A_SLOT]


class Ads:
    """All that some documents hold."""

    def __init__(self, documents: Iterable[Document], job_kind: type[JobAd]) -> None:
        self.slots = SlotAds()
        self.jobs = JobAds(job_kind)
        self.schedds: list[Schedd] = []
        self.tallies: list[Tally] = []
        self.unusable = 0
        """How many ads could not be filed."""
        self.has_empty_answer = False
        self._kinds: dict[str, tuple[AdDecoder[Any], Callable[[Any], None]]] = {
            "slot": (self.slots.decoder, self.slots.add),
            "job": (self.jobs.decoder, self.jobs.add),
            "schedd": (AdDecoder(Schedd), self.schedds.append),
            "tally": (AdDecoder(Tally), self.tallies.append),
        }
        self._likely = "slot"
        for document in documents:
            self._read(document)
        self.with_jobs = {job_id.partition("#")[0] for job_id in self.jobs.by_id}
        """The schedds that gave any job."""

    @property
    def damaged(self) -> set[bytes]:
        """The ads that have proved unreadable since they were filed."""
        return self.slots.decoder.damaged | self.jobs.decoder.damaged

    def _read(self, document: Document) -> None:
        unusable = self.unusable
        if is_blank(document):
            count = 0
        elif not forms.holds_ads(document):
            raise SourceError(f"{document.name} {forms.misfit(document) or 'holds no ClassAds'}")
        elif (body := json_body(document)) is not None:
            count = self._read_json(forms.all_json_ads(document, body))
        else:
            count = len([self._add(ad, forms.long_value) for ad in forms.long_ads(document)])
        self.has_empty_answer |= not count
        if count and self.unusable - unusable == count:
            raise SourceError(
                f"{document.name} has no usable ad: a slot needs Name, State and a possible number of Cpus, and a job "
                f"GlobalJobId and JobStatus; save {forms.SAVE_SLOTS} or {forms.SAVE_JOBS}"
            )

    def _read_json(self, ads: list[Raw]) -> int:
        if self.jobs.file_all(ads):
            return len(ads)
        for ad in ads:
            try:
                keys = _KEYS.decode(ad)
            except (msgspec.MsgspecError, RecursionError):
                keys = _NO_KEYS
            is_slot = keys.machine and keys.last_heard_from and keys.name and keys.state and keys.cpus is not None
            # Other slots are decoded now, as their GlobalJobId may be in another letter case.
            if is_slot and (keys.global_job_id or keys.slot_type == "Partitionable"):
                self.slots.file(ad, keys)
            elif keys.global_job_id and 0 < keys.job_status <= PREPARING and keys.server_time and not keys.state:
                self.jobs.file(ad, keys)
            else:
                self._decode(ad)
        return len(ads)

    def _decode(self, text: Raw) -> None:
        decoder, add = self._kinds[self._likely]
        if ad := decoder.known(text):
            add(ad)
        elif kind := self._add(lowered(written := forms.json_ad(text)), lambda value: value):
            self._kinds[kind][0].learn(written)
            self._likely = kind if kind in ("slot", "job") else self._likely

    def _add(self, written: Mapping[str, Any], value_of: Callable[[Any], object]) -> str | None:
        """Add an ad whose names are in lower case, and return its kind if it is of use."""
        if not (kind := _kind_of(written, value_of)):
            return None
        decoder, add = self._kinds[kind]
        if not (ad := decoder.by_hand(written, value_of)):
            self.unusable += 1
            return None
        add(ad)
        return kind


def _kind_of(ad: Mapping[str, Any], value_of: Callable[[Any], object]) -> str | None:
    """Return an ad's kind; None for other daemons' ads, as from `condor_status -any`."""
    told = str(value_of(ad["mytype"]) or "").lower() if "mytype" in ad else ""
    if told == TALLY_TYPE:
        return "tally"
    if told == "scheduler" or (not told and not ad.keys().isdisjoint(("totalidlejobs", "totalrunningjobs"))):
        return "schedd"
    if told not in ("machine", "slot", "job", ""):
        return None
    return "job" if "jobstatus" in ad and not {"state", "cpus"} <= ad.keys() else "slot"
