"""How a job ended, in a sentence for its owner."""

# Linux's numbers, whatever system the renderer runs on.
_SIGNALS = {
    1: ("SIGHUP", "its terminal or connection closed"),
    2: ("SIGINT", "someone pressed Ctrl-C"),
    3: ("SIGQUIT", "someone told it to quit"),
    4: ("SIGILL", "the program was built for a newer processor than the node has"),
    5: ("SIGTRAP", "the program hit a breakpoint or a failed check"),
    6: ("SIGABRT", "the program gave up after a failed check or an uncaught exception"),
    7: ("SIGBUS", "a mapped file was cut short or its file system was full"),
    8: ("SIGFPE", "the program divided by zero"),
    9: ("SIGKILL", "it ran out of memory or was stopped by force"),
    10: ("SIGUSR1", "it was warned of its end and did not catch the warning"),
    11: ("SIGSEGV", "the program touched memory that is not its own, or overran its stack"),
    12: ("SIGUSR2", "it was warned of its end and did not catch the warning"),
    13: ("SIGPIPE", "it wrote to a pipe or connection that had closed"),
    14: ("SIGALRM", "a timer of its own ran out"),
    15: ("SIGTERM", "someone or something asked it to stop"),
    24: ("SIGXCPU", "it passed a limit on CPU time"),
    25: ("SIGXFSZ", "it passed a limit on the size of a file"),
    31: ("SIGSYS", "it made a system call that is not allowed"),
}
_EXIT_CODES = {
    124: "the timeout command stopped it",
    126: "a file could not be run, for lack of permission",
    127: "a command or library was not found",
}
_OUTCOMES = {
    "completed": "It completed",
    "timeout": "It was stopped at its time limit",
    "out_of_memory": "It was killed for using more memory than it was allowed",
    "cancelled": "It was cancelled",
    "node_failure": "It was lost with its node, through no fault of its own",
    "preempted": "It was stopped to make room for another job",
}


def how_it_ended(
    outcome: str, exit_code: int | None = None, signal: int | None = None, reason: str = "", started: bool = True
) -> str:
    """Word the ledger's columns of those names. Only a failure is explained by its exit code or signal."""
    if outcome == "failed":
        sentence = _failure(exit_code, signal, explain=not reason) if started else "It failed before it started"
    elif outcome == "cancelled" and not started:
        sentence = "It was cancelled before it started"
    elif outcome == "timeout" and not started:
        sentence = "Its deadline passed before it started"
    elif outcome == "completed" and exit_code:
        sentence = f"It completed, with exit code {exit_code}"
    else:
        sentence = _OUTCOMES.get(outcome, "It ended" if reason else "It ended, and the scheduler does not tell how")
    return f"{sentence}: {reason.rstrip('.')}." if reason else f"{sentence}."


def lost_to_node(ending: str, node: str) -> str:
    """Add to how a job ended that it was a failing node's victim."""
    return (
        f"{ending} Its node was probably at fault, and not the job: several users' jobs failed at once on {node}, "
        "while they succeeded elsewhere."
    )


def _failure(exit_code: int | None, signal: int | None, explain: bool) -> str:
    """`explain` adds the usual meaning, which the scheduler's own reason would outrank."""
    meaning = None
    if signal in _SIGNALS:
        name, meaning = _SIGNALS[signal]
        sentence = f"It was killed by signal {signal} ({name})"
    elif exit_code and exit_code - 128 in _SIGNALS:
        name, meaning = _SIGNALS[exit_code - 128]
        sentence = f"It failed with exit code {exit_code} (a shell's code for {name})"
    elif exit_code:
        sentence, meaning = f"It failed with exit code {exit_code}", _EXIT_CODES.get(exit_code)
    else:
        sentence = f"It failed with signal {signal}" if signal else "It failed"
    return f"{sentence}, which usually means that {meaning}" if meaning and explain else sentence
