"""The evidence and advice of each kind of finding. Amounts of memory come in MiB, and NaN is unknown."""

from math import isnan
from typing import NamedTuple

from mosaic.config.findings import Kind
from mosaic.model import Words
from mosaic.units import format_count, format_duration, format_number, format_percent, format_size

MIB = 1 << 20

TITLES: dict[Kind, str] = {
    "no_cpu": "No CPU use",
    "stalled": "Stalled",
    "low_cpu": "Low CPU use",
    "one_thread": "One thread on many cores",
    "over_request": "More cores used than asked for",
    "idle_gpu": "Idle GPU",
    "unused_memory": "Unused memory",
    "memory_limit": "Memory about to run out",
    "stranded_cores": "Stranded cores",
    "idle_claim": "Cores claimed with no job",
    "sick_node": "Sick node",
}


class Text(NamedTuple):
    evidence: str
    advice: str
    submit: str | None = None


def no_cpu(words: Words, ask: float, cores: float) -> Text:
    evidence = f"It holds {_cores(cores)} and uses next to no CPU."
    advice = "See whether it hangs or waits for input, and remove it if so."
    if not ask:
        return Text(evidence, advice)
    return _asking(evidence, f"{advice} If waiting is its work, ask for 1 core", words.ask_cores, ask)


def idle_nodes(words: Words, idle: float, nodes: float) -> Text:
    return Text(
        f"It uses no CPU on {format_number(idle)} of its {format_count(nodes, 'node')}.",
        f"Check that it starts its tasks on every node, or ask for {format_count(nodes - idle, 'node')}.",
    )


def stalled(words: Words, recent: float, before: float, cores: float, window: float) -> Text:
    return Text(
        f"It used {_share(recent)} of {_its(cores, 'core')} in the last {format_duration(window)}, "
        f"down from {format_percent(before)}.",
        "See whether it hangs, on a lock, a file system or the network. If so, remove it and submit it again.",
    )


def one_thread(words: Words, ask: float, cores: float) -> Text:
    evidence = f"It keeps one of {_its(cores, 'core')} busy."
    return _asking(evidence, "Tell the program how many threads to run, or ask for 1 core", words.ask_cores, ask)


def low_cpu(words: Words, ask: float, efficiency: float, cores: float) -> Text:
    evidence = f"It uses {_share(efficiency)} of {_its(cores, 'core')}."
    advice = "See whether it waits for disk or the network"
    if ask:
        return _asking(evidence, f"{advice}. If not, ask for {_cores(ask)} in all", words.ask_cores, ask)
    return Text(evidence, advice + ("." if cores == 1 else ". If not, ask for less CPU."))


def over_request(words: Words, ask: float, used: float, cores: float) -> Text:
    evidence = f"It uses {_cores(used)} and asked for {format_number(cores)}, which slows its neighbours."
    if not ask:
        return Text(evidence, "Limit its threads, or ask for more cores on each node.")
    return _asking(evidence, f"Limit its threads, or ask for {_cores(ask)} in all", words.ask_cores, ask)


def idle_gpu(words: Words, ask: float, idle: float, gpus: float, use: float, spread: bool) -> Text:
    if idle < gpus:
        evidence = f"It leaves {format_number(idle)} of {_its(gpus, 'GPU')} idle."
        advice = f"Check that the program uses every GPU, or ask for {format_number(ask)}{_each(spread)}"
    else:
        evidence = f"It uses {'next to none' if isnan(use) else _share(use)} of {_its(gpus, 'GPU')}."
        advice = "Check that the program finds the GPU and is fed fast enough, or ask for none"
    return _asking(evidence, advice, words.ask_gpus, ask)


def unused_memory(words: Words, ask: float, share: float, memory: float, spread: bool) -> Text:
    evidence = f"Its peak, as far as it was seen, is {_share(share)} of the {_size(memory)} that it asked for."
    return _asking(evidence, f"So that more jobs fit, ask for {_size(ask)}{_each(spread)}", words.ask_memory, ask)


def memory_limit(words: Words, ask: float, share: float, memory: float, spread: bool, own_limit: bool) -> Text:
    risk, amount = "It may be killed and its work lost.", _size(ask) + _each(spread)
    if own_limit:
        return Text(f"It uses {_share(share)} of its limit of {_size(memory)}.", f"{risk} Raise the limit to {amount}.")
    evidence = f"It uses {_share(share)} of the {_size(memory)} that it asked for."
    return _asking(evidence, f"{risk} Ask for {amount}", words.ask_memory, ask)


def stranded_cores(words: Words, cores: float, left: float, memory: float) -> Text:
    whole = "its memory" if isnan(memory) else f"its {_size(memory)} of memory"
    rest = f"only {_size(left)}" if left else "none"
    return Text(
        f"It has {_cores(cores)} free, but {rest} of {whole} left to hand out.",
        "Have its jobs ask for no more memory than they use, or send such jobs to nodes with more memory a core.",
    )


def idle_claim(words: Words, cores: float, seconds: float) -> Text:
    verb, since = ("has", "") if isnan(seconds) else ("has had", f" for {format_duration(seconds)}")
    return Text(
        f"It {verb} {_cores(cores)} claimed with no job{since}.",
        "Find who holds the claim and release it. If this is common, shorten the time that a claim may stay idle.",
    )


def sick_node(words: Words, users: float, here: float, elsewhere: float) -> Text:
    return Text(
        f"The jobs of {format_count(users, 'user')} run at {format_percent(here)} here "
        f"and at {format_percent(elsewhere)} on other nodes.",
        "Drain it, and look at its disks, mounts, swap, temperature and stray processes.",
    )


def _asking(evidence: str, advice: str, line: str, amount: float) -> Text:
    submit = line.replace("{}", str(int(amount)))
    return Text(evidence, f"{advice}: {submit}" if submit else f"{advice}.", submit or None)


def _cores(cores: float) -> str:
    return format_count(cores, "core")


def _size(mebibytes: float) -> str:
    return format_size(mebibytes * MIB)


def _its(count: float, noun: str) -> str:
    return f"its {noun if count == 1 else format_count(count, noun)}"


def _share(ratio: float) -> str:
    return format_percent(ratio) if ratio else "under 1 %"


def _each(spread: bool) -> str:
    return " on each node" if spread else ""
