"""The evidence and advice of each kind of finding. Amounts of memory come in MiB, and NaN is unknown.

`change` is the advice of the job's collector. A job without a request has none, and `ask` goes into a line of `Words`.
"""

from math import isnan, nan
from typing import NamedTuple

from mosaic.collector import Advice
from mosaic.config.findings import Kind
from mosaic.model import Words
from mosaic.units import format_count, format_duration, format_number, format_percent, format_size

MIB = 1 << 20
NO_CHANGE = Advice("")
"""The job has a request, but no change to it would help."""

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
    "unrequested_cores": "Cores that nobody asked for",
    "failing_node": "Failing node",
    "repeated_timeouts": "Repeated timeouts",
    "repeated_memory_kills": "Repeated memory kills",
    "failed_jobs": "Work lost to failures",
    "job_flood": "Flood of very short jobs",
    "wasteful_short_jobs": "Wasteful short jobs",
    "long_time_limit": "Time limit far too long",
}


class Text(NamedTuple):
    evidence: str
    advice: str
    submit: str | None = None


def no_cpu(words: Words, ask: float, cores: float, change: Advice | None = None) -> Text:
    evidence = f"It holds {_cores(cores)} and uses next to no CPU."
    advice = "See whether it hangs or waits for input, and remove it if so"
    change = change or (_plain("ask for 1 core", words.ask_cores, ask) if ask else NO_CHANGE)
    return _advised(evidence, advice, ". If waiting is its work, ", change)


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


def one_thread(words: Words, ask: float, cores: float, change: Advice | None = None) -> Text:
    evidence = f"It keeps one of {_its(cores, 'core')} busy."
    change = change or _plain("ask for 1 core", words.ask_cores, ask)
    return _advised(evidence, "Tell the program how many threads to run", ", or ", change)


def low_cpu(
    words: Words, ask: float, efficiency: float, cores: float, at_work: bool = False, change: Advice | None = None
) -> Text:
    """`at_work`: it holds whole nodes, and keeps busy the cores that it asked for."""
    evidence = f"It uses {_share(efficiency)} of {_its(cores, 'core')}."
    if at_work and change and change.text:
        return _advised(evidence, "It keeps busy the cores that it asked for. To free the rest", ", ", change)
    if change is None and ask:
        change = _plain(f"ask for {_cores(ask)} in all", words.ask_cores, ask)
    change = change or (NO_CHANGE if cores == 1 else Advice("ask for less CPU"))
    return _advised(evidence, "See whether it waits for disk or the network", ". If not, ", change)


def over_request(words: Words, ask: float, used: float, cores: float, change: Advice | None = None) -> Text:
    evidence = f"It uses {_cores(used)} and asked for {format_number(cores)}, which slows its neighbours."
    if change is None and ask:
        change = _plain(f"ask for {_cores(ask)} in all", words.ask_cores, ask)
    return _advised(evidence, "Limit its threads", ", or ", change or Advice("ask for more cores on each node"))


def idle_gpu(
    words: Words, ask: float, idle: float, gpus: float, use: float, spread: bool, change: Advice | None = None
) -> Text:
    """`ask` is NaN where some of its GPUs were not measured."""
    if idle < gpus:
        evidence = f"It leaves {format_number(idle)} of {_its(gpus, 'GPU')} idle."
        if isnan(ask):
            return Text(f"{evidence} The others could not all be measured.", "Check that the program uses every GPU.")
        advice = "Check that the program uses every GPU"
    else:
        evidence = f"It uses {'next to none' if isnan(use) else _share(use)} of {_its(gpus, 'GPU')}."
        advice = "Check that the program finds the GPU and is fed fast enough"
    amount = format_number(ask) + _each(spread) if ask else "none"
    return _advised(evidence, advice, ", or ", change or _plain(f"ask for {amount}", words.ask_gpus, ask))


def unused_memory(
    words: Words, ask: float, share: float, memory: float, spread: bool, change: Advice | None = None
) -> Text:
    evidence = f"Its peak, as far as it was seen, is {_share(share)} of the {_size(memory)} that it asked for."
    change = change or _plain(f"ask for {_size(ask)}{_each(spread)}", words.ask_memory, ask)
    return _advised(evidence, "So that more jobs fit", ", ", change if change.text else Advice("ask for less memory"))


def memory_limit(
    words: Words,
    ask: float,
    share: float,
    memory: float,
    spread: bool,
    own_limit: bool,
    peak: bool = False,
    change: Advice | None = None,
    name: str = "",
) -> Text:
    """`peak`: the present use is unknown. `name`: the member of the job whose limit it is."""
    amount = _size(ask) + _each(spread)
    subject = "Its peak is" if peak else "It uses"
    subject = f"Within it, {name} uses" if name else subject
    whole = f"its limit of {_size(memory)}" if own_limit else f"the {_size(memory)} that it asked for"
    if change is None:
        change = (
            Advice(f"raise the limit to {amount}") if own_limit else _plain(f"ask for {amount}", words.ask_memory, ask)
        )
    change = Advice(change.text[:1].upper() + change.text[1:], change.submit)
    return _advised(f"{subject} {_share(share)} of {whole}.", "It may be killed and its work lost", ". ", change)


def stranded_cores(words: Words, cores: float, left: float, memory: float, stranded: float = nan) -> Text:
    whole = "its memory" if isnan(memory) else f"its {_size(memory)} of memory"
    rest = f"only {_size(left)}" if left else "none"
    enough = f", enough for {format_number(cores - stranded)} of them" if stranded < cores else ""
    return Text(
        f"It has {_cores(cores)} free, but {rest} of {whole} left to hand out{enough}.",
        "Have its jobs ask for no more memory than they use, or send such jobs to nodes with more memory a core.",
    )


def unrequested_cores(words: Words, cores: float) -> Text:
    return Text(
        f"Its jobs were given {_cores(cores)} that they did not ask for and do not use.",
        "Their owners cannot change this. Let the scheduler cut each job's share of a node to the size of its request.",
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


def _plain(text: str, line: str, amount: float) -> Advice:
    """Return the advice for a job that has no request, with the amount put into one of the lines of `Words`."""
    return Advice(text, line.replace("{}", str(int(amount))) or None)


def _advised(evidence: str, advice: str, joint: str, change: Advice) -> Text:
    """Join the change to the request, if there is one, to the advice that holds in any case."""
    if not change.text:
        return Text(evidence, f"{advice}.")
    before_lines = "\n" if "\n" in (change.submit or "") else " "
    ending = f":{before_lines}{change.submit}" if change.submit else "."
    return Text(evidence, advice + joint + change.text + ending, change.submit or None)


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
