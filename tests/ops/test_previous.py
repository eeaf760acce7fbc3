"""What one collection hands to the next."""

import gc
import weakref

import pytest

from mosaic.pipeline import collect, runs
from mosaic.store import Store
from tests.ops.toy import Toy


@pytest.mark.parametrize(("wanted", "told"), [(True, [None, 2]), (False, [None, None])])
def test_only_a_collector_that_wants_the_last_snapshot_gets_it_but_all_are_tracked(site, monkeypatch, wanted, told):
    sizes = []

    class Spy(Toy):
        wants_previous = wanted

        def parse(self, documents, previous):
            sizes.append(previous and len(previous.nodes))
            return super().parse(documents, previous)

    monkeypatch.setattr(collect, "collector_for", Spy)
    site.configure(site.toy("a", "n1 4", "n2 8")).collect()
    site.toy("a", "n1 4")
    site.collect()
    site.run("render")
    assert (sizes, site.cores()) == (told, {"total": 12, "idle": 4, "down": 8})


def test_a_program_that_collects_again_and_again_gets_its_memory_back(site, monkeypatch):
    stores = []
    monkeypatch.setattr(runs, "Store", lambda config: stores.append(weakref.ref(store := Store(config))) or store)
    site.configure(site.toy("a", "n1 4")).collect()
    gc.collect()
    assert [store() for store in stores] == [None]
