"""The sbatch options that give a job what it needs, in the terms in which it was asked for.

sbatch refuses most mixtures of options for one resource, and multiplies each by the job's tasks, nodes or GPUs.
"""

import math
from functools import lru_cache
from typing import NamedTuple

from mosaic.collector import Advice, Collector, Need
from mosaic.model import Ask, Request
from mosaic.units import format_count, format_size

from ._ended.advice import is_recorded, on_time, on_totals
from ._requests import AMONG_OTHERS, BY_EITHER, BY_OPTION, BY_PARTITION, FULLEST, ONE_THREAD, SITE_LIMIT, WHOLE_NODES
from ._values import MIB

_NOUNS = {"core": "core", "gpu": "GPU", "node": "node", "task": "task"}
_WELL_USED = 0.65
_NO_GPUS = "leave any partition that is for GPU jobs and ask for none"
_TO_SHARE = {
    BY_OPTION: "take out --exclusive, which holds whole nodes",
    BY_PARTITION: "use a partition that shares its nodes, as this one hands out whole ones",
    BY_EITHER: "stop holding whole nodes: take out --exclusive, or use a partition that shares them",
}


class _Change(NamedTuple):
    """New amounts in words and as options. It has no options where none would do."""

    words: str
    options: tuple[str, ...] = ()

    def plus(self, other: "_Change | None") -> "_Change":
        if not other:
            return self
        words = other.words.replace("keep", " and") if "keep" in self.words else f", and {other.words}"
        return _Change(self.words + words, self.options + other.options)


class _Shape:
    """A request's asks, by what each is for."""

    def __init__(self, request: Request) -> None:
        roles = {ask.role: ask for ask in request.asks}
        plain = {ask.resource: ask for ask in request.asks if ask.role not in (WHOLE_NODES, FULLEST, SITE_LIMIT)}
        self.nodes = _total(plain["nodes"])
        self.tasks, self.cores, self.memory = plain["tasks"], plain["cores"], plain.get("memory")
        self.gpus = [ask for ask in request.asks if ask.resource == "gpus"]
        self.holder = roles[WHOLE_NODES].option if WHOLE_NODES in roles else None
        self.memory_held = request.memory or 0
        self.most_per_core = roles[SITE_LIMIT].limit if SITE_LIMIT in roles else None
        held = _total(roles.get(WHOLE_NODES, self.cores))
        self.skew = max(_each(roles[FULLEST]) * self.nodes / held, 1) if FULLEST in roles else 1
        """How many times the mean number of cores its fullest node has."""


def advise(request: Request, need: Need) -> Advice | None:
    """Return how to change a request so that its job gets what it needs; None if no change would do that."""
    if need.resource == "time":
        return on_time(request, need)
    if not request.asks:
        return Collector.advise(request, need)
    if not (shape := _shape_of(request)):
        return on_totals(request, need)
    if need.resource == "memory":
        change = _memory(shape, need)
    elif shape.holder is not None:
        return _for_whole_nodes(shape, need)
    else:
        change = _cores(shape, need) if need.resource == "cores" else _gpus(shape, need)
    return change and Advice(change.words, " ".join(change.options) or None)


@lru_cache(1)
def _shape_of(request: Request) -> _Shape | None:
    """Return None for a request that was read from accounting. The questions about one request come together."""
    return None if is_recorded(request) else _Shape(request)


def _for_whole_nodes(shape: _Shape, need: Need) -> Advice | None:
    """No option undoes `--exclusive`, and beside it the others free nothing, so they are only named in the text."""
    wanted = Need.whole_cores(need.amount) if need.resource == "cores" else need.amount
    if need.more:
        return Advice("ask for more nodes")
    if wanted >= need.held:
        return None
    if not shape.holder:
        nodes = math.ceil(shape.nodes * max(wanted / need.held, _kept(shape, need) / max(shape.memory_held, 1)))
        fewer = 0 < nodes < shape.nodes
        return Advice(f"ask for {format_count(nodes, 'node')}, as every job gets whole ones") if fewer else None
    if need.resource == "cores":
        # Sharing its nodes is enough for a job that uses what it asked for, and fewer tasks may break it.
        asked = _total(shape.cores)
        fits = _WELL_USED * asked <= need.amount and wanted <= asked < need.held
        change = (None if fits else _cores(shape, need)) or _keeping_memory(shape, need, cores=asked)
    else:
        gpus = sum(map(_total, shape.gpus))
        # It may be using cores and GPUs that it never asked for.
        change = _gpus(shape, need) if wanted != gpus else _keeping_memory(shape, need, _total(shape.cores), gpus)
    change = _on_its_nodes(shape, _Change(_TO_SHARE[shape.holder]).plus(change))
    text = change.words + (f" ({' '.join(dict.fromkeys(change.options))})" if change.options else "")
    return Advice(text + ("; it then has only the cores that it asks for" if need.resource == "gpus" else ""))


def _cores(shape: _Shape, need: Need) -> _Change | None:
    ask, now = shape.cores, _each(shape.cores)
    threads = 1 if ask.role == ONE_THREAD else need.threads
    # Slurm adds cores to a job until its memory is within MaxMemPerCPU.
    memory = _kept(shape, need) if shape.memory and shape.memory.per == "core" else shape.memory_held
    least = memory / shape.most_per_core if shape.most_per_core else 0
    each = max(Need.whole_cores(need.amount / ask.times), math.ceil(least / ask.times))
    if need.more:
        each = min(max(each, now + 1), int(ask.limit or each + now))
        if each <= now:
            return _Change("spread it over more nodes")
    elif each == now == 1 and ask.per == "task":
        return _fewer_tasks(shape, need, max(Need.whole_cores(need.amount), math.ceil(least)), threads)
    if _follows_cores(shape, need, each * ask.times):
        # Memory is also given for the spare thread of a core, but only on nodes that have such threads.
        while each * math.ceil(ask.times / shape.nodes) % threads:
            each += 1
    cores = int(each * ask.times)
    if each == now or not (need.more or _frees_cores(shape, need, cores, threads)):
        return None
    change = _Change(
        f"ask for {format_count(each, 'core')}{_for_each(ask, always=ask.per == 'gpu')}", (f"{ask.option}={each}",)
    )
    return _on_its_nodes(shape, change).plus(_keeping_memory(shape, need, cores=cores))


def _fewer_tasks(shape: _Shape, need: Need, wanted: int, threads: int) -> _Change | None:
    """Its nodes stay as many, because it may have asked for them by name."""
    now, nodes = _total(shape.tasks), shape.nodes
    on_each = math.ceil(wanted / nodes)
    if _follows_cores(shape, need, wanted):
        on_each += -on_each % threads
    even = shape.tasks.per == "node" or threads > 1
    tasks = on_each * nodes if even else max(wanted, nodes)
    if tasks >= now or not _frees_cores(shape, need, tasks, threads):
        return _Change(f"ask for {format_count(wanted, 'node')}, with all its memory") if wanted < nodes else None
    words = f"ask for {format_count(tasks, 'task')} instead of {now:,}"
    if any(ask.per == "task" for ask in shape.gpus) or shape.tasks.per == "gpu":
        return _Change(words)
    # A script that sets the tasks of each node may set their total too.
    options = (f"--ntasks={tasks}", *([f"--ntasks-per-node={on_each}"] if shape.tasks.per == "node" else []))
    return _on_its_nodes(shape, _Change(words, options)).plus(_keeping_memory(shape, need, cores=tasks))


def _frees_cores(shape: _Shape, need: Need, cores: int, threads: int) -> bool:
    """A job is given whole physical cores on each node."""
    given = math.ceil(cores / shape.nodes / threads) * threads * shape.nodes if threads > 1 else cores
    return given < need.held and (shape.holder is not None or cores < _total(shape.cores))


def _on_its_nodes(shape: _Shape, change: _Change) -> _Change:
    """Keep the number of nodes where memory or GPUs go by it, as a smaller job would fit on fewer."""
    by_node = any(ask and ask.per == "node" for ask in (shape.memory, *shape.gpus))
    pinned = f"--nodes={shape.nodes}"
    if shape.nodes == 1 or not by_node or pinned in change.options:
        return change
    return _Change(f"stay on {shape.nodes:,} nodes, and {change.words}", (pinned, *change.options))


def _gpus(shape: _Shape, need: Need) -> _Change | None:
    if need.amount >= need.held:
        return None
    if not need.amount:
        return _no_gpus(shape, need)
    in_all = _Change(f"ask for {format_count(need.amount, 'GPU')} in all")
    if len(shape.gpus) != 1 or shape.tasks.per == "gpu":
        return in_all
    (ask,) = shape.gpus
    each = math.ceil(max(need.amount, shape.nodes) / ask.times)
    gpus = int(each * ask.times)
    if ask.amount is None or ask.role == AMONG_OTHERS:
        return in_all
    if gpus >= need.held:
        return _Change(f"{in_all.words}, with fewer {'tasks' if ask.per == 'task' else 'nodes'}")
    value = ":".join(filter(None, ("gpu" if ask.option == "--gres" else "", ask.name, str(each))))
    change = _Change(f"ask for {format_count(each, 'GPU')}{_for_each(ask)}", (f"{ask.option}={value}",))
    cores = _total(shape.cores)
    if shape.cores.per == "gpu":
        share = max(cores // gpus, 1)
        change = change.plus(_Change(f"keep {format_count(share * gpus, 'core')}", (f"--cpus-per-gpu={share}",)))
        cores = share * gpus
    return _on_its_nodes(shape, change).plus(_keeping_memory(shape, need, cores, gpus))


def _no_gpus(shape: _Shape, need: Need) -> _Change:
    """A count of 0 is refused beside any option that goes by GPUs."""
    dependent = [ask for ask in (shape.tasks, shape.cores, shape.memory) if ask and ask.per == "gpu"]
    if len(shape.gpus) == 1 and not dependent and shape.gpus[0].amount and not shape.gpus[0].role:
        option = shape.gpus[0].option
        zero = ("--gres=gpu:0", "--gpus-per-node=0") if option == "--gres" else (f"{option}=0",)
        both = " (Slurm does not tell which of these two options it used)" if option == "--gres" else ""
        return _on_its_nodes(shape, _Change(f"{_NO_GPUS}{both}", zero))
    names = {"--gres": "the GPUs of --gres or --gpus-per-node"}
    options = dict.fromkeys(names.get(ask.option, ask.option) for ask in (*shape.gpus, *dependent))
    instead = {
        "tasks": f"--ntasks={_total(shape.tasks)}",
        "cores": f"--cpus-per-task={max(_total(shape.cores) // _total(shape.tasks), 1)}",
        "memory": f"--mem={math.ceil(_kept(shape, need) / shape.nodes / MIB)}M",
    }
    words = f"{_NO_GPUS}: take out {', '.join(options)}" if options else _NO_GPUS
    return _Change(words + (f", and set {' '.join(instead[ask.resource] for ask in dependent)}" if dependent else ""))


def _memory(shape: _Shape, need: Need) -> _Change | None:
    if not (ask := shape.memory):
        return None
    each = math.ceil(need.amount / ask.times * (shape.skew if ask.per == "node" else 1) / MIB)
    if need.more:
        each = min(each, int(ask.limit // MIB)) if ask.limit else each
        if each * MIB <= _each(ask):
            return _Change("use nodes with more memory, or spread it over more of them")
    elif each * MIB >= _each(ask):
        return None
    return _Change(f"ask for {format_size(each * MIB)}{_for_each(ask, always=ask.per != 'node')}", (_sized(ask, each),))


def _kept(shape: _Shape, need: Need) -> int:
    """Return the memory that the job must still have after a change of its cores or GPUs."""
    return shape.memory_held if need.more or need.memory is None else min(need.memory, shape.memory_held)


def _follows_cores(shape: _Shape, need: Need, cores: float) -> bool:
    """Whether so many cores would bring too little memory with them."""
    return bool(shape.memory and shape.memory.per == "core" and _each(shape.memory) * cores < _kept(shape, need))


def _keeping_memory(shape: _Shape, need: Need, cores: int, gpus: int | None = None) -> _Change | None:
    """Return the option that keeps the job's memory, where that goes by its cores or GPUs."""
    ask, kept = shape.memory, _kept(shape, need)
    if not ask or not (times := {"core": cores, "gpu": gpus}.get(ask.per)):
        return None
    each = math.ceil(kept / times / MIB)
    if not need.more:
        each = min(each, shape.memory_held // times // MIB)
    if each * MIB >= _each(ask) if need.more else each * MIB <= _each(ask):
        return None
    return _Change(f"keep {format_size(each * MIB * times)} of memory", (_sized(ask, each),))


def _sized(ask: Ask, mebibytes: int) -> str:
    return f"{ask.option}={mebibytes}M"


def _for_each(ask: Ask, always: bool = False) -> str:
    if ask.times > 1:
        return f" {'on' if ask.per == 'node' else 'for'} each of its {format_count(ask.times, _NOUNS[ask.per])}"
    return f" for each {_NOUNS[ask.per]}" if always else ""


def _each(ask: Ask) -> int:
    return int(ask.amount or 0)


def _total(ask: Ask) -> int:
    return int(_each(ask) * ask.times)
