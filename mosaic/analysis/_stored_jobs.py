"""Jobs that stay encoded until they are asked for. A render reads the fields of all, but the records of few."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import overload

from msgspec import Raw, msgpack

from mosaic.analysis._job_fields import JobFields
from mosaic.model import Job

_BATCH = 512
_decode = msgpack.Decoder(list[Job]).decode


class StoredJobs(Sequence[Job]):
    """Stands in for a tuple of jobs. Reading one that is unfit raises ValueError."""

    def __init__(self, records: Sequence[Raw | Job], fields: JobFields | None = None) -> None:
        self.records = records
        """Each encodes as its job."""
        self._decoded: dict[int, Job] = {}
        if fields:
            self.fields = fields

    @cached_property
    def fields(self) -> JobFields:
        """The columns of all the jobs."""
        return JobFields.of(self)

    def __len__(self) -> int:
        return len(self.records)

    @overload
    def __getitem__(self, index: int) -> Job: ...
    @overload
    def __getitem__(self, index: slice) -> list[Job]: ...
    def __getitem__(self, index: int | slice) -> Job | list[Job]:
        if isinstance(index, slice):
            return _decode(msgpack.encode(self.records[index]))
        if index not in self._decoded:
            self._decoded[index] = _decode(msgpack.encode([self.records[index]]))[0]
        return self._decoded[index]

    def __iter__(self) -> Iterator[Job]:
        return chain.from_iterable(self.batches())

    def batches(self) -> Iterator[list[Job]]:
        """Yield the jobs, a few at a time."""
        return (self[start : start + _BATCH] for start in range(0, len(self), _BATCH))


def joined(parts: Sequence[Sequence[Job]]) -> Sequence[Job]:
    """Return the jobs of several sources as one list, or still encoded if some are."""
    if not any(isinstance(part, StoredJobs) for part in parts):
        return list(chain(*parts))
    if len(parts) == 1:
        return parts[0]
    return StoredJobs(list(chain(*map(encodable, parts))), JobFields.joined(list(map(fields_of, parts))))


def fields_of(jobs: Sequence[Job]) -> JobFields:
    """Return the jobs' fields as columns."""
    return jobs.fields if isinstance(jobs, StoredJobs) else JobFields.of(jobs)


def encodable(jobs: Sequence[Job]) -> Sequence[Raw | Job]:
    """Return what encodes as these jobs in msgpack, without decoding any."""
    return jobs.records if isinstance(jobs, StoredJobs) else jobs
