"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import click
import pytest

from mosaic.cli import group
from mosaic.config import load_config
from tests.support.cli import api, write_config
from tests.support.needs import ROOT, SAMPLES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize(
    "text", [pytest.param(text, id=f"{page.stem}-{n}") for page in PAGES for n, text in enumerate(blocks(page, "toml"))]
)
def test_every_config_in_the_manual_loads(text, tmp_path):
    (tmp_path / "mosaic.toml").write_text(text)
    config = load_config(tmp_path / "mosaic.toml")
    assert len(config.sources) == len(tomllib.loads(text).get("source", ()))


def test_every_command_and_option_in_the_manual_exists():
    used = set()
    for page in PAGES:
        used.update(re.findall(r"`mosaic ([a-z][^`\n]*)`", page.read_text()))
        for text in blocks(page, "sh") + blocks(page, "console"):
            used.update(re.findall(r"^(?:\$ )?mosaic ([a-z][^\n#]*)", text, re.M))
    assert len(used) > 30
    for line in used:
        command, words = group, line.split()
        while isinstance(command, click.Group) and words:
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        options = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        assert {word for word in words if word.startswith("-")} <= options | {"--help"}, line


def test_the_examples_of_getting_started_and_the_api_run(tmp_path):
    (tmp_path / "sample_data").symlink_to(SAMPLES)
    pages = (ROOT / "docs/getting-started.md", ROOT / "docs/api.md")
    script = "".join(text for page in pages for text in blocks(page, "sh") if "recorded" in text)
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    efficiency, busy = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=env, text=True).split()
    assert (0 < float(efficiency) < 100, busy) == (True, "20")


@pytest.mark.parametrize("name", ["summary", "problems", "nodes", "jobs", "users", "findings", "told"])
def test_the_manual_lists_exactly_the_fields_of_the_api(demo_site, name):
    section = (ROOT / "docs/api.md").read_text().split(f"### {name}.json")[1].split("###")[0]
    listed = {field for row in re.findall(r"^\|(.*?)\|", section, re.M) for field in re.findall(r"`(\w+)`", row)}
    value = api(demo_site, name)
    assert listed - ({"group"} if name == "users" else set()) == set(value if name == "summary" else value[0])


def test_the_manual_lists_exactly_the_fields_of_what_is_free(demo_site):
    section = (ROOT / "docs/api.md").read_text().split("### free.json")[1].split("\n### ")[0]
    listed = {field for row in re.findall(r"^\|(.*?)\|", section, re.M) for field in re.findall(r"`(\w+)`", row)}
    value = api(demo_site, "free")
    assert listed == {*value, *value["partitions"][0]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    def is_there(target):
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        if not file.exists() or not anchor:
            return file.exists()
        headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
        return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    assert [target for target in re.findall(r"\]\((?!http)([^)\s]+)\)", page.read_text()) if not is_there(target)] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def python_names():
    listed = {}
    for module, names in re.findall(r"^\| `([\w.]+)` \|(.*?)\|", (ROOT / "docs/python.md").read_text(), re.M):
        listed.setdefault(module, set()).update(re.findall(r"`(\w+)`", names))
    return listed


@pytest.mark.parametrize(("module", "names"), python_names().items(), ids=python_names())
def test_the_python_page_lists_names_that_exist_and_all_that_a_module_exports(module, names):
    found = import_module(module)
    assert set(getattr(found, "__all__", ())) <= names <= set(vars(found))


def test_the_python_example_builds_a_site(tmp_path):
    write_config(tmp_path, {"kind": "htcondor", "files": [SAMPLES / "htcondor-23.9.6"]})
    subprocess.run([sys.executable, "-c", *blocks(ROOT / "docs/python.md", "python")], cwd=tmp_path, check=True)
    assert api(tmp_path / "site")["cores"]["busy"] == 20
