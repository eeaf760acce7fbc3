"""Built sites, and what is in them."""

import base64
import json
import re
import time
import zlib

import pytest
from msgspec import msgpack, structs

from mosaic.config import Config
from mosaic.pipeline.render import render
from mosaic.timings import Timings
from tests.support.cli import mosaic
from tests.support.needs import SAMPLES


def publish(folder, *readings, now=None, **settings):
    """Render hand-written readings into folder/site. Unless `now` is given, they count as just collected."""
    if now is None:
        now = time.time()
        readings = [structs.replace(each, collected=now) if each.snapshot else each for each in readings]
    config = Config(out=folder / "site", state=folder / "state", **settings)
    render(config, readings, now, Timings())
    return config.out


def all_text(folder):
    """Every file's name and bytes, with the packed arrays unpacked."""
    for path in sorted(folder.rglob("*")):
        data = path.read_bytes() if path.is_file() else b""
        if path.name == ".written-1":  # two processes add to a manifest, so its lines are in any order
            data = b"\n".join(sorted(data.splitlines()))
        packed = re.compile(rb'"data":"([^"]*)"')
        unpacked = [zlib.decompress(base64.b64decode(text)) for text in packed.findall(data)]
        yield path, b"\n".join([str(path.relative_to(folder)).encode(), packed.sub(b"", data), *unpacked])


def script_value(path):
    """What a data script holds, with packed arrays as their bytes and packed records as values."""

    def unpacked(value):
        if "packed" not in value:
            return value
        data = zlib.decompress(base64.b64decode(value["data"]))
        return msgpack.decode(data) if value["packed"] == "msgpack" else (value["packed"], data)

    return json.loads(path.read_text("utf-8-sig").partition("=")[2].rstrip(";\n"), object_hook=unpacked)


@pytest.fixture(scope="session")
def demo_site(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    mosaic("demo", "--out", out)
    return out


@pytest.fixture(scope="session")
def recorded_site(tmp_path_factory):
    """The three schedulers' recordings, on one wall."""
    out = tmp_path_factory.mktemp("recorded")
    slurm = ("scontrol-show-node.oneline.txt", "scontrol-show-job.oneline.txt", "sstat.txt", "sacct.txt")
    paths = [SAMPLES / "htcondor-23.9.6", SAMPLES / "kubernetes-1.34", *(SAMPLES / "slurm-24.11" / f for f in slurm)]
    mosaic("build", *paths, "--out", out)
    return out
