"""The real `mosaic` command, in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

COMMAND = [sys.executable, "-m", "mosaic"]


def start(*arguments, env=None, **options):
    """`env` is laid over this process's environment."""
    environment = {**os.environ, "MOSAIC_CONFIG": "", **{name: str(value) for name, value in (env or {}).items()}}
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], env=environment, text=True, **options)


def finish(process, status=0):
    """Wait for it, and check its exit status (unless that is None) and that it printed no traceback."""
    try:
        stdout, stderr = process.communicate(timeout=600)
    finally:
        process.kill()
    assert "Traceback" not in (stderr or ""), stderr
    assert status is None or process.returncode == status, f"exit status {process.returncode}\n{stdout}{stderr}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def mosaic(*arguments, status=0, **options):
    return finish(start(*arguments, **options), status)


def write_config(folder, *sources, name="mosaic.toml", **settings):
    """Write a config with these `[[source]]` tables and top-level settings, and return its path."""
    path = Path(folder) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_lines(settings) + "".join(f"\n[[source]]\n{_lines(source)}" for source in sources))
    return path


def api(out, name="summary", folder="admin"):
    return json.loads((Path(out) / folder / "api" / f"{name}.json").read_bytes())


def _lines(table):
    return "".join(f"{key} = {_value(value)}\n" for key, value in table.items())


def _value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_value(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_value, value)) + "]"
    return json.dumps(value, default=str, ensure_ascii=False)
