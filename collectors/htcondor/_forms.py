"""The two forms in which HTCondor prints ads, JSON and long, and how to tell them from its other output."""

import contextlib
import re
from collections.abc import Iterator
from itertools import chain, takewhile

import msgspec
from msgspec import Raw

from mosaic.collector import Document, json_body
from mosaic.errors import SourceError

from ._ads import EXPRESSION

SAVE_SLOTS = "`condor_status -json`"
SAVE_JOBS = "`condor_q -global -allusers -json`"

_TELLING = (
    rb"(?:GlobalJobId|JobStatus|ClusterId|MyType|SlotType|Activity|Machine|Cpus|TotalIdleJobs|TotalRunningJobs"
    rb"|AcceptedWhileDraining|AutoClusterId|AddressV1)"
)
_JSON_KEY = re.compile(rb'"%b"\s*:' % _TELLING, re.IGNORECASE)
_LONG_KEY = re.compile(rb"^[ \t]*%b[ \t]+=[ \t]" % _TELLING, re.IGNORECASE | re.MULTILINE)
_XML = re.compile(rb'<(?:classads|a n="\w+")>')
_NEW_FORM = re.compile(rb"^[ \t]*(?:Cpus|JobStatus|MyType) = .*;$", re.MULTILINE)
_NO_JOBS = re.compile(rb"^All queues are empty[ \t]*$", re.MULTILINE)
_NO_ADS = re.compile(rb"(?>\s*+\[\s*+\])*+\s*+")
_STATUS_TABLE = re.compile(rb"^\s?(?:Name +OpSys +Arch|Machine +Platform +Slots|.{,40}Owner +Claimed +Unclaimed)", re.M)
_QUEUE_TABLE = re.compile(rb"^-- (?:Schedd|Submitter): |^ ?(?:OWNER +BATCH_NAME|ID +OWNER +SUBMITTED)", re.MULTILINE)

_NOT_JSON = re.compile(rb'^(?![\[\]{}, \t]*+(?:"|$|(?:-?\d[\d.eE+-]*+|true|false|null)[ \t]*+(?:[,\]}]|$))).+', re.M)
_BATCH = 1 << 16
_ARRAYS = msgspec.json.Decoder(list[Raw])
_OBJECTS = msgspec.json.Decoder(Raw)
_AD = msgspec.json.Decoder(dict[str, object])

_ASSIGNMENT = re.compile(r"^[ \t]*+(?:(\w++)[ \t]++=(?:[ \t]++(.*))?)?$", re.MULTILINE)
_STRING = re.compile(r'"((?>\\"(?!$)|[^"])*+)"')
_NUMBER = re.compile(r"-?\d{1,20}(\.\d*)?([eE][-+]?\d{1,2})?")
_WORDS = {"true": True, "false": False, "undefined": None}


def holds_ads(document: Document) -> bool:
    """Whether it begins like ads in either form, or says that there are none."""
    head = document.head
    if _in_other_form(head):
        return False
    if (body := json_body(document)) is None:
        return bool(_LONG_KEY.search(head) or _NO_JOBS.search(head))
    start = bytes(body[: len(head)])
    if start.startswith(b"{"):  # ads without an array, unless it is another scheduler's reply
        start = re.split(rb"[\[{]", start[1:], maxsplit=1)[0]
    return bool(_JSON_KEY.search(start) or _NO_ADS.fullmatch(body))


def misfit(document: Document) -> str | None:
    """What it is and what to run instead, for HTCondor's output in any other form."""
    if _in_other_form(document.head):
        return f"holds ClassAds in a form that is not read; save {SAVE_SLOTS} and {SAVE_JOBS} instead"
    if _STATUS_TABLE.search(document.head):
        return f"is the plain table of condor_status, which lacks cores and jobs; save {SAVE_SLOTS} instead"
    if _QUEUE_TABLE.search(document.head):
        return f"is the plain table of condor_q, which lacks CPU use; save {SAVE_JOBS} and {SAVE_SLOTS} instead"
    return None


def _in_other_form(head: bytes) -> bool:
    return bool(_XML.search(head) or (b";" in head and _NEW_FORM.search(head)))


def json_batches(document: Document, body: memoryview) -> Iterator[bytes]:
    """The JSON in pieces that can be read on their own. The tools give a line to the comma between two ads."""
    data, opening = document.data, b""
    start = len(data) - len(body)
    while body[0] == ord("[") and (end := data.find(b"\n,\n{", start + _BATCH)) >= 0:
        yield b"".join((opening, memoryview(data)[start:end], b"\n]"))
        opening, start = b"[\n", end + 3
    yield opening + data[start:]


def all_json_ads(document: Document, body: memoryview) -> list[Raw]:
    """Return each ad, not yet decoded. Unless there is other text among them, they share the document's memory."""
    with contextlib.suppress(msgspec.MsgspecError, RecursionError):
        return _flat(_decoder_for(body).decode_lines(body))
    return [ad for batch in json_batches(document, body) for ad in json_ads(document, batch)]


def json_ads(document: Document, body: bytes) -> list[Raw]:
    """Each ad of a batch, not yet decoded. It may hold several arrays."""
    decoder = _decoder_for(body)
    with contextlib.suppress(msgspec.MsgspecError, RecursionError):
        return _flat(decoder.decode_lines(body))
    text = _NOT_JSON.sub(b"", body)  # prompts, comments and messages
    try:
        return _flat(decoder.decode_lines(text))
    except RecursionError:
        raise SourceError(f"{document.name} is nested far deeper than any ClassAd; save it again") from None
    except msgspec.MsgspecError:
        return _ads_by_layout(document, b"\n" + text.rstrip())


def json_ad(raw: Raw) -> dict[str, object]:
    """An ad as it was written; an empty one if it is damaged."""
    try:
        return _AD.decode(raw)
    except (msgspec.MsgspecError, RecursionError):
        return {}


def _decoder_for(body: bytes | memoryview) -> msgspec.json.Decoder[list[Raw]] | msgspec.json.Decoder[Raw]:
    return _ARRAYS if body[0] == ord("[") else _OBJECTS


def _flat(values: list[list[Raw]] | list[Raw]) -> list[Raw]:
    return list(chain.from_iterable(value if isinstance(value, list) else (value,) for value in values))


def _ads_by_layout(document: Document, text: bytes) -> list[Raw]:
    """The tools put an ad's braces on lines of their own, which keeps a syntax error within its ad."""
    ads = [b"{" + piece.rpartition(b"\n}")[0] + b"}" for piece in text.split(b"\n{\n")[1:]]
    if ads and text.endswith(b"\n]") and text.count(b"\n[\n") == text.count(b"\n]"):
        return list(map(Raw, ads))
    raise _cut_off(document)


def long_ads(document: Document) -> Iterator[dict[str, str]]:
    """Each ad of the long form, with its names in lower case and its values as written."""
    text = document.data.decode()
    ad: dict[str, str] = {}
    common: set[str] | None = None
    for block in _blocks(text):
        # The tools sort an ad's attributes, so a block that goes on in order follows a stray blank line.
        if ad and not (next(iter(block)) > next(reversed(ad)) and ad.keys().isdisjoint(block)):
            common = set(ad) if common is None else common.intersection(ad)
            yield ad
            ad = {}
        ad.update(block)
    if ad:
        if not text.endswith("\n\n") and _stops_short(ad, common):
            raise _cut_off(document)
        yield ad
    if (last := text[text.rfind("\n\n") + 1 :].strip()).isidentifier() and common and last.lower() < max(common):
        raise _cut_off(document)


def _blocks(text: str) -> Iterator[dict[str, str]]:
    block: dict[str, str] = {}
    for match in _ASSIGNMENT.finditer(text):
        name = (match[1] or "").lower()
        if block and (not name or name in block):
            early = _out_of_order(block, name) if name else {}
            yield block
            block = early
        if name:
            block[name] = (match[2] or "").rstrip()
    if block:
        yield block


def _out_of_order(block: dict[str, str], repeated: str) -> dict[str, str]:
    """Where blank lines were lost, take from the block the attributes that the next ad has before a repeated one."""
    early = list(takewhile(lambda name: name < repeated, reversed(block)))
    return {name: block.pop(name) for name in reversed(early)} if len(early) < len(block) else {}


def _stops_short(ad: dict[str, str], common: set[str] | None) -> bool:
    """Whether the last ad ends within a value, or before an attribute that every other ad has."""
    name, value = next(reversed(ad.items()))
    if not value or (value.startswith('"') and value.count('"') < 2):
        return True
    return any(other > name for other in common - ad.keys()) if common else ad.keys().isdisjoint(("state", "user"))


def long_value(text: str) -> object:
    """A value of the long form as the JSON form would give it."""
    if string := _STRING.fullmatch(text):
        return string[1].replace('\\"', '"')
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] or number[2] else int(text)
    return _WORDS.get(text.lower(), f"{EXPRESSION}{text})/")


def _cut_off(document: Document) -> SourceError:
    return SourceError(f"{document.name} is cut off or damaged; save it again, with {SAVE_SLOTS} or {SAVE_JOBS}")
