"""The second half of a run: from the store to the site, the metrics and the alerts."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from mosaic.config import Config
from mosaic.errors import PublishError
from mosaic.model import Reading
from mosaic.pipeline import _ended
from mosaic.pipeline._loading import with_stored_jobs
from mosaic.pipeline.readings import current_readings, troubles_of
from mosaic.store import Store
from mosaic.store.locks import state_lock
from mosaic.timings import Timings

if TYPE_CHECKING:
    from mosaic.report import Report


def render_stored(
    config: Config, store: Store, timings: Timings, wait: float, site_lock: Callable[[], AbstractContextManager[None]]
) -> list[Reading]:
    """Render what the store holds. The alerts go last, outside the locks, and also if the site cannot be written."""
    # Reading happens under the lock, so that a run that had to wait cannot publish older data than the one before.
    with state_lock(config.state, "rendering", wait):
        with timings.stage("load"):
            store._decode_with(with_stored_jobs)
            readings = current_readings(config, time.time(), store)
            _ended.receive_all(config, store)
        # Not before: a large snapshot is read by a second process while this one imports.
        from mosaic._alerts import send_alerts
        from mosaic.pipeline.render import analyse

        report = analyse(config, readings, time.time(), timings)
        store._hold(report)
        for kind, line in troubles_of(store):
            report.add_trouble(kind, line)
        failures = _write(report, readings, timings, site_lock)
        with store.noting():
            report.save_problems()
    with timings.stage("alerts"):
        send_alerts(report.cluster, report.problems)
    if failures:
        raise PublishError("\n".join(failures))
    return readings


def _write(
    report: "Report",
    readings: Sequence[Reading],
    timings: Timings,
    site_lock: Callable[[], AbstractContextManager[None]],
) -> list[str]:
    """Write the site and the metrics, and return why either could not be."""
    from mosaic.pipeline.render import publish

    failures = []
    try:
        if any(reading.snapshot for reading in readings):
            with site_lock():
                publish(report, timings)
    except PublishError as error:
        failures.append(str(error))
        report.add_trouble("site", str(error))
    try:
        if path := report.cluster.config.metrics:
            from mosaic.pipeline.metrics import write_metrics

            write_metrics(path, report.cluster, readings, timings, report)
    except PublishError as error:
        failures.append(str(error))
        report.add_trouble("metrics", str(error))
    return failures
