"""Answers that no real scheduler gives on demand: half of one, and one past the limits."""

import shlex

import pytest

from mosaic import limits
from mosaic.collector import Source, check_sizes
from mosaic.config import Config
from mosaic.errors import SourceError
from mosaic.model import Node, Snapshot
from mosaic.pipeline._snapshots import from_documents
from mosaic.timings import Timings
from tests.ops.toy import Toy
from tests.support.needs import SAMPLES

ANSWERS = {
    "htcondor": ("condor_status condor_q condor_history condor_config_val", "htcondor-23.9.6/status.json"),
    "slurm": ("scontrol squeue sstat sacct sinfo", "slurm-24.11/scontrol-show-node.oneline.txt"),
    "kubernetes": ("kubectl", "kubernetes-1.34/nodes.json"),
}


@pytest.mark.parametrize("kind", ANSWERS)
def test_half_an_answer_gets_advice_on_saving_only_if_it_was_saved(site, kind):
    programs, recording = ANSWERS[kind]
    whole = (SAMPLES / recording).read_bytes()
    (half := site.folder / "half").write_bytes(whole[: len(whole) // 2])
    for name in programs.split():
        (site.folder / name).write_text(f"#!/bin/sh\ncat {shlex.quote(str(half))}\n")
        (site.folder / name).chmod(0o755)
    live = (
        site.configure({"kind": kind} | ({"client": "tools", "pool": "127.0.0.1:1"} if kind == "htcondor" else {}))
        .run("collect", status=1, env={"PATH": site.folder})
        .stderr
    )
    assert ("save" in live, "; check the" in live or "lasts, check the" in live) == (False, True), live
    assert "save it again" in site.configure({"kind": kind, "files": [half]}).run("collect", status=1).stderr
    assert "save it again" in site.run("build", half, status=1).stderr


def test_a_live_sources_warnings_do_not_advise_saving(site):
    site.configure(site.toy("a", "n1 4", "!warn There is no list of jobs; also save `squeue`")).run("build")
    (warning,) = site.source("a")["warnings"]
    assert warning.startswith("There is no list of jobs; the scheduler's answer was incomplete")


def test_a_node_too_many_is_refused_before_any_work_on_them(site, monkeypatch):
    monkeypatch.setattr(Toy, "parse", lambda *_: Snapshot(time=None, nodes=(Node("n", ()),) * (limits.NODES + 1)))
    with pytest.raises(SourceError, match=r"^it has more than the limit of 1,000,000 nodes; split"):
        from_documents(Config(), Source(kind="toy"), lambda _: [], Timings())
    with pytest.raises(SourceError, match="limit of 1,000,000 nodes"):
        check_sizes([("n", 1, 0)] * (limits.NODES + 1))


def test_slurms_nodes_are_counted_before_they_are_read(site):
    """Were they read, they would be one node."""
    (file := site.folder / "nodes").write_text("NodeName=n1 Arch=x86_64 CPUAlloc=0 CPUTot=1 State=IDLE\n" * 1_000_001)
    assert "limit of 1,000,000 nodes" in site.configure(site.toy("a")).run("build", file, status=1).stderr
