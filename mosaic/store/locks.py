"""Keeping two runs from doing the same work at once."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mosaic.errors import StoreError
from mosaic.files import locked, private_folder
from mosaic.store.entry import slug
from mosaic.store.folder import own_state, state_error


class BusyError(StoreError):
    """Another run holds the lock."""


@contextmanager
def state_lock(state: Path, work: str, wait: float) -> Iterator[None]:
    """Be the only run with this state folder that does this work, such as "rendering"."""
    with ExitStack() as stack:
        try:
            own_state(state)
            stack.enter_context(locked(private_folder(state / "locks") / slug(work.replace(" ", "-")), wait))
        except TimeoutError:
            raise BusyError(f"another run is still {work}; if this is frequent, run mosaic less often") from None
        except OSError as error:
            raise state_error("write in", state, error) from None
        yield
