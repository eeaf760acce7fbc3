"""What each partition allows a job, and what it gives one that does not say."""

from collections.abc import Mapping

from msgspec.structs import replace

from mosaic.model import Policy, Terms

from . import _schema
from ._records import Cluster, Partition
from ._schema import Number, number, words
from ._values import MIB, duration, word


def from_text(values: Mapping[str, str]) -> Terms:
    def amount(key: str) -> int | None:
        return _amount(values.get(key, ""))

    sharing, _, jobs = values.get("OverSubscribe", "").upper().partition(":")
    allowed = {values.get(key, "ALL").upper() for key in ("AllowGroups", "AllowAccounts")}
    only = {values.get(key, "").upper() for key in ("RootOnly", "ReqResv")}
    return replace(
        _memory(amount("DefMemPerCPU"), amount("DefMemPerNode"), amount("MaxMemPerNode")),
        seconds=duration(values.get("MaxTime", "")),
        default_seconds=duration(values.get("DefaultTime", "")),
        least_nodes=amount("MinNodes") or 1,
        most_nodes=amount("MaxNodes"),
        node_cores=amount("MaxCPUsPerNode"),
        shares_cores=sharing == "FORCE" and jobs != "1",
        restricted=allowed != {"ALL"} or "YES" in only or bool(word(values.get("DenyAccounts"))),
    )


def from_json(partition: _schema.Partition) -> Terms:
    most, default = partition.maximums or _schema.Maximums(), partition.defaults or _schema.Defaults()
    sharing = most.oversubscribe or _schema.Oversubscribe()
    memory = (default.partition_memory_per_cpu, default.partition_memory_per_node, most.partition_memory_per_node)
    access = [each for each in (partition.accounts, partition.groups) if each]
    return replace(
        _memory(*map(number, memory)),
        seconds=_seconds(most.time or partition.max_time_limit),
        default_seconds=_seconds(default.time or partition.default_time_limit),
        least_nodes=number(partition.minimums.nodes if partition.minimums else None) or 1,
        most_nodes=number(most.nodes) or None,
        node_cores=number(most.cpus_per_node) or None,
        shares_cores="force" in words(sharing.flags) and number(sharing.jobs) != 1,
        restricted=any(each.deny or (each.allowed or "ALL").upper() != "ALL" for each in access),
    )


def from_config(values: Mapping[str, str]) -> Terms:
    """Where memory is handed out and has no default, a job that names none gets all of a node's."""
    terms = _memory(*(_amount(values.get(key, "")) for key in ("defmempercpu", "defmempernode", "maxmempernode")))
    takes_all = not terms.default_memory and "memory" in values.get("selecttypeparameters", "")
    return replace(terms, default_per="all") if takes_all else terms


def terms_of(partition: Partition, cluster: Cluster) -> Terms:
    """Return a partition's terms, with the cluster's where it sets none."""
    own, config = partition.terms, cluster.config
    default = own if own.default_memory else config.terms
    lower = any(each.preemptible and each.tier < partition.tier for each in cluster.partitions.values())
    return replace(
        own,
        default_seconds=own.default_seconds or own.seconds,
        default_memory=default.default_memory,
        default_per=default.default_per,
        node_memory=own.node_memory or config.terms.node_memory,
        core_memory=partition.max_memory_per_cpu or config.max_memory_per_cpu,
        whole_nodes=partition.whole or config.whole_nodes,
        shares_cores=own.shares_cores or (config.preempts and lower),
        accepts=partition.state in ("UP", "DOWN"),
    )


def policy(cluster: Cluster) -> Policy:
    """Return how the cluster hands out what is free, and what could not be read of that."""
    unread = {
        "coming reservations": "reservations" not in cluster.kinds or cluster.config.private_reservations,
        "the partitions' limits": not cluster.partitions,
    }
    unseen = " and ".join(noun for noun, missing in unread.items() if missing)
    return Policy(whole_cores=not cluster.config.single_threads, keeps_nodes=True, unseen=unseen)


def _memory(per_cpu: int | None, per_node: int | None, most: int | None) -> Terms:
    return Terms(
        default_memory=(per_cpu or per_node or 0) * MIB or None,
        default_per="core" if per_cpu else "node",
        node_memory=(most or 0) * MIB or None,
    )


def _amount(text: str) -> int | None:
    return int(text) or None if text.isdecimal() and len(text) < 10 else None


def _seconds(minutes: Number) -> float | None:
    return (number(minutes) or 0) * 60.0 or None
