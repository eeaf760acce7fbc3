"""The lines of a submit file that give a job what it needs. Each request is for one slot."""

import math

from mosaic.collector import Advice, Need
from mosaic.model import Ask, Request
from mosaic.units import format_count, format_limit, format_size

from ._ads import MIB
from ._requests import CORES, DEFAULT, DERIVED, GPUS, MEMORY, OUTGROWN, RETRY, SLOTS

_LONGEST_LIMIT = 2**31 - 1
_UNSEEN = Ask("cores", None)
"""In place of an option that the job's ad lacks, or of any where there is no ad."""


def advise(request: Request, need: Need) -> Advice | None:
    """Return how to change the submit file, or None if no change would help."""
    if need.resource == "time":
        return _time(request, need)
    adviser = _Adviser(request, need)
    advice = {"cores": adviser.cores, "memory": adviser.memory, "gpus": adviser.gpus}[need.resource]()
    # A line would apply to the slots that were not seen, too.
    return Advice(advice.text) if advice and adviser.partly_seen else advice


def _time(request: Request, need: Need) -> Advice | None:
    """Change each limit that is in the way, or else the one that ends the job first."""
    amount = min(max(math.ceil(need.amount), 1), _LONGEST_LIMIT)
    limits = {ask.option: ask.amount for ask in request.asks if ask.resource == "time" and ask.amount}
    text = f"ask for a time limit of {format_limit(amount)}"
    if not limits:
        where = "in its `periodic_remove` or `periodic_hold`, or from whoever sets the pool's policy"
        return Advice(f"{text}, {where}") if need.more and amount > need.held else None
    if need.more:
        options = [option for option, limit in limits.items() if limit < amount]
    else:
        options = [min(limits, key=limits.__getitem__)] if amount < min(limits.values()) else []
    return Advice(text, "\n".join(f"{option} = {amount}" for option in options)) if options else None


class _Adviser:
    def __init__(self, request: Request, need: Need) -> None:
        self._request, self._need = request, need
        self._asks = {ask.option: ask for ask in request.asks}
        self._slots = max(len(need.members), int(self._ask(CORES).times), 1)
        self._each = " for each slot" if self._slots > 1 else ""
        self.partly_seen = self._slots < (self._ask(SLOTS).amount or 0)

    def cores(self) -> Advice | None:
        need, ask = self._need, self._ask(CORES)
        busiest = (max(member.cores_used or 0, member.cores_recent or 0) for member in need.members)
        cores = Need.whole_cores(max([need.amount / self._slots, *busiest]))
        held = need.held / self._slots
        asked = ask.amount or held
        if need.more:
            if cores <= asked:
                return None
            if cores > (self._request.most_cores or math.inf):
                return Advice(f"run it where a slot has {format_count(cores, 'core')}; none in this pool is so large")
        elif cores >= min(asked, held):
            return None
        text = f"ask for {format_count(cores, 'core')}{self._each}"
        if need.more:
            return Advice(text, f"{CORES} = {cores}")
        if self._request.fixed:
            if ask is _UNSEEN:
                return Advice(f"{text}, unless it does already and was given a larger slot")
            text += ", so that it can take a smaller slot"
        return self._keeping_memory(text, f"{CORES} = {cores}")

    def memory(self) -> Advice | None:
        need, ask = self._need, self._ask(MEMORY)
        amount = self._memory_for_a_slot(need.amount)
        if not need.more:
            if self._request.fixed or amount * self._slots >= min(self._request.memory or 0, need.held):
                return None
            return Advice(f"ask for {format_size(amount)}{self._each}", _memory_line(MEMORY, amount))
        limit = max((member.memory_limit or 0 for member in need.members), default=need.held)
        if need.members:  # the amount may be of one slot or of all
            amount = Need.with_headroom(max(limit, self._fullest()))
        if (most := self._request.most_memory) and amount > most:
            if most <= max(limit, self._fullest()):
                return Advice(f"make it use less, or run it where a slot has {format_size(amount)}; none here has")
            amount = most
        if amount <= max(limit, ask.amount or 0):
            return None
        text, line = f"ask for {format_size(amount)}{self._each}", _memory_line(MEMORY, amount)
        if RETRY in self._asks:  # or an overrun would run it again with less
            retry = Need.with_headroom(amount)
            return Advice(f"{text}, and for {format_size(retry)} on a retry", f"{line}\n{_memory_line(RETRY, retry)}")
        return Advice(text, line)

    def gpus(self) -> Advice | None:
        need = self._need
        gpus = math.ceil(need.amount / self._slots)
        if gpus >= min(self._ask(GPUS).amount or math.inf, need.held / self._slots):
            return None
        text = f"ask for {format_count(gpus, 'GPU')}{self._each}" if gpus else "ask for none"
        lines = f"{GPUS} = {gpus}"
        if self._ask(CORES).role == DERIVED and self._request.cores:
            lines += f"\n{CORES} = {math.ceil(self._request.cores / self._slots)}"
        return self._keeping_memory(text, lines)

    def _keeping_memory(self, text: str, lines: str) -> Advice:
        """Add a line for memory where a smaller slot might have less of it than the job uses."""
        request, role = self._request, self._ask(MEMORY).role
        if role not in (DERIVED, OUTGROWN) and not (role == DEFAULT and request.fixed):
            return Advice(text, lines)
        if self._need.memory:
            amount = self._memory_for_a_slot(self._need.memory)
            if role == DERIVED and request.memory:
                amount = min(amount, request.memory // self._slots)
        elif role == DERIVED and request.memory:
            amount = request.memory // self._slots
        else:
            return Advice(f"{text}, and for all the memory that it uses")
        return Advice(f"{text}, with {format_size(amount)} of memory", f"{lines}\n{_memory_line(MEMORY, amount)}")

    def _memory_for_a_slot(self, total: float) -> int:
        """Return the bytes that serve every slot, the fullest too."""
        fullest = self._fullest()
        return Need.with_headroom(fullest) if fullest else math.ceil(total / self._slots / MIB) * MIB

    def _fullest(self) -> int:
        return max((member.resident_peak or 0 for member in self._need.members), default=0)

    def _ask(self, option: str) -> Ask:
        return self._asks.get(option, _UNSEEN)


def _memory_line(option: str, amount: int) -> str:
    # SUBMIT_REQUEST_MISSING_UNITS may refuse a bare number. HTCondor's MB are MiB.
    return f"{option} = {math.ceil(amount / MIB)}MB"
