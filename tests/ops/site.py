"""A config with its folders, toy schedulers to feed it, and a reader of what is published."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from PIL import Image

from mosaic.collector import registry
from mosaic.config import load_config
from mosaic.pipeline.runs import collect_sources
from mosaic.timings import Timings
from tests.support.cli import api, mosaic, start, write_config
from tests.support.needs import ROOT, SAMPLES, need_program

RECORDED = {"kind": "htcondor", "files": [SAMPLES / "htcondor-23.9.6" / name for name in ("status.json", "queue.json")]}


class Site:
    def __init__(self, folder):
        self.folder = folder
        self.out, self.state = folder / "site", folder / "state"
        self.config = folder / "mosaic.toml"

    def toy(self, name, *lines, **settings):
        """Set what a toy scheduler says, and return its `[[source]]`."""
        self.folder.mkdir(exist_ok=True)
        draft = self.folder / "draft"
        draft.write_text("".join(f"{line}\n" for line in lines))
        return {"name": name, "kind": "toy", "path": draft.replace(self.folder / f"{name}.toy"), **settings}

    def asked(self, name):
        """The process of each collection of a toy so far."""
        log = self.folder / f"{name}.log"
        return list(map(int, log.read_text().split())) if log.exists() else []

    def configure(self, *sources, **settings):
        write_config(self.folder, *sources, **settings)
        self.out = self.folder / settings.get("out", "site")
        self.state = self.folder / settings.get("state", "state")
        return self

    def run(self, *arguments, **options):
        return mosaic(*arguments, "-c", self.config, **options)

    def start(self, *arguments, **options):
        return start(*arguments, "-c", self.config, **options)

    def clock(self, offset):
        """The environment of a process whose date is off by these seconds. A later call moves it while it runs."""
        library = self.folder / "clock.so"
        if not library.exists():
            source = Path(__file__).with_name("clock.c")
            subprocess.run([need_program("cc"), "-shared", "-fPIC", "-o", library, source], check=True)
        (draft := self.folder / "draft").write_text(str(offset))
        return {"LD_PRELOAD": library, "CLOCK_OFFSET": draft.replace(self.folder / "offset")}

    def load(self):
        return load_config(self.config)

    def collect(self):
        """In this process, which is quicker."""
        config = self.load()
        collect_sources(config, config.sources, Timings())

    def cores(self):
        return {state: count for state, count in api(self.out)["cores"].items() if count}

    def source(self, name):
        return next(source for source in api(self.out)["sources"] if source["name"] == name)

    def assert_whole(self):
        """Read it as a browser would: each page, and then all that the page names."""
        for folder in (self.out / "public", self.out / "admin"):
            for page in ("index.html", "sugar.html"):
                html = (folder / page).read_text()
                assert html.rstrip().endswith("</html>")
                for link in re.findall(r'<(?:script|img|link)\b[^>]*\b(?:src|href)="(?!data:)([^"?#]+)', html):
                    assert (folder / link).read_bytes(), link
            cores = json.loads((folder / "api/summary.json").read_bytes())["cores"]
            assert cores.pop("total") == sum(cores.values())
            with Image.open(folder / "sys.png") as picture:
                picture.load()


@pytest.fixture
def site(tmp_path, monkeypatch):
    plugins = tmp_path / "plugins" / "toy-1.dist-info"
    plugins.mkdir(parents=True)
    (plugins / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
    (plugins / "entry_points.txt").write_text(
        "[mosaic.collectors]\ntoy = tests.ops.toy:Toy\nbooks = tests.ops.toy:Books\n"
    )
    monkeypatch.setenv("PYTHONPATH", f"{plugins.parent}:{ROOT}")
    monkeypatch.syspath_prepend(plugins.parent)
    registry._entry_points.cache_clear()
    # Not under tmp_path, which is closed to other users.
    folder = Path(tempfile.mkdtemp(prefix="mosaic-test-"))
    folder.chmod(0o755)
    yield Site(folder)
    shutil.rmtree(folder)
    registry._entry_points.cache_clear()
