"""Finding the pool, and what is said where there is none."""

import gc
import subprocess
import sys

import pytest

from mosaic.collector import Deadline
from mosaic.errors import SourceError
from mosaic_collectors.htcondor import HTCondor
from mosaic_collectors.htcondor._ads import Ad
from tests.htcondor.pools import busy, collector, job, parse


@pytest.fixture
def usual_config(tmp_path, monkeypatch):
    """Where the host's own configuration would be. It does not exist yet."""
    monkeypatch.delenv("CONDOR_CONFIG", raising=False)
    monkeypatch.setattr("mosaic_collectors.htcondor._fetch._USUAL_CONFIGS", [tmp_path / "condor_config"])
    return tmp_path / "condor_config"


def test_a_host_belongs_to_a_pool_if_it_has_a_configuration(usual_config):
    assert HTCondor.detect() is None
    usual_config.touch()
    assert HTCondor.detect() == {}


def test_a_configuration_named_by_the_environment_is_kept_for_cron(tmp_path, monkeypatch):
    (tmp_path / "mine").touch()
    monkeypatch.setenv("CONDOR_CONFIG", str(tmp_path / "mine"))
    assert HTCondor.detect() == {"condor_config": str(tmp_path / "mine")}


def test_a_host_without_a_configuration_is_told_to_name_its_pool(usual_config):
    with pytest.raises(SourceError, match="set `pool`"):
        collector().fetch(None, Deadline(60))


def test_a_missing_configuration_is_named(tmp_path):
    with pytest.raises(SourceError, match="gone cannot be read"):
        collector(condor_config=tmp_path / "gone").fetch(None, Deadline(60))


def test_importing_the_collector_loads_neither_the_bindings_nor_the_parser():
    code = "import sys, mosaic_collectors.htcondor; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"htcondor2", "numpy", "mosaic_collectors.htcondor._parse"}.isdisjoint(loaded)


def test_the_decoders_that_are_made_for_one_collection_do_not_pile_up():
    def made():
        parse([busy()], [job()])
        gc.collect()
        return len(Ad.__subclasses__())

    made()
    assert made() == made()
