"""Decoding a stored picture for a render, which needs the columns of its jobs but few of their records."""

import sys
from importlib import import_module

from msgspec import structs

from mosaic._forks import beside
from mosaic.analysis._job_fields import JobFields
from mosaic.analysis._stored_jobs import StoredJobs
from mosaic.errors import StoreError
from mosaic.store import Picture
from mosaic.store._encoded import decode_but_jobs

_MANY_JOBS = 10_000
"""From here on, a second process reads some of them."""
_RENDERER = "mosaic.pipeline.render"
_IMPORT_JOBS = 20_000
"""So many are read in the time that importing the renderer takes."""


def with_stored_jobs(data: bytes) -> Picture:
    """Decode a picture, and leave its jobs as `StoredJobs`. Raises ValueError if any record is unfit."""
    picture, jobs = decode_but_jobs(data)
    own = max(len(jobs) - (0 if _RENDERER in sys.modules else _IMPORT_JOBS), 0) // 2
    with beside(lambda: StoredJobs(jobs[own:]).fields, large=len(jobs) >= _MANY_JOBS) as others:
        import_module(_RENDERER)
        try:
            fields = JobFields.joined([StoredJobs(jobs[:own]).fields, others()])
        except ChildProcessError as error:
            raise StoreError(error.strerror) from None
    return Picture(structs.replace(picture.snapshot, jobs=StoredJobs(jobs, fields)), picture.vanished)
