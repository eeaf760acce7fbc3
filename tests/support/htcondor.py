"""A real HTCondor pool on loopback, run by tests/testbeds/htcondor.sh."""

import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from tests.support.needs import ROOT, free_port, lacking, need_program, need_root, wait_for

SCRIPT = ROOT / "tests" / "testbeds" / "htcondor.sh"
INSIDE = Path("/srv/pool")
"""Where the pool's daemons and jobs see `Pool.folder`."""

PARTITIONABLE = "use FEATURE : PartitionableSlot"


def need_htcondor():
    need_root("a real HTCondor pool")
    need_program("unshare")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    if not Path(os.environ.get("TESTBED_DIR") or cache / "mosaic-testbed", "htcondor/root/.installed").exists():
        lacking("HTCondor is not installed; run tests/testbeds/htcondor.sh install")


class Pool:
    """A central manager, and for each of `hosts` a (daemon, *lines of config), posing as HOST.example.org.

    `source` is a `[[source]]` table that reaches it, and `tools` a folder with its command-line tools.
    Inside, /srv/pool has the `programs`, and `mosaic`, which is this checkout's command.
    """

    def __init__(self, programs: dict[str, str] | None = None, **hosts: tuple[str, ...]) -> None:
        need_htcondor()
        self._programs = programs or {}
        self._hosts = {"cm": ("COLLECTOR NEGOTIATOR",), **hosts}
        self._scratch = tempfile.TemporaryDirectory(prefix="mosaic-pool-")
        self.folder = Path(self._scratch.name)
        self.tools = self.folder / "tools"
        self.port = free_port()
        self.source = {"kind": "htcondor", "condor_config": self.folder / "client"}
        self._environment = {**os.environ, "POOL": str(self.folder), "PORT": str(self.port)}

    def __enter__(self) -> "Pool":
        lines = [("daemon", host, *config) for host, config in self._hosts.items()] + self._share_mosaic()
        (self.folder / "layout").write_text("".join(shlex.join(map(str, line)) + "\n" for line in lines))
        self.tools.mkdir()
        for name, text in self._programs.items():
            self.install(name, text)
        for tool in ("condor_status", "condor_q", "condor_history", "condor_config_val"):
            prefix = shlex.join(["env", f"POOL={self.folder}", str(SCRIPT), "run", tool])
            self.install(f"tools/{tool}", f'#!/bin/sh\nexec {prefix} "$@"\n')
        try:
            self._script("start")
            wanted = {f"{host}.example.org" for host in self._hosts}
            wait_for(lambda: wanted <= self._reporting(), "the pool's daemons to report", pause=0.5)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._script("stop")
        self._scratch.cleanup()

    def install(self, name, text):
        """Write a program into the pool's folder."""
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o755)

    def run(self, *command: str, check: bool = True) -> str:
        return self._script("run", *command, check=check)

    def run_as(self, user, host, *command, stdin=""):
        return self._script("as", user, "env", f"CONDOR_CONFIG={INSIDE}/{host}/config", *command, stdin=stdin)

    def submit(self, user, description, schedd="ap1", count=1):
        """Submit jobs, and return how the first one's GlobalJobId begins."""
        text = f"transfer_executable = false\nrequest_memory = 64MB\n{description}\nqueue {count}\n"
        ids = self.run_as(user, schedd, "condor_submit", "-terse", "-file", "-", stdin=text)
        return f"{schedd}.example.org#{ids.split()[0]}#"

    def _reporting(self):
        daemons = 'MyType == "Machine" || MyType == "Scheduler" || MyType == "Collector"'
        return set(self.run("condor_status", "-any", "-constraint", daemons, "-af", "Machine", check=False).split())

    def _share_mosaic(self):
        """This host's Python runs on the chroot's libraries, which are newer."""
        python = Path(sys.executable).resolve().relative_to(Path(sys.base_prefix).resolve())
        self.install(
            "mosaic",
            f"#!/bin/sh\nexport PYTHONHOME={INSIDE}/python PYTHONPATH={INSIDE}/checkout:{INSIDE}/packages\n"
            f'LD_LIBRARY_PATH={INSIDE}/python/lib exec {INSIDE}/python/{python} -S -m mosaic "$@"\n',
        )
        folders = {"python": sys.base_prefix, "packages": sysconfig.get_path("purelib"), "checkout": ROOT}
        return [("share", folder, name) for name, folder in folders.items()]

    def _script(self, *arguments, stdin="", check=True):
        done = subprocess.run(
            [SCRIPT, *map(str, arguments)],
            env=self._environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=600,
        )
        assert not (check and done.returncode), f"{arguments} failed: {done.stdout}{done.stderr}"
        return done.stdout
