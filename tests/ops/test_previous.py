"""What one collection hands to the next."""

import gc
import json
import subprocess
import sys
import weakref
from importlib import import_module

import pytest
from msgspec import structs

from benchmarks.shapes import save
from mosaic.analysis.tracking import recent
from mosaic.config import load_config
from mosaic.model import Gpu, Node, Run, Snapshot
from mosaic.pipeline import collect, runs
from mosaic.pipeline._previous import Previous
from mosaic.pipeline._snapshots import TRACKING
from mosaic.store import Picture, Store
from mosaic.store.packing import pack
from mosaic.timings import Timings
from tests.ops.toy import Toy
from tests.support.cli import write_config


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


def test_a_second_process_reads_a_large_snapshot_to_the_same_effect(tmp_path, monkeypatch):
    moments = save("htcondor", 2000, tmp_path / "output", 2)
    slots = moments[1] / "slots.json"
    ads = json.loads(slots.read_text())
    slots.write_text(json.dumps([ad for ad in ads if ad["Machine"] != ads[0]["Machine"]]))

    def collected(large):
        monkeypatch.setattr(collect, "_LARGE_SNAPSHOT", large)
        for moment in moments:
            source = {"kind": "htcondor", "name": "pool", "files": str(moment)}
            config = load_config(write_config(tmp_path / str(large), source))
            runs.collect_sources(config, config.sources, Timings())
        return Store(config).kept(config.sources[0]).picture

    apart, together = collected(1), collected(1 << 40)
    assert apart == together
    assert [(node.name, node.cores) for node in apart.vanished] == [(ads[0]["Machine"], ads[0]["TotalCpus"])]
    assert (recent(apart.snapshot).efficiency > 0).sum() > len(apart.snapshot.jobs) / 4


def test_the_outline_keeps_the_nodes_that_can_be_missed_or_have_gpus(site):
    nodes = (
        Node("fixed", runs := (Run("idle", 4),)),
        Node("pilot", runs, glidein=True),
        Node("cloud", runs, transient=True),
        Node("gpu-pilot", runs, glidein=True, gpus=(Gpu("idle", memory_peak=5),)),
    )
    config = load_config(site.configure(site.toy("a", "n1 4")).config)
    Store(config).save(config.sources[0], *pack(Picture(Snapshot(time=None, nodes=nodes))), 1)
    outline = Previous.outline(config, config.sources[0])
    assert [node.name for node in outline.snapshot.nodes] == ["fixed", "gpu-pilot"]
    assert outline.earlier.peaks.devices == {"gpu-pilot": nodes[3].gpus}


def test_a_second_process_parses_a_small_pool_to_the_same_effect(tmp_path):
    """Only a process that has yet to import NumPy asks for one, so the first collections are commands."""
    moments = save("htcondor", 2000, tmp_path / "output", 2)

    def collected(name, collect):
        for moment in moments:
            collect(path := write_config(tmp_path / name, {"kind": "htcondor", "name": "pool", "files": str(moment)}))
        return Store(config := load_config(path)).kept(config.sources[0]).picture

    def as_command(path):
        command = [sys.executable, "-m", "mosaic", "collect", "-t", "-c", path]
        stages = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True).split()
        assert stages.index("load") < stages.index("parse")

    def here(path):
        runs.collect_sources(config := load_config(path), config.sources, timings := Timings())
        assert [*timings].index("parse") < [*timings].index("load")

    import_module(TRACKING)
    assert collected("apart", as_command) == collected("here", here)
