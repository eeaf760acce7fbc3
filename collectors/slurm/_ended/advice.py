"""Advice on time limits, and on requests of which accounting has only the totals."""

import math

from mosaic.collector import Advice, Need
from mosaic.model import Ask, Request
from mosaic.units import format_count, format_limit, format_size

from .._values import MIB
from .requests import RECORDED

_MEMORY_OPTIONS = ("--mem", "--mem-per-cpu", "--mem-per-gpu")


def is_recorded(request: Request) -> bool:
    """Return whether a request was read from accounting."""
    return any(ask.role == RECORDED for ask in request.asks)


def on_time(request: Request, need: Need) -> Advice | None:
    """Return the time limit to ask for, in Slurm's whole minutes and within the partition's."""
    limit = max(math.ceil(need.amount / 60), 1) * 60
    if not (limit > need.held if need.more else limit < need.held):
        return None
    most = next((int(ask.limit) for ask in request.asks if ask.resource == "time" and ask.limit), None)
    proviso = ", if its partition allows" if need.more and most is None else ""
    if need.more and most is not None and limit > most:
        if most <= need.held:
            longer = "use a partition with a longer one, or have it save its state and go on in another job"
            return Advice(f"it has its partition's longest time limit: {longer}")
        limit, proviso = most, ", the longest in its partition"
    days, minutes = divmod(limit // 60, 24 * 60)
    value = f"{f'{days}-' if days else ''}{minutes // 60:02}:{minutes % 60:02}:00"
    return Advice(f"ask for a time limit of {format_limit(limit)}{proviso}", f"--time={value}")


def on_totals(request: Request, need: Need) -> Advice | None:
    """Return what to ask for instead. sbatch refuses most mixtures, so there is a line only for a known option."""
    asks = {ask.resource: ask for ask in request.asks}
    nodes, cores = int(asks["nodes"].amount or 1), int(asks["cores"].amount or 1)
    if need.resource == "memory":
        return _memory(asks["memory"], need, nodes, cores) if "memory" in asks else None
    if need.resource == "cores":
        return _cores(request, need, nodes, cores)
    if need.amount >= need.held:
        return None
    if need.amount:
        return Advice(f"ask for {format_count(need.amount, 'GPU')} in all: lower its --gres or --gpus option")
    return Advice("ask for none: take out --gres=gpu, the --gpus options and any option that ends in -per-gpu")


def _cores(request: Request, need: Need, nodes: int, cores: int) -> Advice | None:
    wanted = Need.whole_cores(need.amount)
    if need.more:
        more = max(wanted, cores + 1)
        return Advice(f"ask for {format_count(more, 'core')} in all: raise --cpus-per-task")
    # A job is given whole physical cores.
    if wanted >= cores or math.ceil(wanted / need.threads) * need.threads >= need.held:
        return None
    options = "--cpus-per-task, --ntasks or --nodes" if nodes > 1 else "--cpus-per-task or --ntasks"
    text = f"ask for {format_count(wanted, 'core')} in all: lower {options}"
    if not request.memory:
        return Advice(text)
    # Its memory may go by its cores, if only through the site's default.
    kept = min(need.memory or request.memory, request.memory)
    return Advice(f"{text}; to keep {format_size(kept)} of memory, {_instead(kept, nodes, wanted)}")


def _memory(ask: Ask, need: Need, nodes: int, cores: int) -> Advice | None:
    if not (need.amount > need.held if need.more else need.amount < need.held):
        return None
    text = f"ask for {format_size(need.amount)} in all"
    # Nothing tells how its memory was spread over several nodes.
    if ask.role == RECORDED or (ask.per == "node" and nodes > 1):
        return Advice(f"{text}: {_instead(need.amount, nodes, cores)}")
    each = math.ceil(need.amount / ask.times / MIB)
    if not need.more and each * MIB >= (ask.amount or 0):
        return None
    return Advice(text, f"{ask.option}={each}M")


def _instead(memory: float, nodes: int, cores: int) -> str:
    """Word the one option that gives so much memory. On several nodes it goes by cores, which may lie unevenly."""
    option, times = ("--mem", 1) if nodes == 1 else ("--mem-per-cpu", cores)
    others = " or ".join(each for each in _MEMORY_OPTIONS if each != option)
    return f"set {option}={math.ceil(memory / times / MIB)}M in place of any {others}"
