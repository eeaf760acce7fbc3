"""The settings of `scontrol show config` that decide what a figure proves and which advice works."""

import re
from collections.abc import Iterator

from mosaic.collector import Document

from . import _terms
from ._records import Cluster, Config
from ._values import MIB, release, size

_KEYS = (
    "JobAcctGatherType|JobAcctGatherParams|CgroupPlugin|ConstrainDevices|SelectType|MaxMemPerCPU|PrivateData"
    "|SLURM_VERSION|DefMemPerCPU|DefMemPerNode|MaxMemPerNode|SelectTypeParameters|PreemptType"
)
_SETTING = re.compile(rf"^[ \t]*({_KEYS})[ \t]+= *([\w/,.() -]{{0,300}})", re.MULTILINE | re.IGNORECASE)


def read(document: Document, cluster: Cluster) -> None:
    """Set the cluster's configuration."""
    values = {key.lower(): value.strip().lower() for key, value in _SETTING.findall(document.data.decode())}
    most = values.get("maxmempercpu", "")
    cluster.config = Config(
        release=release(values.get("slurm_version", "")),
        gatherer=values.get("jobacctgathertype", "").rpartition("/")[2],
        gatherer_options=frozenset(values.get("jobacctgatherparams", "").replace(" ", "").split(",")),
        cgroups=values.get("cgroupplugin", "").rpartition("/")[2],
        open_devices=values.get("constraindevices") == "no",
        whole_nodes=values.get("selecttype") == "select/linear",
        max_memory_per_cpu=size(most, MIB) if most.isdecimal() else None,
        private_reservations="reservations" in values.get("privatedata", ""),
        terms=_terms.from_config(values),
        single_threads="cr_cpu" in values.get("selecttypeparameters", ""),
        preempts=values.get("preempttype", "").startswith("preempt/") and values["preempttype"] != "preempt/none",
    )


def lines(document: Document) -> Iterator[str]:
    """Yield the lines that `read` needs, for a bug report. The others name hosts and paths."""
    yield "Configuration data as of 0"
    yield from (f"{key} = {value.strip()}" for key, value in _SETTING.findall(document.data.decode()))
