"""The recording, from the command line to the store, the sites and the terminal."""

import base64
import json
import re
import subprocess
import sys
import time
import zlib
from contextlib import suppress

import msgspec
import pytest

from mosaic.config.load import load_config
from mosaic.pipeline.readings import current_readings
from tests.kubernetes.objects import RECORDING, container, document, metrics, node, owned_by, pod
from tests.support.needs import ROOT


def mosaic(folder, *arguments):
    command = [sys.executable, "-m", "mosaic", *arguments, "-c", folder / "mosaic.toml"]
    return subprocess.check_output(command, text=True)


def built(folder, files, settings=""):
    (folder / "mosaic.toml").write_text(f'[[source]]\nkind = "kubernetes"\nfiles = ["{files}"]\n{settings}')
    mosaic(folder, "build")
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return built(tmp_path_factory.mktemp("recording"), RECORDING)


def api(folder, name):
    return json.loads((folder / f"site/admin/api/{name}.json").read_text())


def readable(folder):
    """Every file below it in lower case, with whatever is packed into a script unpacked."""
    parts = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    for text in re.findall(rb"[A-Za-z0-9+/]{24,}={0,2}", b"\n".join(parts)):
        for bits in (47, -15):
            with suppress(ValueError, zlib.error):
                parts.append(zlib.decompress(base64.b64decode(text), bits))
    return b"\n".join(parts).lower()


def test_the_api_has_each_nodes_requests(folder):
    held = {each["name"]: round(each["cores"]["busy"] + each["cores"]["claimed"], 3) for each in api(folder, "nodes")}
    assert held == {"cpu-a": 3.551, "cpu-b": 10.25, "cpu-c": 6.25, "gpu-a": 8, "cordoned": 4, "lost": 0, "notready": 0}


def test_no_canary_reaches_either_site(folder):
    text = readable(folder / "site")
    assert b"crashloopbackoff" in text
    assert b"canary" not in text


def test_no_canary_reaches_the_store(folder):
    stored = msgspec.json.encode(current_readings(load_config(folder / "mosaic.toml"), time.time())).lower()
    assert b"crashloopbackoff" in stored
    assert b"canary" not in stored + readable(folder / "state")


def test_the_public_site_names_no_namespace_pod_or_node(folder):
    text = readable(folder / "site/public")
    assert [name for name in (b"physics", b"big-init", b"cpu-a", b"/scratch") if name in text] == []


def test_show_gives_a_pods_conditions_containers_sums_and_mounts(folder):
    shown = " ".join(mosaic(folder, "show", "ml/train").split())
    rows = ("PodScheduled True", "main main running", "Sum 8 none 32 GiB none 2", "/login secret read-only")
    assert [row for row in rows if row not in shown] == []


def test_show_tells_a_pending_pod_what_is_short_and_who_holds_it(folder):
    shown = " ".join(mosaic(folder, "show", "ml/too-many-gpus").split())
    assert "too little free nvidia.com/gpu" in shown
    assert "Who holds the most GPUs there: ml (2)" in shown


@pytest.fixture(scope="module")
def two_pods(tmp_path_factory):
    """Of one Job. The second uses all its cores, and more memory than it asked for, as a pod without a limit may."""
    folder = tmp_path_factory.mktemp("job")
    pods = [pod(name, container("4"), metadata=owned_by("fit")) for name in "ab"]
    use = metrics("a", main="1"), metrics("b", main="4", memory="1Gi")
    (folder / "saved.json").write_bytes(document(node(), *pods, *use).data)
    return built(folder, "saved.json", "[findings]\ngrace = 0")


def test_show_totals_the_pods_of_one_job(two_pods):
    batch = json.loads(mosaic(two_pods, "show", "physics/a", "--json"))["batch"]
    assert (batch["cores"], batch["efficiency"]) == (8, 5 / 8)


def test_only_the_wasteful_pod_is_advised_and_in_kubernetes_words(two_pods):
    (finding,) = api(two_pods, "findings")
    assert (finding["kind"], finding["job"]) == ("one_thread", "physics/a")
    assert "resources.requests.cpu: 1" in finding["advice"]


def test_nothing_outside_the_collector_and_the_simulator_knows_the_word():
    files = [path for name in ("mosaic", "templates") for path in (ROOT / name).rglob("*") if path.is_file()]
    files = [path for path in files if ROOT / "mosaic/demo" not in path.parents]
    assert [path for path in files if re.search(rb"kubernetes|kubectl", path.read_bytes(), re.IGNORECASE)] == []
