"""Faults of the system that cannot be provoked safely."""


def refuse(*_):
    """Stand in for `os.fork` or the like on a host that has reached a limit."""
    raise BlockingIOError(11, "Resource temporarily unavailable")
