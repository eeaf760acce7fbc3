"""What a job's memory figure proves, which depends on the version of its startd."""

import re
from functools import lru_cache

from mosaic.model import Caveat

VERSION = re.compile(r"(\d{1,3})\.(\d{1,3})\.(\d{1,3})")

_PEAK = Caveat("memory", "peak", "HTCondor tells only the highest use so far")
_CACHE = Caveat("memory", "upper_bound", "its machine's version of HTCondor may count the file cache")

# From the first version up to, and without, the second. With cgroups, these report the kernel's total.
_COUNT_CACHE = (
    ((10, 2, 0), (23, 0, 19)),
    ((23, 1, 0), (23, 10, 19)),
    ((24, 0, 0), (24, 0, 3)),
    ((24, 1, 0), (24, 3, 0)),
)
_COUNT_DOCKERS_CACHE = (
    ((0, 0, 0), (23, 0, 24)),
    ((23, 1, 0), (23, 10, 24)),
    ((24, 0, 0), (24, 0, 7)),
    ((24, 1, 0), (24, 7, 0)),
)


@lru_cache(1024)
def memory_caveats(condor_version: str, docker: bool) -> tuple[Caveat, ...]:
    """Return the caveats on the resident memory of a job whose slot has this CondorVersion."""
    if found := VERSION.search(condor_version):
        version = tuple(map(int, found.groups()))
        if any(first <= version < mended for first, mended in (_COUNT_DOCKERS_CACHE if docker else _COUNT_CACHE)):
            return _PEAK, _CACHE
    return (_PEAK,)
