"""A real Slurm cluster, from tests/testbeds/slurm.sh."""

import contextlib
import os
import subprocess
from pathlib import Path

from tests.support.needs import ROOT, lacking, need_program, need_root, wait_for

SCRIPT = ROOT / "tests" / "testbeds" / "slurm.sh"
CHROOT = Path(os.environ.get("TESTBED_CHROOT", "/var/tmp/slurm-testbed-trixie/chroot"))
REST_URL = "http://127.0.0.1:6820"
"""Of the trixie suite's slurmrestd, for programs that `Cluster.in_network` starts."""

_ACCOUNTS = {"alice": "physics", "bob": "biology", "carol": "physics"}
_MORE_NODES = """\
NodeName=sp01 Port=17010 CoreSpecCount=3
NodeName=cc01 Port=17011 ThreadsPerCore=2 CPUs=8
PartitionName=odd Nodes=sp01,cc01"""


class Cluster:
    """The script's nine nodes, plus sp01 with three specialised cores and cc01, whose CPUs are two-thread cores.

    The suite "host" is this machine's Slurm, and "trixie" is 24.11 with slurmrestd. Use it in a `with` block.
    `nodes`, `conf` and `gres` put other nodes in place of those two, with their lines of slurm.conf and gres.conf.
    """

    def __init__(self, folder, suite="host", nodes="sp01 cc01", conf=_MORE_NODES, gres=""):
        need_root("the Slurm testbed")
        if suite == "host":
            for program in ("slurmctld", "slurmd", "slurmdbd", "mariadbd", "munged", "ip"):
                need_program(program)
        elif not (CHROOT / ".installed").exists():
            lacking(f"Slurm 24.11 is not installed; run `SLURM_SUITE={suite} tests/testbeds/slurm.sh install`")
        self.suite, self.bin, self.home = suite, folder / "bin", folder / "run" / "home"
        self._settings = {
            "SLURM_SUITE": suite,
            "TESTBED_DIR": str(folder),
            "TESTBED_CHROOT": str(CHROOT),
            "TESTBED_NODES": nodes,
            "TESTBED_CONF": conf,
            "TESTBED_GRES": gres,
        }

    def __enter__(self):
        self._call([SCRIPT, "start"])
        return self

    def __exit__(self, *_):
        self._call([SCRIPT, "stop"])

    @property
    def env(self):
        """What puts the cluster's commands on PATH. Set TESTBED_USER as well to run them as another user."""
        return {"PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}"}

    def run(self, *command, user="", stdin=None):
        """The output of a command inside the cluster."""
        return self._call([self.bin / "inside", *command], stdin, TESTBED_USER=user)

    def in_network(self, *command, **variables):
        """Run a program of this machine where it reaches slurmrestd."""
        environment = {**os.environ, **self._settings, **self.env, **variables}
        return subprocess.run([SCRIPT, "exec", *command], env=environment, capture_output=True, text=True, timeout=600)

    def submit(self, user, script, *options):
        """Returns the job's id."""
        common = ("--parsable", "-o", "/dev/null", "-t", "50", "-A", _ACCOUNTS[user])
        return self.run("sbatch", *common, *options, user=user, stdin=f"#!/bin/sh\n{script}\n").split(";")[0].strip()

    def start(self, user, script, *options):
        """Submit a job, and wait until sstat can read it."""
        job = self.submit(user, script, *options)
        self.wait_until_readable(job)
        return job

    def wait_until_readable(self, job):
        wait_for(
            lambda: "cpu=" in self.run("sstat", "-anP", "-o", "TRESUsageInTot", "-j", job), f"job {job}", pause=0.3
        )

    def wait_for_state(self, job, state):
        wait_for(lambda: self.field(job, "%T") == state, f"job {job} to be {state}", pause=0.3)

    def field(self, job, code):
        return self.run("squeue", "-ah", "-t", "all", "-o", code, "-j", job).strip()

    def cancel(self, *jobs):
        """Cancel jobs, and wait until their CPUs are free."""
        self.run("scancel", *jobs)
        wait_for(lambda: not set(jobs) & set(self.run("squeue", "-ah", "-o", "%F").split()), "jobs to end", pause=0.3)

    def true_cpu(self, job):
        """The CPU seconds that the job's `burn` processes have counted for themselves."""

        def texts():
            found = [file.read_text() for file in self.home.glob(f"truth.{job}.*")]
            return all(found) and found

        return sum(map(float, wait_for(texts, f"job {job} to write down its CPU time")))

    @contextlib.contextmanager
    def frozen(self, daemon):
        """Stop "slurmctld", or a node's "slurmd-NAME", for the length of the block."""
        self._signal(daemon, "STOP")
        try:
            yield
        finally:
            self._signal(daemon, "CONT")

    @contextlib.contextmanager
    def without_controller(self):
        self._signal("slurmctld", "TERM")
        wait_for(lambda: self.run("sh", "-c", "scontrol ping || :").count("DOWN"), "slurmctld to end")
        try:
            yield
        finally:
            self.run("sh", "-c", "setsid -f slurmctld -D </dev/null >/dev/null 2>&1")
            wait_for(lambda: self.run("sh", "-c", "scontrol ping || :").count("UP"), "slurmctld to start")
            wait_for(lambda: "unk" not in self.run("sinfo", "-aho", "%t"), "the nodes to register", pause=0.3)

    @contextlib.contextmanager
    def configured(self, line):
        """Add a line to slurm.conf for the length of the block."""
        file = self.home.parent / "etc" / "slurm.conf"
        before = file.read_text()
        try:
            file.write_text(f"{before}{line}\n")
            self.run("scontrol", "reconfigure")
            yield
        finally:
            file.write_text(before)
            self.run("scontrol", "reconfigure")

    def _signal(self, daemon, name):
        self.run("sh", "-c", f'kill -{name} "$(cat /run/{daemon}.pid)"')

    def _call(self, command, stdin=None, **variables):
        environment = {**os.environ, **self._settings, **variables}
        done = subprocess.run(
            command, input=stdin or "", env=environment, capture_output=True, text=True, errors="replace", timeout=600
        )
        assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
        return done.stdout
