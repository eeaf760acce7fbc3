"""Advice in the words of a pod's spec."""

import math
from collections.abc import Iterator, Sequence

from mosaic.collector import Advice, Need
from mosaic.model import Ask, Request
from mosaic.units import format_count, format_duration, format_size

from ._requests import OVERHEAD, POD
from ._resources import MILLI
from ._sizing import MIB, Size, Sizing

_NOUNS = {"": "the container", "init": "the init container", "sidecar": "the sidecar"}
_LONGEST_DEADLINE = 2**31 - 1


def advise(request: Request, need: Need) -> Advice | None:
    """Say which containers to change, and give the fields with their new values."""
    if need.resource == "time":
        return _deadline(need)
    sizing = Sizing(request, need)
    if not (changes := sizing.changes()):
        return _in_words(sizing, need)
    named = len({ask.name for ask in request.asks if ask.role != OVERHEAD}) > 1
    text = _listed(list(_clauses(changes, named)))
    if need.resource != "gpus" and not need.more and _guaranteed(request):
        text += " (keep the limits; the pod is then Burstable, not Guaranteed)"
    if need.resource == "memory" and not need.more and (init := sizing.largest_init()):
        text += f", and see whether {_subject(init.ask)} needs its {format_size(init.request)}"
    return Advice(text, ", ".join(field for size in changes for field in _fields(size, named)))


def _deadline(need: Need) -> Advice | None:
    """A Job has a field of the same name, which covers all its pods. The pod's own is in the Job's template."""
    amount = min(max(math.ceil(need.amount), 1), _LONGEST_DEADLINE)
    if not (amount > need.held if need.more else amount < need.held):
        return None
    return Advice(f"give the pod a deadline of {format_duration(amount)}", f"spec.activeDeadlineSeconds: {amount}")


def _in_words(sizing: Sizing, need: Need) -> Advice | None:
    """Say what to look at where no figure can be given."""
    if need.more:
        return None
    if need.resource == "gpus":
        holders = [size.ask.name for size in sizing.lasting]
        return Advice(f"ask for fewer GPUs for {_listed(holders, 'or')}") if len(set(holders)) > 1 else None
    if need.resource == "memory" and (init := sizing.largest_init()):
        return Advice(
            f"see whether {_subject(init.ask)} needs its {format_size(init.request)}, which the pod holds for its "
            "whole life, and lower that request if not"
        )
    return None


def _clauses(changes: Sequence[Size], named: bool) -> Iterator[str]:
    verb = "ask for "
    for size in changes:
        subject = _subject(size.ask)
        if size.limit != size.old_limit:
            what = "the memory limit" if size.request == size.old_request else "the memory request and limit"
            yield f"raise {what}{f' of {subject}' if named else ''} to {format_size(size.limit)}"
        else:
            capped = " (its limit)" if size.old_request < size.request == size.limit else ""
            yield f"{verb}{_amount(size)}{capped}{f' for {subject}' if named else ''}"
            verb = ""


def _subject(ask: Ask) -> str:
    return "the whole pod" if ask.role == POD else f"{_NOUNS.get(ask.role, _NOUNS[''])} {ask.name}"


def _amount(size: Size) -> str:
    if size.ask.resource == "memory":
        return format_size(size.request)
    if size.ask.resource == "gpus":
        return format_count(size.request, "GPU") if size.request else "no GPU"
    return format_count(size.request / MILLI, "core")


def _fields(size: Size, named: bool) -> Iterator[str]:
    ask = size.ask
    section = "initContainers" if ask.role else "containers"
    option = f"{section}[{ask.name}].{ask.option}" if named and ask.role != POD else ask.option
    if size.request != size.old_request:
        yield f"{option}: {_quantity(size.request, ask)}"
    if ask.resource == "gpus":
        # The API server refuses a request for GPUs that differs from their limit.
        yield f"{option.replace('resources.limits.', 'resources.requests.')}: {size.request}"
    elif size.limit != size.old_limit:
        yield f"{option.replace('resources.requests.', 'resources.limits.')}: {_quantity(size.limit, ask)}"


def _quantity(amount: int, ask: Ask) -> str:
    if ask.resource == "cores":
        return f"{amount}m" if amount % MILLI else str(amount // MILLI)
    return f"{amount // MIB}Mi" if ask.resource == "memory" and not amount % MIB else str(amount)


def _guaranteed(request: Request) -> bool:
    """Tell whether all requests equal their limits. Those of the whole pod, if it has any, decide alone."""
    asks = [ask for ask in request.asks if ask.role == POD]
    asks = asks or [ask for ask in request.asks if ask.per == "container" and ask.resource != "gpus"]
    return len(asks) > 1 and all(ask.amount == ask.limit for ask in asks)


def _listed(items: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]
