"""What one collection hands to the next."""

import gc
import weakref

import pytest
from msgspec import structs

from mosaic.pipeline import runs
from mosaic.store import Store
from tests.ops.toy import Toy


@pytest.mark.parametrize(("wanted", "told"), [(True, ["2"]), (False, ["None"])])
def test_only_a_collector_that_wants_the_last_snapshot_gets_it_but_all_are_tracked(site, monkeypatch, wanted, told):
    def parse(self, documents, previous, parse=Toy.parse):
        return structs.replace(parse(self, documents, previous), warnings=(str(previous and len(previous.nodes)),))

    monkeypatch.setattr(Toy, "wants_previous", wanted)
    monkeypatch.setattr(Toy, "parse", parse)
    site.configure(site.toy("a", "n1 4", "n2 8")).collect()
    site.toy("a", "n1 4")
    site.collect()
    site.run("render")
    assert (site.source("a")["warnings"], site.cores()) == (told, {"total": 12, "idle": 4, "down": 8})


def test_a_program_that_collects_again_and_again_gets_its_memory_back(site, monkeypatch):
    stores = []
    monkeypatch.setattr(runs, "Store", lambda config: stores.append(weakref.ref(store := Store(config))) or store)
    site.configure(site.toy("a", "n1 4")).collect()
    gc.collect()
    assert [store() for store in stores] == [None]
