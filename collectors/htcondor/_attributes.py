"""Which of a job's own attributes are shown, and which never are."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from operator import attrgetter

from msgspec import defstruct, field

from mosaic.model import Job, Scalar

from ._ads import EXPRESSION, LONGEST_TEXT, JobAd, projection

DEFAULT = (
    "RequestCpus",
    "RequestMemory",
    "RequestGPUs",
    "RequestDisk",
    "DiskUsage",
    "JobPrio",
    "NumJobStarts",
    "HoldReasonCode",
)

_NEVER = re.compile(
    r".*claimid.*|capability|transferkey|_condor_priv.*|env|environment|args|arguments|cmd|iwd|in|out|err|userlog"
    r"|transfer(in|out)put(remaps)?|outputdestination|notifyuser|x509userproxy.*|authtoken.*|ec2.*|gce.*|azure.*"
    r"|(last)?(hold|vacate|release|remove)reason|myaddress|addressv1|.*ipaddr|.*(password|secret).*",
    re.IGNORECASE,
)
_OF_TIME = re.compile(r"time|date|day|entered|expir|deadline|since|until|done|renewal", re.IGNORECASE)
_YEAR = 365 * 86400


def shown_attributes(extra: Sequence[str]) -> tuple[str, ...]:
    """The default list and the site's additions, each once. Raises ValueError for one that must not be shown."""
    names = {name.lower(): name for name in DEFAULT}
    for name in extra:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError(f"{name!r} is not the name of a ClassAd attribute")
        if _NEVER.fullmatch(name):
            raise ValueError(f"{name} may hold secrets or personal data and is never published; remove it")
        names.setdefault(name.lower(), name)
    return tuple(names.values())


@cache
def job_ad_with(shown: tuple[str, ...]) -> type[JobAd]:
    """`JobAd` with a field for each shown attribute that it lacks."""
    known = {name.lower() for name in projection(JobAd)}
    more = [
        (f"shown_{number}", Scalar, field(default=None, name=name))
        for number, name in enumerate(shown)
        if name.lower() not in known
    ]
    return defstruct("JobAd", more, bases=(JobAd,))  # type: ignore[return-value]


def value_getter(shown: tuple[str, ...]) -> Callable[[JobAd], tuple[Scalar, ...]]:
    """Return a function that gives an ad's values for the shown attributes."""
    kind = job_ad_with(shown)
    fields = dict(zip(map(str.lower, projection(kind)), kind.__struct_fields__, strict=True))
    return attrgetter(*(fields[name.lower()] for name in shown))


def readable(values: tuple[Scalar, ...]) -> tuple[Scalar, ...]:
    """Return an ad's values as they are shown, with expressions as they were written."""
    return tuple(map(_readable, values))


def moments(shown: Sequence[str], jobs: Sequence[Job], now: float | None) -> tuple[str, ...]:
    """Return the attributes that are moments. A name does not tell: LastMatchTime is one, and CommittedTime is not."""

    def is_moment(place: int) -> bool:
        values = {job.attributes[place] for job in jobs if job.attributes}
        numbers = [value for value in values if isinstance(value, int | float) and value]  # 0 means never
        return bool(numbers) and all(abs(value - (now or 0)) < 10 * _YEAR for value in numbers)

    return tuple(name for place, name in enumerate(shown) if now and _OF_TIME.search(name) and is_moment(place))


def _readable(value: Scalar) -> Scalar:
    if isinstance(value, str):
        return (value[len(EXPRESSION) : -2] if value.startswith(EXPRESSION) else value)[:LONGEST_TEXT]
    if isinstance(value, int | float) and not abs(value) < 1 << 53:
        return str(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value
