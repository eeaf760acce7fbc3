"""Kubernetes' numbers, such as 250m, 1536Mi and 129e6."""

import re
from functools import lru_cache

QUANTITY = re.compile(
    r"\A\+?([0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:[eE]([-+]?[0-9]{1,2})|([numkMGTPE]|[KMGTPE]i))?\Z"
)
NANO = 10**9
LARGEST = 2**59
"""Anybody may submit a pod that asks for 1E cores. Cut down to this, it still fits no node, and can be stored."""

_POWERS_OF_TEN = {suffix: 3 * power for power, suffix in enumerate([*"num", "", *"kMGTPE"], -3)}
_POWERS_OF_TWO = {f"{letter}i": 10 * power for power, letter in enumerate("KMGTPE", 1)}


@lru_cache(maxsize=4096)
def amount(quantity: str, scale: int = 1) -> int:
    """The quantity in units of one `scale`th, exactly, then rounded up as the scheduler does."""
    match = QUANTITY.match(quantity)
    if not match:
        raise ValueError(f"{quantity!r} is not a quantity")
    number, exponent, suffix = match.groups("")
    whole, _, decimals = number.partition(".")
    digits = int(whole + decimals) * scale << _POWERS_OF_TWO.get(suffix, 0)
    power = int(exponent or 0) + _POWERS_OF_TEN.get(suffix, 0) - len(decimals)
    rounded: int = digits * 10**power if power >= 0 else -(-digits // 10**-power)
    return min(rounded, LARGEST)
