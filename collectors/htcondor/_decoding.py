"""From the text of an ad to a typed record.

Attribute names ignore case, and an attribute may hold a value of any type. The first ad of a new shape is therefore
read by hand, and teaches a decoder that reads the rest of that shape straight from the bytes.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, Literal, TypeVar

import msgspec
from msgspec import Raw, defstruct, field, structs

from mosaic.collector import later

from ._ads import Ad
from ._forms import json_ad, long_value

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
    """Decodes the ads of one kind."""

    def __init__(self, kind: type[A]) -> None:
        self.damaged: set[bytes] = set()
        """The ads that `whole` could not read."""
        self._kind = kind
        self._fields = {each.encode_name.lower(): each for each in structs.fields(kind)}
        self._spellings: dict[str, None] = {}
        self._build_decoder()

    def known(self, text: Raw) -> A | None:
        """Return the ad, unless it has a name or a type of value that was not learnt."""
        try:
            return self._decode(text)
        except (msgspec.MsgspecError, RecursionError):
            return None

    def whole(self, ad: A | Raw | None) -> A | None:
        """Return an ad that is known to be of this kind, decoded if it is still text. None if it is damaged."""
        if not isinstance(ad, Raw):
            return ad
        try:
            return self._decode(ad)
        except (msgspec.MsgspecError, RecursionError):
            self.learn(written := json_ad(ad))
        if not (found := self.by_hand(lowered(written))):
            self.damaged.add(bytes(ad))
        return found

    def by_hand(self, ad: Mapping[str, Any], value_of: Callable[[Any], object] = lambda value: value) -> A | None:
        """Return an ad whose names are in lower case, less its senseless values. None if too little is left."""
        values = {self._fields[name].encode_name: value_of(ad[name]) for name in self._fields.keys() & ad.keys()}
        values = {name: value for name, value in values.items() if value is not None}
        while True:
            try:
                return msgspec.convert(values, self._kind, strict=False)
            except msgspec.ValidationError as error:
                name = str(error).rpartition("`$.")[2].rstrip("`")
                if (value := values.pop(name, None)) is None:
                    return None
                if isinstance(value, str) and isinstance(meant := long_value(value), int | float):
                    values[name] = meant

    def learn(self, names: Iterable[str]) -> None:
        """Let `known` take ads that have these attributes, in these spellings."""
        spellings = self._spellings | dict.fromkeys(names)
        spares = len(spellings) - len(self._fields.keys() & map(str.lower, spellings))
        if len(spellings) > len(self._spellings) and spares <= _SPARE_FIELDS and all(map(str.isidentifier, spellings)):
            self._spellings = spellings
            self._build_decoder()

    def _build_decoder(self) -> None:
        self._decode: Callable[[Raw], A] = msgspec.json.Decoder(_strict_kind(self._fields, self._spellings)).decode


def lowered(ad: Mapping[str, object]) -> dict[str, object]:
    """Return an ad with its names in lower case."""
    return dict(zip(map(str.lower, ad), ad.values(), strict=True))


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


def newest(one: A, other: A, moment: Callable[[A], float | None]) -> A:
    """Return the later of two ads for the same thing, or in a tie the fuller."""
    return later(one, other, lambda ad: moment(ad) or 0, _content)


def _content(ad: Ad) -> tuple[int, str]:
    """The fuller ad breaks a tie, and then the values, whichever decoder read them."""
    values = [getattr(ad, name) for name in sorted(ad.__struct_fields__) if not name.startswith("spare_")]
    return sum(map(bool, values)), repr([value or None for value in values])
