"""The words for amounts, nodes, moments and time limits in what is said of a wait."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from mosaic import hosts
from mosaic.analysis._capacity import Shape
from mosaic.analysis.usage import RESOURCES, Resource
from mosaic.model import Reservation, Words
from mosaic.units import format_count, format_limit, format_local_time, format_size

NOUNS = {"cores": "cores", "memory": "memory", "gpus": "GPUs"}
_MOST_NAMES = 200


def sentence(text: str) -> str:
    """Return the text with a capital letter and one full stop."""
    return f"{text[:1].upper()}{text[1:].rstrip('. ')}."


def listed(items: Sequence[str]) -> str:
    """Return "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def amount(resource: Resource, size: float) -> str:
    """Return "4 cores", "2 GiB of memory" or "1 GPU"."""
    if resource == "memory":
        return f"{format_size(size)} of memory"
    return format_count(size, "core" if resource == "cores" else "GPU")


def amounts(shape: Shape) -> str:
    """Return all that a shape asks for."""
    return listed([amount(name, getattr(shape, name)) for name in RESOURCES if getattr(shape, name)]) or "a core"


def node_list(names: Iterable[str]) -> str:
    """Return a host list, or a count where that would be too long to read."""
    names = list(names)
    folded = names[0] if len(names) == 1 else hosts.fold(names) if len(names) <= _MOST_NAMES else ""
    return folded if 0 < len(folded) <= 80 else format_count(len(names), "node")


def clock(moment: float, now: float) -> str:
    """Return "at 07:17 CET", or with the date if that is another day, in this host's time zone."""
    day, time = format_local_time(moment).split(" ", 1)
    today = datetime.fromtimestamp(int(now), UTC).astimezone().date().isoformat()
    return f"at {time}" if day == today else f"on {day} at {time}"


def booking(reservation: Reservation) -> str:
    """Return "the maintenance" or "a reservation". Its name may be a person's."""
    return "the maintenance" if reservation.maintenance else "a reservation"


def limit_within(seconds: float) -> float | None:
    """Return a round time limit that ends five minutes before `seconds` have passed, to leave time to ask for it."""
    return (seconds - 300) // 300 * 300 if seconds >= 600 else None


def ask_time(words: Words, seconds: float) -> str:
    """Return the option for a time limit, such as --time=2:55:00; without one, the limit in words."""
    if not words.ask_time:
        return f"a time limit of {format_limit(seconds)}"
    days, rest = divmod(int(seconds), 86400)
    return words.ask_time.replace("{}", f"{days}-" * bool(days) + f"{rest // 3600}:{rest // 60 % 60:02}:{rest % 60:02}")
