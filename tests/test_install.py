"""mosaic as users get it: installed into a clean environment, away from the checkout."""

import configparser
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from mosaic import __version__
from tests.support.cli import api
from tests.support.needs import ROOT, SAMPLES, lacking, need_program, need_root

PACKAGES = {"mosaic": "mosaic", "collectors": "mosaic_collectors", "templates": "mosaic_templates"}
NEEDS_NO_SCHEDULER = [
    "tests",
    *(f"--ignore=tests/{path}" for path in ("test_install.py", "htcondor/test_real_pool.py", "slurm/test_cluster.py")),
    "--ignore-glob=tests/kubernetes/test_live*.py",
]


def run(*command, cwd, **options):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-6000:]}{done.stderr[-3000:]}"
    return done.stdout


def clone(folder):
    """A repository with the files as they are now, committed or not."""
    git = need_program("git")
    if not (ROOT / ".git").exists():
        lacking("this is not a git checkout")
    for name in run(git, "ls-files", "-zco", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for words in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.org commit -qm copy"):
        run(git, *words.split(), cwd=folder)
    return folder


def install(folder, *requirements, python=sys.executable):
    run(python, "-m", "venv", "env", cwd=folder)
    run(folder / "env/bin/pip", "install", "--quiet", "--no-compile", *requirements, cwd=folder)
    return folder / "env/bin"


def wheel_from_sdist(source):
    run(sys.executable, "-m", "build", "--outdir", "dist", cwd=source)
    return next(source.glob("dist/*.whl"))


def not_installed(source, env):
    """The packages' files and the samples that the environment lacks."""
    (packages,) = env.glob("lib/python*/site-packages")
    places = {root: packages / name for root, name in PACKAGES.items()} | {"cron": env / "share/mosaic/cron"}
    files = [name.split("/", 1) for name in run("git", "ls-files", *places, cwd=source).splitlines()]
    assert {root for root, _ in files} == set(places)
    return [f"{root}/{name}" for root, name in files if not (places[root] / name).is_file()]


@pytest.mark.parametrize(
    "route",
    [wheel_from_sdist, pytest.param(lambda source: f"git+{source.as_uri()}", marks=pytest.mark.long)],
    ids=["wheel", "git"],
)
def test_an_installed_mosaic_builds_the_demo_and_the_recordings(tmp_path, route):
    command = install(tmp_path, route(clone(tmp_path / "source"))) / "mosaic"
    assert not_installed(tmp_path / "source", tmp_path / "env") == []
    shutil.rmtree(tmp_path / "source")
    assert __version__ in run(command, "--version", cwd=tmp_path)
    assert "demo/admin/index.html" in run(command, "demo", "--cores", "300", cwd=tmp_path)
    assert api(tmp_path / "demo")["simulated"]
    run(
        command,
        "build",
        *(SAMPLES / name for name in ("htcondor-23.9.6", "slurm-24.11", "kubernetes-1.34")),
        cwd=tmp_path,
    )
    assert api(tmp_path / "site")["nodes"] == 10 + 9 + 7 - 1  # two recordings have a gpu01


def test_every_package_is_listed_for_the_wheel():
    listed = set(setup()["options"]["packages"].split())
    found = {".".join((name, *file.parent.relative_to(ROOT / root).parts)) for root, name in PACKAGES.items()
             for file in (ROOT / root).rglob("__init__.py")}  # fmt: skip
    assert found <= listed


def setup():
    parser = configparser.ConfigParser()
    parser.read(ROOT / "setup.cfg")
    return parser


def newest_python():
    folders = [*map(Path, os.environ["PATH"].split(os.pathsep)), *Path.home().glob(".pyenv/versions/*/bin")]
    for minor in range(30, sys.version_info.minor, -1):
        for python in (folder / f"python3.{minor}" for folder in folders):
            if python.exists() and subprocess.run([python, "-V"], capture_output=True).returncode == 0:
                return python
    return lacking("no newer Python is installed")


@pytest.mark.long
def test_the_tests_pass_on_the_newest_python(tmp_path):
    source = clone(tmp_path / "source")
    passes_its_tests(source, install(tmp_path, "-e", f"{source}[test]", python=newest_python()))


@pytest.mark.long
def test_the_tests_pass_with_the_oldest_dependencies(tmp_path):
    source = clone(tmp_path / "source")
    lines = setup()["options"]["install_requires"].strip().splitlines()
    oldest = [re.sub(r">=([\d.]+)(,<[\d.]+)?", r"==\1", line, count=1) for line in lines]
    passes_its_tests(source, install(tmp_path, "-e", f"{source}[test]", *oldest))


def passes_its_tests(source, programs):
    env = {name: value for name, value in os.environ.items() if name != "MOSAIC_NO_SKIPS"}
    options = "-q", "--tb=short", "--numprocesses=4", "--dist=loadgroup"
    assert " passed" in run(programs / "pytest", *options, *NEEDS_NO_SCHEDULER, cwd=source, env=env)


@pytest.mark.long
def test_the_readmes_two_commands_work_for_an_ordinary_user_in_a_fresh_clone():
    need_root("becoming another user")
    nobody = {"user": 65534, "group": 65534, "extra_groups": []}
    with tempfile.TemporaryDirectory() as home:
        source = clone(Path(home) / "mosaic")
        run("chown", "-R", "65534:65534", home, cwd=home)
        passed_on = {
            name: value for name, value in os.environ.items() if re.match("PIP_|NPM_|SSL_|NODE_|.*_PROXY", name, re.I)
        }
        env = {**passed_on, "HOME": home, "PATH": "/usr/local/bin:/usr/bin:/bin"}
        assert "demo/admin/index.html" in run("make", "demo", cwd=source, env=env, **nobody)
        assert " passed" in run("make", "test", cwd=source, env=env, **nobody)
