"""The settings of an HTCondor source."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from mosaic.collector import Source
from mosaic.model import MATCHES
from mosaic.units import Duration


class HTCondorSource(Source, frozen=True, kw_only=True):
    pool: Annotated[
        str,
        Meta(description="Its collector, as host or host:port; spares follow after commas. Default: this host's pool."),
    ] = ""
    schedds: Annotated[
        tuple[str, ...] | None,
        Meta(description="The schedds to ask, by name; [] for none. Default: all that the collector knows."),
    ] = None
    constraint: Annotated[str, Meta(description="A ClassAd expression that picks the slots to show.")] = ""
    timeout: Annotated[Duration, Meta(description="The longest wait for one daemon.")] = Duration(60)
    at_once: Annotated[int, Meta(ge=1, le=64, description="How many daemons are asked at a time.")] = 4
    client: Annotated[
        Literal["auto", "bindings", "tools"],
        Meta(description="Ask with the Python bindings, or with the command-line tools. `auto` prefers the first."),
    ] = "auto"
    condor_config: Annotated[
        Path | None, Meta(description="The HTCondor configuration to ask with. Default: CONDOR_CONFIG, or this host's.")
    ] = None
    silent_after: Annotated[
        Duration,
        Meta(description="A machine or negotiator is down once the collector has not heard from it for this long."),
    ] = Duration(900)
    backfill_users: Annotated[
        tuple[str, ...], Meta(description="Users whose jobs are backfill, with or without their domain.")
    ] = ("boinc",)
    memory_limit: Annotated[
        Literal["slot", "request"],
        Meta(
            description="What a job may use: its slot's memory, or its request, where a policy of yours enforces that."
        ),
    ] = "slot"

    negotiator: Annotated[
        bool, Meta(description="Report a missing negotiator. Turn it off for a collector that none reports to.")
    ] = True

    match_requests: Annotated[
        int,
        Meta(ge=0, le=MATCHES, description="How many distinct requests of waiting jobs to match against the slots."),
    ] = 30

    def __post_init__(self) -> None:
        if self.attributes:
            from ._attributes import shown_attributes

            shown_attributes(self.attributes)
