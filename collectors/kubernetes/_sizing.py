"""New requests and limits for a pod's containers, within what the API server accepts.

Amounts are whole millicores, bytes or GPUs, so that they add up exactly as the scheduler adds them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from mosaic.collector import Need
from mosaic.model import Ask, Member, Request

from ._requests import KILLED, OVERHEAD, POD
from ._resources import MILLI

MIB = 1 << 20

_STEP = 100
"""Millicores."""
_NOISE = 50
"""Millicores."""
_HEADROOM = 1.25
_NEAR_LIMIT = 0.9


@dataclass
class Size:
    """What a container, or the pod as a whole, asks for of one resource. A limit of 0 is none."""

    ask: Ask
    old_request: int
    old_limit: int
    request: int
    limit: int
    used: float | None = None

    @property
    def changed(self) -> bool:
        """Whether its request or its limit is to change."""
        return (self.request, self.limit) != (self.old_request, self.old_limit)

    def request_up_to_limit(self, amount: int) -> None:
        """Set the request, which the API server refuses above the limit."""
        self.request = min(amount, self.limit or amount)


class Sizing:
    """One resource of a pod, as it is asked for and as it should be."""

    def __init__(self, request: Request, need: Need) -> None:
        self._need, self._scale = need, MILLI if need.resource == "cores" else 1
        sizes = [self._size(ask) for ask in request.asks if ask.resource == need.resource]
        self.containers = [size for size in sizes if size.ask.per == "container"]
        self.lasting = [size for size in self.containers if size.ask.role != "init"]
        self.pod = next((size for size in sizes if size.ask.role == POD), None)
        self._overhead = sum(size.request for size in sizes if size.ask.role == OVERHEAD)
        self._before = min(self._total(), round(need.held * self._scale) - self._overhead)
        self._killed = {ask.name for ask in request.asks if ask.role == KILLED}
        members = {member.name: member for member in need.members}
        for size in self.lasting:
            size.used = self._used(members[size.ask.name]) if size.ask.name in members else None

    def changes(self) -> list[Size]:
        """Work out the new sizes, and return those that differ. There are none if the pod would gain nothing."""
        if self._need.resource == "gpus":
            self._fewer_gpus()
        elif not self._need.more:
            self._shrink()
        elif self._need.resource == "cores":
            self._more_cores()
        else:
            self._raise_limits()
            return self._changed()
        gains = self._total() > self._before if self._need.more else self._total() < self._before
        return self._changed() if gains else []

    def largest_init(self) -> Size | None:
        """Return the init container that sets the pod's size, if one does."""
        size, total = max(self._init_totals(), key=lambda each: each[1], default=(None, 0))
        return size if total > sum(each.request for each in self.lasting) else None

    def _shrink(self) -> None:
        alone = len(self.lasting) == 1
        if self._need.resource == "cores":
            self._scale_use_to_need()
        for size in self.lasting:
            if alone:
                size.request = self._lower(size.request, self._need.amount * self._scale, whole_pod=True)
            elif size.used is not None:
                size.request = self._lower(size.request, size.used, whole_pod=False)
        self._cover_use()
        if self._need.resource == "cores":
            self._lower_inits()
        if self.pod and self.pod.request:
            wanted = self._lower(self.pod.request, self._need.amount * self._scale, whole_pod=True)
            self.pod.request = max(wanted, self._of_containers())

    def _scale_use_to_need(self) -> None:
        """Share out the pod's need among its containers. Their figures are recent, and may be those of a lull."""
        lately, needed = sum(size.used or 0 for size in self.lasting), self._need.amount * MILLI
        if 0 < lately < needed - _STEP:
            for size in self.lasting:
                size.used = size.used and size.used * needed / lately

    def _lower(self, present: int, used: float, whole_pod: bool) -> int:
        """Return the request that suits this use, or the present one if that would free little."""
        if self._need.resource == "memory":
            wanted = math.ceil(used / MIB) * MIB if whole_pod else Need.with_headroom(used)
            return min(wanted, present)
        whole = Need.whole_cores(used / MILLI) * MILLI
        if whole < present and (whole_pod or used * _HEADROOM > MILLI):
            return whole
        return fine if (fine := _millicores(used * _HEADROOM)) * _HEADROOM <= present else present

    def _cover_use(self) -> None:
        """Raise the requests of containers that have lived on what the others left unused."""
        cores = self._need.resource == "cores"
        noise = _NOISE if cores else 0
        alone = len(self.lasting) == 1
        uses = [(size, self._need.amount * self._scale if alone else size.used or 0) for size in self.lasting]
        if self.pod and self.pod.request:
            return
        for size, used in sorted(uses, key=lambda each: each[0].request - each[1]):
            if used > size.request and sum(use - each.request for each, use in uses) > noise:
                in_bytes = math.ceil(used / MIB) * MIB if alone else Need.with_headroom(used)
                size.request_up_to_limit(_millicores(used) if cores else in_bytes)

    def _lower_inits(self) -> None:
        """Fit the init containers into what the others hold. With less CPU they can only be slower."""
        room = sum(size.request for size in self.lasting)
        if self.pod and self.pod.request:
            room = max(room, self._lower(self.pod.request, self._need.amount * MILLI, whole_pod=True))
        for size, total in list(self._init_totals()):
            if total > room:
                size.request = min(size.request, max(size.request - (total - room), _STEP))

    def _more_cores(self) -> None:
        wanted = Need.whole_cores(self._need.amount) * MILLI
        if self.pod and self.pod.request:
            self.pod.request_up_to_limit(max(wanted, self.pod.request))
        elif len(self.lasting) == 1:
            self.lasting[0].request_up_to_limit(max(wanted, self.lasting[0].request))
        else:
            for size in self.lasting:
                if size.used is not None and size.used > size.request + _NOISE:
                    size.request_up_to_limit(_millicores(size.used))

    def _raise_limits(self) -> None:
        """Raise each memory limit that is nearly reached, and with it a request that equals it."""
        wanted, pod = math.ceil(self._need.amount / MIB) * MIB, self.pod
        shares = [(size, (size.used or 0) / size.limit) for size in self.lasting if size.limit]
        pod_share = sum(size.used or 0 for size in self.lasting) / pod.limit if pod and pod.limit else 0
        near = min(max([pod_share, *(share for _, share in shares)]), _NEAR_LIMIT)
        if self._killed or (len(self.lasting) == 1 and not self.lasting[0].limit and not (pod and pod.limit)):
            new = self._after_a_kill()
        elif len(self.lasting) == 1:
            new = [(size, wanted) for size in (*self.lasting, pod) if size and 0 < size.limit < wanted]
        else:
            new = [(size, Need.with_headroom(size.limit)) for size, share in shares if share >= near > 0]
            if pod and pod.limit:
                more = sum(limit - size.limit for size, limit in new)
                new.append((pod, max(Need.with_headroom(pod.limit) if pod_share >= near else 0, pod.limit + more)))
        for size, limit in new:
            size.request, size.limit = limit if size.request == size.limit else size.request, limit
        if pod and pod.request:
            pod.request = max(pod.request, self._of_containers())
            pod.limit = pod.limit and max(pod.limit, pod.request)

    def _after_a_kill(self) -> list[tuple[Size, int]]:
        """Return new limits for the killed containers, which grow as the need does, and for the pod around them.

        Without any limit, it was the node that ran short, and a larger request makes the scheduler leave it room.
        """
        need, pod, new = self._need, self.pod, []

        def grown(amount: int) -> int:
            return math.ceil((amount * need.amount / need.held if amount and need.held else need.amount) / MIB) * MIB

        if need.amount <= need.held:
            return []
        killed = [size for size in self.containers if size.ask.name in self._killed] or self.lasting
        for size in killed:
            if size.limit:
                new.append((size, grown(size.limit)))
            elif not (pod and pod.limit):
                size.request = grown(size.request)
        if pod and pod.limit:
            more = sum(limit - size.limit for size, limit in new)
            new.append((pod, max(pod.limit + more, 0 if len(new) == len(killed) else grown(pod.limit))))
        return new

    def _fewer_gpus(self) -> None:
        """Only where one container holds them all, as nothing tells whose are idle."""
        if len(self.lasting) == 1 and self.lasting[0].request == self._need.held and not self._need.more:
            for size in self.containers:
                size.request = min(size.request, math.ceil(self._need.amount))

    def _size(self, ask: Ask) -> Size:
        request, limit = (round((amount or 0) * self._scale) for amount in (ask.amount, ask.limit))
        return Size(ask, request, limit, request, limit)

    def _used(self, member: Member) -> float | None:
        if self._need.resource == "memory":
            return max(member.resident or 0, member.resident_peak or 0) or None
        figures = [each * MILLI for each in (member.cores_used, member.cores_recent) if each is not None]
        return max(figures, default=None)

    def _init_totals(self) -> Iterator[tuple[Size, int]]:
        """Yield each init container, and what the pod holds while it runs beside the sidecars before it."""
        sidecars = 0
        for size in self.containers:
            if size.ask.role == "init":
                yield size, sidecars + size.request
            else:
                sidecars += size.request

    def _of_containers(self) -> int:
        return max([sum(size.request for size in self.lasting), *(total for _, total in self._init_totals())])

    def _total(self) -> int:
        return self.pod.request if self.pod and self.pod.request else self._of_containers()

    def _changed(self) -> list[Size]:
        return [size for size in (*self.containers, self.pod) if size and size.changed]


def _millicores(used: float) -> int:
    return max(math.ceil(used / _STEP), 1) * _STEP
