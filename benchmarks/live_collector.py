"""Time a live collection from a real HTCondor collector that holds many advertised slots. Needs root.

python -m benchmarks.live_collector [SLOTS]

The slots are copies of the recording's, whole, under other names. No startd or schedd stands behind them.
"""

import os
import re
import sys
import time
from collections.abc import Iterator
from typing import Literal

from mosaic.collector import Deadline
from mosaic_collectors.htcondor import HTCondor, HTCondorSource
from tests.support.htcondor import INSIDE, Pool
from tests.support.needs import SAMPLES

_MACHINE = "part01.example.org"


def advertisements(slots: int) -> Iterator[str]:
    """Machines of one partitionable and seven dynamic slots, in the long form."""
    recorded = (SAMPLES / "htcondor-23.9.6" / "status.long").read_text().split("\n\n")
    machine = [re.sub(r"(?m)^LastHeardFrom = .*\n", "", ad) for ad in recorded if f'Machine = "{_MACHINE}"' in ad]
    for number in range(slots):
        host, place = divmod(number, len(machine))
        ad = machine[place].replace(_MACHINE, f"n{host}.example.org")
        yield re.sub(r"#\d+\.\d+#", f"#{number}.0#", ad) + "\n\n"


def collect(pool: Pool, client: Literal["bindings", "tools"]) -> tuple[float, float, str]:
    """The seconds taken in all and by the parser, and what was found."""
    collector = HTCondor(HTCondorSource(kind="htcondor", condor_config=pool.folder / "client", client=client))
    start = time.perf_counter()
    documents = collector.fetch(None, Deadline(600))
    fetched = time.perf_counter()
    snapshot = collector.parse(documents, None)
    end = time.perf_counter()
    megabytes = sum(len(document.data) for document in documents) / 1e6
    return end - start, end - fetched, f"{len(snapshot.nodes):,} nodes, {len(snapshot.jobs):,} jobs, {megabytes:.0f} MB"


def main(slots: int = 50_000) -> None:
    # Without a negotiator, which would keep asking for every slot.
    with Pool(cm=("COLLECTOR",)) as pool:
        with (pool.folder / "slots").open("w") as file:
            file.writelines(advertisements(slots))
        pool.run("condor_advertise", "-tcp", "-multiple", "UPDATE_STARTD_AD", f"{INSIDE}/slots")
        waiting = Deadline(600)
        while (held := len(pool.run("condor_status", "-af", "SlotID").split())) < slots:
            if not waiting.left():
                sys.exit(f"the collector took only {held:,} of the slots")
            time.sleep(1)
        os.environ["PATH"] = f"{pool.tools}{os.pathsep}{os.environ['PATH']}"
        for client in ("bindings", "tools"):
            seconds, parsing, found = min(collect(pool, client) for _ in range(3))
            print(f"{slots:,} slots through the {client}: {seconds:.2f} s, {parsing:.2f} s of it parsing ({found})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
