"""What a waiting pod needs. Its tolerations, affinity and volumes are not read, so no room is ever claimed for it."""

from mosaic.model import Needs

from ._reasons import cause
from ._suspended import Waiting


def needs_of(entry: Waiting, cores: float) -> Needs:
    """Return the needs of a pod of so many cores, or of all the pods of a suspended Job."""
    return Needs(
        "" if entry.held else cause(entry.pod),
        "its selectors, tolerations and volumes",
        task_cores=cores if entry.copies > 1 else 0,
    )
