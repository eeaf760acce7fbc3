"""Durations, sizes and moments, as people write them and as people read them."""

import math
import re
import time
from datetime import UTC, datetime

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "wk", "week", "weeks"), 604800),
}
_NUMBER = r"(\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})"
_TERM = re.compile(_NUMBER + r" ?([a-z]+)[ ,]*")
_CLOCK = re.compile(r"(?:(\d{1,5})[-+])?(\d{1,5}):([0-5]\d):([0-5]\d)")
_SIZE = re.compile(_NUMBER + r" ?(?:([kmgtp])(?:i?b|i)?|b|bytes?)?")


class Duration(float):
    """Seconds. In the config: 300, "5m", "1h 30min", "2 days" or "1-12:00:00"."""


class Size(int):
    """Bytes. In the config: 1024, "512M", "2 GB" or "1.5GiB"."""


def parse_duration(value: object) -> Duration:
    """Read a duration, or raise ValueError. A bare number is seconds."""
    text = " ".join(str(value).lower().split())
    if re.fullmatch(_NUMBER, text):
        return Duration(text)
    if clock := _CLOCK.fullmatch(text):
        return Duration(sum(int(n or 0) * unit for n, unit in zip(clock.groups(), (86400, 3600, 60, 1), strict=True)))
    terms = _TERM.findall(text)
    if terms and not _TERM.sub("", text) and all(unit in _SECONDS for _, unit in terms):
        return Duration(sum(float(number) * _SECONDS[unit] for number, unit in terms))
    raise ValueError(f'{value!r} is not a duration; write it like "90s", "5m", "1h 30m" or "01:30:00"')


def parse_size(value: object) -> Size:
    """Read a size, or raise ValueError. Every prefix is binary, as it is to the schedulers."""
    match = _SIZE.fullmatch(" ".join(str(value).lower().split()))
    if not match:
        raise ValueError(f'{value!r} is not a size; write it like "512M" or "2 GB"')
    return Size(float(match[1]) * 1024 ** " kmgtp".index(match[2] or " "))


def format_duration(seconds: float) -> str:
    """The two largest units, such as "3 h 20 min"."""
    whole = max(int(seconds), 0)
    for size, unit, lesser, lesser_unit in ((86400, "d", 3600, "h"), (3600, "h", 60, "min")):
        if whole >= size:
            rest = whole % size // lesser
            return f"{whole // size:,} {unit}" + (f" {rest} {lesser_unit}" if rest else "")
    return f"{whole // 60} min" if whole >= 60 else f"{whole} s"


def format_limit(seconds: float) -> str:
    """A time limit with every unit that it has, such as "1 min 30 s"."""
    whole = max(int(seconds), 0)
    amounts = {"d": whole // 86400, "h": whole // 3600 % 24, "min": whole // 60 % 60, "s": whole % 60}
    return " ".join(f"{amount:,} {unit}" for unit, amount in amounts.items() if amount) or "0 s"


def format_size(size: float) -> str:
    """Such as "1.5 GiB"."""
    power = min(int(math.log2(max(size, 1)) // 10), 5)
    return f"{format_number(size / 1024**power, 1)} {('B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB')[power]}"


def format_number(value: float, digits: int = 3) -> str:
    """With thousands separators, and with no more decimals than it has, up to `digits`. Halves round up."""
    text = f"{math.floor(value * 10**digits + 0.5) / 10**digits:,.{digits}f}"
    return text.rstrip("0").rstrip(".") if digits else text


def format_percent(ratio: float | None) -> str:
    """Such as "74 %", or "unknown"."""
    return "unknown" if ratio is None or math.isnan(ratio) else f"{format_number(ratio * 100, 0)} %"


def format_count(count: float, noun: str) -> str:
    """Such as "1 core" or "1,024 cores"."""
    return f"{format_number(count)} {noun}{'' if count == 1 else 's'}"


def format_time(moment: float) -> str:
    """ISO 8601, in UTC."""
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(int(moment)))


def format_local_time(moment: float) -> str:
    """To the minute, in this host's time zone."""
    return datetime.fromtimestamp(int(moment), UTC).astimezone().strftime("%Y-%m-%d %H:%M %Z")


def printable(text: str) -> str:
    """Text from outside on one line, without the control characters that a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
