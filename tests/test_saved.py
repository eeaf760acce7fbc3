"""Saved output that would be read in part."""

import tarfile

import pytest

from mosaic.collector.registry import collector_classes
from mosaic.collector.saved import read_saved
from mosaic.errors import SourceError
from tests.support.needs import SAMPLES

NODES, SLOTS = SAMPLES / "slurm-24.11/scontrol-show-node.txt", SAMPLES / "htcondor-23.9.6/status.long"


@pytest.mark.parametrize("files", [(NODES, SLOTS), (SLOTS, NODES)])
def test_two_schedulers_in_one_file_are_refused(tmp_path, files):
    (tmp_path / "both").write_bytes(b"".join(file.read_bytes() for file in files))
    with pytest.raises(SourceError, match="holds output of htcondor and slurm"):
        read_saved([tmp_path / "both"], collector_classes())


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_a_tar_archive_is_to_be_unpacked(tmp_path, mode):
    with tarfile.open(tmp_path / "saved", mode) as archive:
        archive.add(NODES, "nodes.txt")
    with pytest.raises(SourceError, match="is a tar archive; unpack it"):
        read_saved([tmp_path / "saved"], collector_classes())
