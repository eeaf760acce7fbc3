"""Usage reports as pages that stand alone and print well, and a month's page and CSV files for the admin site."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

from mosaic import __version__
from mosaic._ledger import Ledger, shortcomings
from mosaic._ledger.folder import DAY, day_of, version
from mosaic._ledger.periods import Period, local
from mosaic._ledger.usage import GROUPINGS, Running, UsageReport, covered, usage_reports
from mosaic._ledger.usage_table import explanations, period_of, period_title, table
from mosaic.analysis.cluster import Cluster
from mosaic.config import Config
from mosaic.errors import StoreError
from mosaic.report._spreadsheet import usage_csv
from mosaic.site import assets
from mosaic.site._templates import environment
from mosaic.site.publish import Folder

log = logging.getLogger(__name__)

_HOUR = 3600
_SETTLING = 35 * DAY
"""For so long after a month, jobs that began in it still end. Its page is worked out again each day."""
_QUICK_BYTES = 1 << 20
"""A month with less than this in the ledger is worked out again at every change, and a larger one each hour."""


def usage_page(config: Config, reports: Sequence[UsageReport], now: float, simulated: bool, **site: str) -> bytes:
    """Return one period's reports as HTML that needs no other file. In the site it is given its `month` and `stamp`."""
    tables = {report.by: table(report) for report in reports}
    period = period_title(period_of(reports[0]), reports[0].covered)
    about = {"period": period, "notes": reports[0].notes, "explained": explanations(reports[0], now)}
    return _page("usage.html", config, simulated, tables=tables, **about, **{"month": "", "stamp": "", **site})


def put_usage_reports(cluster: Cluster, admin: Folder) -> None:
    """Add a page for each month in the ledger, and their index. A month that has not changed is left as it is."""
    config, ledger = cluster.config, Ledger(cluster.config)
    running = [(each.name, each.snapshot.time or each.collected or 0, each.snapshot) for each in cluster.sources]
    now = max((moment for _, moment, _ in running), default=0) or cluster.now
    months: dict[str, str] = {}
    notes: list[str] = []
    try:
        notes += shortcomings(statuses := ledger.statuses())
        for period in _months(ledger.files(), now):
            _put_month(cluster, admin, period, now, running)
            months[_name(period)] = period_title(period, covered(statuses, period, any_jobs=True))
    except StoreError as error:
        log.info("%s", error)
        notes.append(str(error))
    about = {"months": months, "notes": notes, "groupings": GROUPINGS, "stamp": ""}
    admin.put_changed("reports/index.html", _page("usage-index.html", config, cluster.simulated, **about))


def _put_month(cluster: Cluster, admin: Folder, period: Period, now: float, running: Running) -> None:
    config, name, stamp = cluster.config, _name(period), _stamp(cluster.config, period, now)
    paths = [*(f"reports/{name}-{by}.csv" for by in GROUPINGS), f"reports/{name}.html"]
    published = [config.out / "admin" / path for path in paths]
    # The page is renamed into place last, so its stamp vouches for the CSV files too.
    if all(file.is_file() for file in published) and stamp.encode() in _head(published[-1]):
        for path, file in zip(paths, published, strict=True):
            admin.put_once(path, file.read_bytes)
        return
    reports = usage_reports(config, period, now, running, GROUPINGS)
    page = usage_page(config, reports, now, cluster.simulated, month=name, stamp=stamp)
    for path, data in zip(paths, [*(usage_csv(report).encode("utf-8-sig") for report in reports), page], strict=True):
        admin.put(path, data)


def _months(files: Sequence[Path], now: float) -> list[Period]:
    """Return the months in which something may have ended, and the present one, newest first."""
    moments = [min(day * DAY + second, now) for day in set(map(day_of, files)) for second in (0, DAY - 1)]
    return sorted(set(map(Period.month_of, [*moments, now] if files else [])), reverse=True)


def _stamp(config: Config, period: Period, now: float) -> str:
    """Return a text that changes when the month's figures should be worked out again."""
    ledger = Ledger(config)
    files = ledger.files(period.before(now).since, period.until)
    try:
        quick = sum(file.stat().st_size for file in files) < _QUICK_BYTES
        settled = files if quick else ledger.files(period.before(now).since, min(period.until, now - 2 * DAY))
        versions = list(map(version, settled))
    except OSError as error:
        raise StoreError(f"cannot read {error.filename}: {error.strerror}") from None
    age = now - period.until
    clock = 0 if age > _SETTLING else now // (DAY if age > 2 * DAY else 1 if quick else _HOUR)
    code = __version__, *(assets.read(f"html/{name}.html") for name in ("usage-base", "usage"))
    facts = code, config.title, config.strip_domains, period, versions, clock, shortcomings(ledger.statuses(), *period)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:20]


def _name(month: Period) -> str:
    return f"{local(month.since):%Y-%m}"


def _head(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(200)


def _page(template: str, config: Config, simulated: bool, **values: object) -> bytes:
    return environment().get_template(template).render(title=config.title, simulated=simulated, **values).encode()
