"""From a drain on a real cluster to the check, a mail and a webhook."""

import re

from tests.support.cli import mosaic
from tests.support.inboxes import watching
from tests.support.needs import wait_for
from tests.support.slurm import Cluster

NHC = "NHC: /scratch not mounted"


def test_a_drain_gives_one_alert_a_failing_check_and_one_message_on_recovery(tmp_path):
    with Cluster(tmp_path / "slurm") as cluster, watching(tmp_path, {"kind": "slurm"}, cluster.env) as run:
        everything = ",".join(set(cluster.run("sinfo", "-ahN", "-o", "%N").split()) - {"cn06"})

        def settled():
            states = cluster.run("sinfo", "-ahN", "-n", everything, "-o", "%t").split()
            return not any(state.endswith("*") or state == "unk" for state in states)

        mosaic("node", "offline", "cn06", "--reason", "it has no slurmd", "-c", tmp_path / "mosaic.toml")
        wait_for(settled, "every node to register", pause=0.3)
        assert run() == (0, [])

        cluster.run("scontrol", "update", "NodeName=cn02", "State=DRAIN", f"Reason={NHC}")
        status, (alert,) = run()
        assert (status, f"WARNING: 1 node drained by a fault: cn02 ({NHC})" in alert) == (1, True)
        assert (run(), "Taken out by root." in alert) == ((1, []), True)

        cluster.run("scontrol", "update", f"NodeName={everything}", "State=DRAIN", f"Reason={NHC}")
        status, (alert,) = run()
        assert (status, "CRITICAL: nothing can start in slurm" in alert) == (2, True)

        cluster.run("sh", "-c", re.search("then run: (.*)", alert)[1])
        wait_for(settled, "every node to answer", pause=0.3)
        status, (alert,) = run()
        assert (status, "RESOLVED: nothing can start" in alert, "cn[01-" in alert) == (0, True, True)
