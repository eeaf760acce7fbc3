"""The HTML of one of the two sites."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mosaic._problems import NODE_KINDS, Problem, for_public
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.totals import Summary, data_time
from mosaic.findings.report import Tally
from mosaic.site import assets
from mosaic.site._attention import Attention, node_counts
from mosaic.site._ended import NO_NOTES, LedgerNotes
from mosaic.site._free import Notice
from mosaic.site._templates import environment
from mosaic.site.badges import Badges, Mark
from mosaic.site.scripts import script
from mosaic.site.views import View, Wall

_TOLD_PROBLEMS = 8
_DETAILS = {
    "nodes": "Nodes",
    "users": "Users",
    "queues": "Queues",
    "findings": "Findings",
    "history": "History",
    "jobs": "Jobs",
    "job": "Job",
    "node": "Node",
}


@dataclass(frozen=True)
class Private:
    """What the head of an admin page has, and a public one must not."""

    badges: Badges
    findings: Tally
    ledger: LedgerNotes = NO_NOTES
    attention: Attention = Attention()  # noqa: RUF009 (a tuple)


@dataclass(frozen=True)
class Pages:
    cluster: Cluster
    wall: Wall
    summary: Summary
    generation: str
    trend: float | None
    frames: list[int]
    private: Private | None
    problems: Sequence[Problem] = ()
    maintenance: Notice | None = None

    def files(self) -> Iterator[tuple[str, bytes]]:
        def page(template: str, **more: object) -> bytes:
            return environment().get_template(template).render(site=self, **more).encode()

        for key, view in {**self.wall.views, "index": self.wall.opening}.items():
            view = self.wall.opening if key == "wall" else view
            yield self.address(key), page("wall.html", view=view, page=view.key, heading=view.title)
        yield "free.html", page("free.html", page="free", heading="What is free")
        for name, heading in _DETAILS.items() if self.private else ():
            yield f"{name}.html", page("details.html", page=name, heading=heading)

    def status_script(self) -> bytes:
        """All that an open page needs to take on this generation."""
        interval = min((source.interval for source in self.cluster.sources), default=self.cluster.config.interval)
        return script(
            {
                "code": assets.version(),
                "time": self.time,
                "interval": interval,
                "fragments": self.fragments,
                "frames": self.frames,
                "views": {
                    key: {"title": view.title, "address": self.address(key), "empty": "" if view.size else view.empty}
                    for key, view in self.wall.views.items()
                },
                "marks": self.private and self.private.badges.marks,
                "badges": self.private and self.private.badges.of_run,
            }
        )

    @cached_property
    def fragments(self) -> dict[str, dict[str, str]]:
        """The parts of pages that change with the data: for each view, and for all, the HTML inside each element."""
        macro = vars(environment().get_template("fragments.html").make_module({"site": self}))
        by_view = {
            key: {part: str(macro[part](view)) for part in ("headline", "legend", "attention")}
            for key, view in self.wall.views.items()
        }
        return {"all": {part: str(macro[part]()) for part in ("tabs", "alarm", "age", "notices")}, **by_view}

    @property
    def problem_counts(self) -> Counter[str]:
        """How many problems are critical, warnings and acknowledged."""
        return Counter("acknowledged" if each.acknowledged else each.severity for each in self.problems)

    @property
    def problem_lines(self) -> list[str]:
        """The worst problems that are not acknowledged, in words that are fit for this site."""
        problems = self.problems if self.private else for_public(self.problems)
        return [each.text for each in problems if not each.acknowledged][:_TOLD_PROBLEMS]

    @property
    def node_counts(self) -> list[str]:
        """How many nodes have each kind of problem, in words."""
        return node_counts(self.problems)

    @property
    def other_problems(self) -> list[str]:
        """The problems that are not of nodes and not acknowledged, without names."""
        return [
            each.text for each in for_public(self.problems) if each.kind not in NODE_KINDS and not each.acknowledged
        ]

    @property
    def time(self) -> float:
        return data_time(self.cluster)

    def address(self, view: str) -> str:
        return f"{view}.html" if view != "wall" else "mosaic.html" if self.private else "sysview.html"

    def marks(self, view: View) -> list[Mark]:
        """The badges that appear in a view."""
        if not self.private or view.key == "gpu":
            return []
        marks, of_run = self.private.badges
        shown = np.zeros(len(self.cluster.nodes), bool)
        shown[view.strip.node] = True
        counts = np.bincount(of_run[shown[self.wall.cores.node]], minlength=len(marks) + 1)
        return [mark for mark, count in zip(marks, counts[1:], strict=True) if count]
