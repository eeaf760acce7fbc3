"""Where snapshots wait between collecting and rendering: files under `state`, and memcached between hosts."""

from mosaic.store.entry import Entry, Outcome, Picture, Vanished
from mosaic.store.store import Store

__all__ = ["Entry", "Outcome", "Picture", "Store", "Vanished"]
