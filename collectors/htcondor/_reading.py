"""From documents to typed ads.

Attribute names ignore case, and an attribute may hold a value of any type. The first ad of a new shape is therefore
read by hand, and teaches a decoder that reads the rest of that shape straight from the bytes.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, Literal, TypeVar

import msgspec
from msgspec import Raw, defstruct, field, structs

from mosaic.collector import Document, json_body, later
from mosaic.errors import SourceError

from . import _forms as forms
from ._ads import Ad, JobAd, Schedd, Slot
from ._log import TALLY_TYPE, Tally

A = TypeVar("A", bound=Ad)

_SPARE_FIELDS = 40
"""Every ad pays for each field, so ads that were saved whole, with hundreds of attributes, are all read by hand."""
_WORDS = {
    "MyType": Literal["Machine", "Slot", "Job"],
    "SlotType": Literal["Static", "Partitionable", "Dynamic"],
    "State": Literal["Unclaimed", "Claimed", "Owner", "Matched", "Preempting", "Drained", "Backfill"],
    "Activity": Literal["Idle", "Busy", "Suspended", "Retiring", "Vacating", "Killing", "Benchmarking"],
}
"""The usual values, which as literals take no memory. Any other is read by hand."""


class AdDecoder(Generic[A]):
    """Decodes and collects the ads of one kind."""

    def __init__(self, kind: type[A]) -> None:
        self.ads: list[A] = []
        self._kind = kind
        self._fields = {each.encode_name.lower(): each for each in structs.fields(kind)}
        self._spellings: dict[str, None] = {}
        self._build_decoders()

    def take(self) -> list[A]:
        """Its ads, which it then forgets."""
        ads, self.ads = self.ads, []
        return ads

    def add_known(self, text: bytes | Raw) -> bool:
        """Add an ad, or an array of them as bytes, unless it has a name or a type of value that was not learnt."""
        try:
            self.ads += (self._one.decode(text),) if isinstance(text, Raw) else self._many.decode(text)
        except (msgspec.MsgspecError, RecursionError):
            return False
        return True

    def add(self, ad: Mapping[str, Any], value_of: Callable[[Any], object]) -> bool:
        """Add an ad whose names are in lower case, less the values that make no sense. False if too little is left."""
        values = {self._fields[name].encode_name: value_of(ad[name]) for name in self._fields.keys() & ad.keys()}
        values = {name: value for name, value in values.items() if value is not None}
        while True:
            try:
                self.ads.append(msgspec.convert(values, self._kind, strict=False))
            except msgspec.ValidationError as error:
                if values.pop(str(error).rpartition("`$.")[2].rstrip("`"), None) is None:
                    return False
            else:
                return True

    def learn(self, names: Iterable[str]) -> None:
        """Let `add_known` take ads that have these attributes, in these spellings."""
        spellings = self._spellings | dict.fromkeys(names)
        spares = len(spellings) - len(self._fields.keys() & map(str.lower, spellings))
        if len(spellings) > len(self._spellings) and spares <= _SPARE_FIELDS and all(map(str.isidentifier, spellings)):
            self._spellings = spellings
            self._build_decoders()

    def _build_decoders(self) -> None:
        kind = _strict_kind(self._fields, self._spellings)
        self._one, self._many = msgspec.json.Decoder(kind), msgspec.json.Decoder(list[kind])  # type: ignore[valid-type]


def _strict_kind(known: Mapping[str, structs.FieldInfo], spellings: Iterable[str]) -> Any:
    """A record with the known fields under these spellings, and a spare field for each other spelling.

    It refuses any further name, which might be a known one in another case. Its fields are in the order in which the
    attributes come, as the decoder then finds each at the first try.
    """
    fields: list[Any] = []
    twins: list[tuple[str, str]] = []
    unseen = dict(known)
    for number, spelling in enumerate(spellings):
        meant = known.get(spelling.lower())
        kind = _WORDS.get(spelling, meant.type if meant else Any)
        if first := unseen.pop(spelling.lower(), None):
            fields.append((first.name, kind, field(default=first.default, name=spelling)))
        else:
            fields.append((f"spare_{number}", kind, field(default=None, name=spelling)))
            twins += [(f"spare_{number}", meant.name)] if meant else []
    fields += [(each.name, each.type, field(default=each.default, name=each.encode_name)) for each in unseen.values()]

    def join_twins(ad: Ad) -> None:
        for spare, name in twins:
            if (value := getattr(ad, spare)) is not None:
                setattr(ad, name, value)

    namespace = {"__post_init__": join_twins} if twins else {}
    return defstruct("Strict", fields, bases=(Ad,), namespace=namespace, kw_only=True, forbid_unknown_fields=True)


class Ads:
    """All that some documents hold."""

    def __init__(self, documents: Iterable[Document], job_kind: type[JobAd]) -> None:
        self.slots = AdDecoder(Slot)
        self.jobs = AdDecoder(job_kind)
        self.schedds = AdDecoder(Schedd)
        self.tallies = AdDecoder(Tally)
        self.skipped = 0
        self.has_empty_answer = False
        self._likely: AdDecoder[Any] = self.slots
        for document in documents:
            self._read(document)

    def _read(self, document: Document) -> None:
        skipped = self.skipped
        if not document.data or document.data.isspace():
            count = 0
        elif not forms.holds_ads(document):
            raise SourceError(f"{document.name} {forms.misfit(document) or 'holds no ClassAds'}")
        elif (body := json_body(document)) is not None:
            count = sum(self._read_json(document, batch) for batch in forms.json_batches(document, body))
        else:
            count = len([self._add(ad, forms.long_value) for ad in forms.long_ads(document)])
        self.has_empty_answer |= not count
        if count and self.skipped - skipped == count:
            raise SourceError(
                f"{document.name} has no usable ad: a slot needs Name, State and a possible number of Cpus, and a job "
                f"GlobalJobId and JobStatus; save {forms.SAVE_SLOTS} or {forms.SAVE_JOBS}"
            )

    def _read_json(self, document: Document, batch: bytes) -> int:
        before = len(self._likely.ads)
        if self._likely.add_known(batch):
            return len(self._likely.ads) - before
        ads = forms.json_ads(document, batch)
        for raw in ads:
            if not self._likely.add_known(raw) and (used := self._add_json(raw)) and used in (self.slots, self.jobs):
                self._likely = used
        return len(ads)

    def _add_json(self, raw: Raw) -> AdDecoder[Any] | None:
        ad = forms.json_ad(raw)
        if decoder := self._add(dict(zip(map(str.lower, ad), ad.values(), strict=True)), lambda value: value):
            decoder.learn(ad)
        return decoder

    def _add(self, ad: Mapping[str, Any], value_of: Callable[[Any], object]) -> AdDecoder[Any] | None:
        """Add the ad, and return its decoder. Other daemons' ads, as from `condor_status -any`, are passed over."""
        kind = str(value_of(ad["mytype"]) or "").lower() if "mytype" in ad else ""
        decoder: AdDecoder[Any]
        if kind == TALLY_TYPE:
            decoder = self.tallies
        elif kind == "scheduler" or (not kind and not ad.keys().isdisjoint(("totalidlejobs", "totalrunningjobs"))):
            decoder = self.schedds
        elif kind not in ("machine", "slot", "job", ""):
            return None
        else:
            decoder = self.jobs if "jobstatus" in ad and not {"state", "cpus"} <= ad.keys() else self.slots
        if decoder.add(ad, value_of):
            return decoder
        self.skipped += 1
        return None


def newest(one: A, other: A, moment: Callable[[A], float | None]) -> A:
    """Return the later of two ads for the same thing, or in a tie the fuller."""
    return later(one, other, lambda ad: moment(ad) or 0, _content)


def _content(ad: Ad) -> tuple[int, str]:
    """The fuller ad breaks a tie, and then the values, whichever decoder read them."""
    values = [getattr(ad, name) for name in sorted(ad.__struct_fields__) if not name.startswith("spare_")]
    return sum(map(bool, values)), repr([value or None for value in values])
