"""Every setting, declared once with its description."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from mosaic.collector import Source
from mosaic.config._digest import DigestSettings
from mosaic.config.findings import FindingSettings
from mosaic.units import Duration, Size

MAY_BE_ZERO = {"may_be_zero": True}
"""As the `extra` of a duration's `Meta`, or of a table's for all of its durations."""


class Badge(Struct, frozen=True, kw_only=True):
    """A mark on the squares of the jobs that match every pattern given. The first rule that matches wins."""

    user: Annotated[str, Meta(description="A pattern for the user's name, with `*` and `?` as in a shell.")] = ""
    group: Annotated[str, Meta(description="A pattern for the group.")] = ""
    domain: Annotated[str, Meta(description="A pattern for what follows the `@` in the user's name.")] = ""
    letter: Annotated[str, Meta(max_length=2, description="The mark, as a letter.")] = ""
    icon: Annotated[Path | None, Meta(description="The mark, as a PNG, JPEG, GIF or WebP file.")] = None
    label: Annotated[str, Meta(description="What the legend calls it. Default: its patterns.")] = ""


class HistorySettings(Struct, frozen=True, kw_only=True):
    """What is remembered from run to run."""

    enabled: Annotated[bool, Meta(description="Whether to keep history and frames at all.")] = True
    frame_interval: Annotated[Duration, Meta(description="The time between frames of the replay.")] = Duration(900)
    frame_space: Annotated[Size, Meta(description="The most disk that frames may take under `state`.")] = Size(
        100 << 20
    )


class LedgerSettings(Struct, frozen=True, kw_only=True):
    """The ledger of ended jobs."""

    enabled: Annotated[bool, Meta(description="Whether to collect ended jobs, and to show them.")] = True
    keep: Annotated[Duration, Meta(description="How long an ended job is kept.")] = Duration(731 * 86400)
    deadline: Annotated[
        Duration, Meta(description="The same as a source's `deadline`, for the collection of its ended jobs.")
    ] = Duration(90)


class AlertSettings(Struct, frozen=True, kw_only=True):
    """Messages when problems begin and end."""

    urls: Annotated[
        tuple[str, ...],
        Meta(max_length=20, description="Where to send them, as Apprise's addresses. Default: nowhere."),
    ] = ()
    settle: Annotated[
        Duration, Meta(description="How long a problem that has come back must stay away before its end is told.")
    ] = Duration(3600)


class UserPageSettings(Struct, frozen=True, kw_only=True):
    """A page for each user."""

    enabled: Annotated[bool, Meta(description="Whether to write `users/NAME/index.html` for each user.")] = False


class Config(Struct, frozen=True, kw_only=True):
    """The config file."""

    title: Annotated[str, Meta(max_length=200, description="The heading of every page. It is published.")] = "Cluster"
    out: Annotated[Path, Meta(description="The folder that receives `public/` and `admin/`.")] = Path("site")
    state: Annotated[Path, Meta(description="The folder for last good snapshots, notes, history and the ledger.")] = (
        Path("state")
    )
    interval: Annotated[Duration, Meta(description="How often mosaic runs; match it to your crontab.")] = Duration(300)
    stale_after: Annotated[
        Duration | None, Meta(description="The age at which data is called stale. Default: 3 intervals.")
    ] = None
    unknown_after: Annotated[
        Duration | None,
        Meta(description="The age at which a source's cores turn `unknown`. Default: 4 times `stale_after`."),
    ] = None
    web_group: Annotated[str, Meta(description="The web server's group, which may read `admin/`.")] = ""
    base_url: Annotated[str, Meta(description="The address at which `out` is served, for printed links.")] = ""
    palette: Annotated[Literal["classic", "contrast"], Meta(description="The colours that pages open with.")] = (
        "classic"
    )
    strip_domains: Annotated[
        tuple[str, ...], Meta(description="Domains to drop from user names; `*` and `?` work as in a shell.")
    ] = ()
    rack: Annotated[str, Meta(description="A regular expression whose first group finds the rack in a host name.")] = ""
    sysview_feed: Annotated[bool, Meta(description="Also write `admin/mosaic.json`, htcondor-sysview's feed.")] = False
    nodes: Annotated[
        Path | None, Meta(description="A file of `host cores` lines: the machines that should be there.")
    ] = None
    forget_after: Annotated[
        Duration,
        Meta(description="How long a machine that has vanished is shown as down; 0 for not at all.", extra=MAY_BE_ZERO),
    ] = Duration(7 * 86400)
    metrics: Annotated[
        Path | None, Meta(description="A `.prom` file to write, for node_exporter's textfile collector.")
    ] = None
    memcached: Annotated[
        tuple[str, ...],
        Meta(description="Servers, as `host:port`, `tls://host:port` or a socket's path. Default: files only."),
    ] = ()
    memcached_timeout: Annotated[Duration, Meta(description="How long to wait for a server to answer.")] = Duration(5)
    memcached_prefix: Annotated[
        str, Meta(max_length=100, description="Keeps this site's keys apart from another's on the same servers.")
    ] = "mosaic"
    memcached_ca: Annotated[
        Path | None, Meta(description="The PEM file that `tls://` servers are checked against. Default: the system's.")
    ] = None
    memcached_cert: Annotated[
        Path | None, Meta(description="A PEM file with a certificate and its key, for servers that ask for one.")
    ] = None
    key_file: Annotated[
        Path | None, Meta(description="A secret, the same on every host, that signs what goes through memcached.")
    ] = None
    sources: tuple[Source, ...] = field(default=(), name="source")
    badges: tuple[Badge, ...] = field(default=(), name="badge")
    findings: Annotated[FindingSettings, Meta(extra=MAY_BE_ZERO)] = FindingSettings()
    history: HistorySettings = HistorySettings()
    ledger: LedgerSettings = LedgerSettings()
    fault_reasons: Annotated[
        tuple[str, ...],
        Meta(description="More reasons for a drain that mean a fault: any part of one, in any case, with `*` and `?`."),
    ] = ()
    alerts: AlertSettings = AlertSettings()
    user_pages: UserPageSettings = UserPageSettings()
    digest: DigestSettings = DigestSettings()

    def interval_of(self, source: Source) -> float:
        """How often a source is meant to be collected."""
        return float(source.interval or self.interval)

    def stale_age(self, interval: float) -> float:
        """The age at which the data of a source with this interval is stale."""
        return float(self.stale_after or 3 * max(interval, self.interval))

    def unknown_age(self, interval: float) -> float:
        """The age at which its cores turn unknown."""
        return float(self.unknown_after or 4 * self.stale_age(interval))
