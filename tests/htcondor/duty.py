"""A job for the real pool: duty.py SHARE LOG uses that share of one core until LOG.rest exists, and then sleeps.

Twice a second it adds to LOG its age and the CPU time that the kernel has charged it.
"""

import sys
import time
from pathlib import Path

if __name__ == "__main__":
    share, log = float(sys.argv[1]), Path(sys.argv[2])
    began = time.monotonic()
    with log.open("w", buffering=1) as lines:
        while True:
            goal = 0 if log.with_suffix(".rest").exists() else share * (time.monotonic() - began + 0.5)
            tick = time.monotonic() + 0.5
            while time.process_time() < goal and time.monotonic() < tick:
                sum(range(10_000))
            time.sleep(max(tick - time.monotonic(), 0))
            print(time.monotonic() - began, time.process_time(), file=lines)
