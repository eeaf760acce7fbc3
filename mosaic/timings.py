"""How long each stage of a run took."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager


class Timings(dict[str, float]):
    """Seconds by stage, in the order in which the stages first ended."""

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.add({name: time.perf_counter() - start})

    def add(self, others: Mapping[str, float]) -> None:
        """Add the seconds of more stages, such as another process's."""
        for name, seconds in others.items():
            self[name] = self.get(name, 0) + seconds
