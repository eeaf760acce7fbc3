"""All that a release offered is still there: Python names and signatures, fields, flags, settings, paths and API."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import griffe
import pytest

from tests.support.needs import ROOT, lacking, need_program

RELEASES = {"1.0.0": "d1ffaab96b568e36eba129ceda43e63fe7c58c59"}
PACKAGES = {"mosaic": "mosaic", "collectors": "mosaic_collectors", "templates": "mosaic_templates"}


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    """The release's packages, from git."""
    folder, commit = tmp_path_factory.mktemp("release"), RELEASES[request.param]
    archive = subprocess.run([need_program("git"), "archive", commit, *PACKAGES], cwd=ROOT, capture_output=True)
    if archive.returncode:
        lacking(f"this checkout lacks commit {commit}")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    for name, package in PACKAGES.items():
        (folder / name).rename(folder / package)
    return folder


@pytest.fixture
def today(tmp_path):
    """A copy of today's packages, which a test may change."""
    for name, package in PACKAGES.items():
        shutil.copytree(ROOT / name, tmp_path / "today" / package, ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path / "today"


@cache
def surface(folder, *arguments):
    command = [sys.executable, Path(__file__).with_name("surface.py"), *arguments]
    env = {**os.environ, "PYTHONPATH": str(folder)}
    return set(subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines())


@cache
def python_api(folder):
    loader = griffe.GriffeLoader(search_paths=[folder], extensions=griffe.load_extensions(), allow_inspection=False)
    packages = [loader.load(package, try_relative_path=False) for package in ("mosaic", "mosaic_collectors")]
    loader.resolve_aliases()
    return packages


def broken_names(old, new):
    """A constant's value may change, as when a figure is corrected."""
    return [
        f"{each.obj.path}: {each.kind.value}"
        for before, after in zip(python_api(old), python_api(new), strict=True)
        for each in griffe.find_breaking_changes(before, after)
        if each.kind != griffe.BreakageKind.ATTRIBUTE_CHANGED_VALUE and not base_has_only_moved(each)
    ]


def base_has_only_moved(breakage):
    """Whether the old name of a base class leads to a base that the class still has."""
    if breakage.kind != griffe.BreakageKind.CLASS_REMOVED_BASE:
        return False
    kept = {base.canonical_path for base in breakage.obj.mro()}
    with suppress(KeyError):
        return all(
            breakage.obj.modules_collection[old.canonical_path].canonical_path in kept for old in breakage.old_value
        )
    return False


def broken_declarations(old, new):
    return sorted(surface(old, "declared") - surface(new, "declared"))


def test_python_names_and_signatures_are_kept(release, today):
    assert broken_names(release, today) == []


def test_fields_flags_and_settings_are_kept(release, today):
    assert broken_declarations(release, today) == []


def test_site_paths_and_api_fields_are_kept(release, today, tmp_path_factory):
    old, new = (surface(each, "published", tmp_path_factory.mktemp("site")) for each in (release, today))
    assert {"path public/sys.png", "api admin/api/findings.json [].submit", "metric mosaic_cores gauge"} <= old
    assert not old - new, "\n".join(sorted(old - new))


def test_a_new_module_is_private_unless_the_manual_lists_it(release, today):
    def public(folder):
        paths = (path.relative_to(folder).with_suffix("") for path in folder.rglob("*.py"))
        names = (".".join(path.parts).removesuffix(".__init__") for path in paths)
        return {name for name in names if "._" not in name}

    manual = (ROOT / "docs/python.md").read_text()
    assert [name for name in public(today) - public(release) if f"| `{name}` |" not in manual] == []


@pytest.mark.parametrize(
    ("check", "file", "old", "new", "named"),
    [
        (broken_names, "hosts.py", "def fold(", "def _fold(", "mosaic.hosts.fold: Public object was removed"),
        (broken_names, "hosts.py", "def expand(hostlist:", "def expand(text:", "mosaic.hosts.expand: Parameter was"),
        (
            broken_names,
            "report/_answers.py",
            "JobFacts(JobLine,",
            "JobFacts(Struct,",
            "mosaic.report._answers.JobFacts",
        ),
        (
            broken_declarations,
            "model.py",
            "    virtual: Bytes | None = None\n    virtual_peak: Bytes | None = None\n",
            "    virtual_peak: Bytes | None = None\n    virtual: Bytes | None = None\n",
            "field mosaic.model.Job.virtual at ",
        ),
        (broken_declarations, "cli/doctor.py", "@_shared.render_only_option\n", "", "flag mosaic doctor --render-only"),
        (broken_declarations, "config/schema.py", "    rack:", "    racks:", "setting rack"),
    ],
    ids=["removed name", "renamed argument", "dropped base", "swapped field", "dropped flag", "renamed setting"],
)
def test_the_check_fails_on_a_break(release, today, check, file, old, new, named):
    path = today / "mosaic" / file
    path.write_text(path.read_text().replace(old, new))
    assert any(line.startswith(named) for line in check(release, today))
