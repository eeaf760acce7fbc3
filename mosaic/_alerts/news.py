"""What has begun and ended since the last alert. Nodes count one by one, however the list groups them."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import structs

from mosaic._problems import NODE_KINDS, Problem
from mosaic._problems.deliveries import Told
from mosaic._problems.problem import problem_id
from mosaic.analysis.cluster import Cluster

_FLAPS_WITHIN = 86400
"""A problem that begins again so soon after its end is flapping."""


class News(NamedTuple):
    began: list[tuple[Told, Problem]]
    """Also those that have turned critical."""
    over: list[Told]
    told: dict[str, Told]
    """What to remember, like `ended`."""
    ended: dict[str, float]


def news(cluster: Cluster, problems: Sequence[Problem], told: Mapping[str, Told], ended: Mapping[str, float]) -> News:
    """Compare the problems with what has been told."""
    now, settle = cluster.now, cluster.config.alerts.settle
    lately = {key: moment for key, moment in ended.items() if abs(now - moment) < _FLAPS_WITHIN}
    result = News([], [], {}, lately)
    for problem in problems:
        for key, each, acknowledged in _items(problem):
            before = told.get(key)
            if before:
                result.told[key] = structs.replace(before, kind=each.kind, text=each.text, well_since=None)
            if not acknowledged and (not before or (before.severity, each.severity) == ("warning", "critical")):
                flapping = before.flapping if before else lately.pop(key, None) is not None
                result.told[key] = structs.replace(each, flapping=flapping)
                result.began.append((result.told[key], problem))
    hidden = _Hidden(cluster, problems)
    for key in told.keys() - result.told.keys():
        each = told[key]
        well_since = min(each.well_since or now, now)
        if hidden.may_last(each):
            result.told[key] = each
        elif each.flapping and now - well_since < settle:
            result.told[key] = structs.replace(each, well_since=well_since)
        else:
            result.over.append(structs.replace(each, well_since=well_since))
            lately[key] = now
    return result


def _items(problem: Problem) -> Iterator[tuple[str, Told, bool]]:
    """Yield the key of the problem or of each of its nodes, with whether it is acknowledged."""
    began = datetime.fromisoformat(problem.since).timestamp()
    whole = Told(problem.kind, problem.severity, problem.source, problem.text, began)
    if problem.kind in NODE_KINDS:
        known = set(problem.acknowledged_nodes)
        for name in problem.nodes:
            each = structs.replace(whole, text=problem.reason, node=name)
            yield problem_id("node", problem.source or "", name), each, name in known
    elif problem.kind != "alerts":  # it would wait in the very outbox that it is about
        yield problem.id, whole, problem.acknowledged


class _Hidden:
    """Tells a problem that has ended from one that has only left the list."""

    def __init__(self, cluster: Cluster, problems: Sequence[Problem]) -> None:
        self._unheard = {source.name for source in cluster.sources if source.silent}
        self._out = {cluster.nodes[row].name for row in cluster.outages}
        self._stopped = {each.source for each in problems if each.kind == "nothing_can_start" and not each.partition}

    def may_last(self, told: Told) -> bool:
        within_a_larger = told.kind == "nothing_can_start" and told.source in self._stopped
        return told.source in self._unheard or told.node in self._out or within_a_larger
