"""Prints, one to a line, what the importable mosaic offers: `python surface.py declared`, or `published FOLDER`.

It runs under every release, so it uses only what the first one had.
"""

import json
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import click
from msgspec import Struct, inspect

from mosaic.cli import group
from mosaic.collector.registry import collector_classes
from mosaic.config import Config

SAMPLES = Path(__file__).parents[2] / "sample_data"
QUESTIONS = ("", "ap1#14.0", "22_4", "gpu01.example.org", "geo")


def declared():
    """Records' fields, commands' flags and the config's keys."""
    for package in ("mosaic", "mosaic_collectors"):
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            if "._" not in module.name:
                yield from fields(import_module(module.name))
    yield from flags(group, "mosaic")
    yield from settings(inspect.type_info(Config), "")
    for kind, collector in collector_classes().items():
        yield from settings(inspect.type_info(collector.Settings), f"source({kind}).")


def fields(module):
    """Records are stored, unpacked or built by position, so a field's place is promised with its name."""
    for name, cls in vars(module).items():
        own = getattr(cls, "__module__", "") == module.__name__ or name in getattr(module, "__all__", ())
        if isinstance(cls, type) and own and name[0] != "_":
            named = cls.__struct_fields__ if issubclass(cls, Struct) else getattr(cls, "_fields", ())
            stored = issubclass(cls, Struct) and cls.__struct_config__.array_like
            placed = named if stored else getattr(cls, "__match_args__", ())
            yield from (f"field {module.__name__}.{name}.{field}" for field in named)
            yield from (f"field {module.__name__}.{name}.{field} at {place}" for place, field in enumerate(placed))


def flags(command, words):
    yield f"command {words}"
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        for name in [f"argument {arguments.index(each)}"] if each in arguments else each.opts + each.secondary_opts:
            traits = [trait for trait in ("is_flag", "count", "multiple") if getattr(each, trait, False)]
            traits += ["optional"] * (not each.required) + [f"from ${each.envvar}"] * bool(each.envvar)
            for trait in ("", *traits, *getattr(each.type, "choices", ())):
                yield f"flag {words} {name} {trait}".strip()
    if isinstance(command, click.Group):
        context = click.Context(command)
        for verb in command.list_commands(context):
            yield from flags(command.get_command(context, verb), f"{words} {verb}")


def settings(kind, key):
    for field in getattr(kind, "fields", ()):
        yield f"setting {key}{field.encode_name}"
        yield from settings(field.type, f"{key}{field.encode_name}.")
    yield from (f"setting {key[:-1]} = {value}" for value in getattr(kind, "values", ()))
    inner = [getattr(kind, name, None) for name in ("type", "item_type", "value_type")]
    for each in filter(None, [*inner, *getattr(kind, "types", ())]):
        yield from settings(each, key)


def published(folder):
    """The paths, API fields, metrics and `show --json` fields of a site that is built from the recordings."""
    lines = ['metrics = "mosaic.prom"', "sysview_feed = true", "findings.grace = 10"]
    for sample in ("htcondor-23.9.6", "slurm-24.11", "kubernetes-1.34"):
        lines += ["[[source]]", f'kind = "{sample.partition("-")[0]}"', f"files = {json.dumps(str(SAMPLES / sample))}"]
    (folder / "mosaic.toml").write_text("\n".join(lines))
    mosaic(folder, "build")
    for file in (folder / "site").rglob("[!.]*.*"):
        path = file.relative_to(folder / "site")
        # These are named by a hash or by the time.
        if file.is_file() and not {"assets", "data", "frames"} & set(path.parts) and not path.match("movie/*.png"):
            yield f"path {path}"
            if path.suffix == ".json":
                yield from keys(json.loads(file.read_bytes()), f"api {path} ")
    for line in (folder / "mosaic.prom").read_text().splitlines():
        if line.startswith("# TYPE "):
            yield line.replace("# TYPE", "metric")
    for question in QUESTIONS:
        yield from keys(json.loads(mosaic(folder, "show", *question.split(), "--json")), f"show {question} ")


def keys(value, path):
    if isinstance(value, list):
        for each in value:
            yield from keys(each, f"{path}[]")
    elif isinstance(value, dict):
        for key, each in value.items():
            yield f"{path}.{key}"
            yield from keys(each, f"{path}.{key}")


def mosaic(folder, *words):
    command = [sys.executable, "-m", "mosaic", *words, "-c", "mosaic.toml"]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout


if __name__ == "__main__":
    print("\n".join(sorted(set(declared() if sys.argv[1] == "declared" else published(Path(sys.argv[2]))))))
