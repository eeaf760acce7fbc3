"""A small pool in which every job has a colour of its own, taken from the classic reference."""

from mosaic.model import Gpu
from tests.support.records import GIB, node, reading, running

GREEN = (0, 255, 0)  # half an hour old, 100 %
TEAL = (0, 203, 170)  # an hour old, 50 %
NAVY = (0, 33, 101)  # two hours old, 0 %
SOUND = (0, 86, 0)  # a node at 100 %, from far out: HSL 120, 100 %, 17 %
WASTE = (81, 139, 255)  # and at 0 %: HSL 220, 100 %, 66 %
WHITE = (255, 255, 255)
RED = (255, 31, 31)
PINK = (255, 159, 198)
BLACK = (0, 0, 0)
NO_FIGURE = (0xB3, 0xA9, 0xD9)
GLIDEIN_JOB = (0, 191, 255)  # half an hour old, 25 %
DARK_YELLOW = (0x6E, 0x61, 0x12)


def pool(efficiency=1.0, **more):
    jobs = [
        running("1.0", 4, efficiency, 1800, "ada@lab.example", ("node9",), group="physics", memory=4 * GIB,
                resident=GIB, resident_peak=2 * GIB, virtual=3 * GIB),
        running("2.0", 3, 0.5, 3600, "brian", ("node9", "node10"), group="biology"),
        running("3.0", 2, 0.0, 7200, "brian", ("node10",), group="biology", gpus=1),
        running("4.0", 1, 0.2, 30, "carol", ("node10",)),
        running("5.0", 1, None, 3600, "carol", ("node10",), gpus=1),
        running("6.0", 2, 0.25, 1800, "dora", ("wn1",)),
    ]  # fmt: skip
    gpus = (Gpu("busy", "A100", 2, 1.0, 40 * GIB, GIB, 2 * GIB), Gpu("busy", "A100", 4), Gpu("idle", "A100"))
    nodes = [
        node("node10", ("busy", 1, 1), ("busy", 2, 2), ("busy", 1, 3), ("busy", 1, 4), ("idle", 3), gpus=gpus,
             partitions=("batch",)),
        node("node9", ("busy", 4, 0), ("busy", 2, 1), ("idle", 2), load=5.25, partitions=("batch",)),
        node("node11", ("down", 8), note="power supply", partitions=("batch",)),
        node("node12", ("offline", 6), note="disk swap", partitions=("long", "debug")),
        node("wn1", ("busy", 2, 5), ("idle", 3), glidein=True, site="Harbour"),
    ]  # fmt: skip
    return reading(nodes, jobs, **more)
