import pytest

from mosaic.collector import Collector


@pytest.fixture
def planning(monkeypatch):
    """Has the pool's scheduler plan by time limits."""
    monkeypatch.setattr(Collector, "plans_by_time_limit", True)
