"""The config that the demo leaves, so that the commands which only read can be tried on its state."""

import json
import shutil
from pathlib import Path

from msgspec import structs

from mosaic.config import Config
from mosaic.config.load import load_config
from mosaic.demo.simulation import Simulation
from mosaic.errors import PublishError
from mosaic.files import private_folder, write_atomic

# Not the usual names, so that a real site's config and state are safe in the same folder.
CONFIG, _STATE = "mosaic-demo.toml", "mosaic-demo-state"

_SETTINGS = rf"""# A simulated cluster. `mosaic demo` writes this file and its state anew each time.
title = "Example cluster"
out = "."
state = "{_STATE}"
strip_domains = ["example.org"]
rack = '^(\w+-r\d+)'
stale_after = "365 d"    # nothing collects it again

[user_pages]
enabled = true

[digest]
address = "{{user}}@example.org"

[[badge]]
group = "astro*"
letter = "A"
label = "astronomy"
"""
_NO_SCHEDULER = {"files": "simulated-and-cannot-be-collected"}
"""Keeps `mosaic collect` from asking this host's real scheduler."""


def fresh_config(simulation: Simulation, out: Path) -> Config:
    """Write the config beside an empty state folder, and return the one to build the site with."""
    text = _SETTINGS
    for source in simulation.sources:
        settings = {"name": source.name, "kind": source.kind, **source.settings, **_NO_SCHEDULER}
        text += "\n[[source]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    try:
        if (out / _STATE).exists():
            shutil.rmtree(out / _STATE)
        private_folder(out / _STATE)
        write_atomic(out / CONFIG, text.encode())
    except OSError as error:
        raise PublishError(f"cannot write the demo's config and state in {out}: {error}") from None
    return structs.replace(load_config(out / CONFIG), sources=simulation.settings(), stale_after=None)
