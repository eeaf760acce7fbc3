"""Kubernetes' numbers, such as 250m, 1536Mi and 129e6."""

import math
import re
from fractions import Fraction
from functools import lru_cache

QUANTITY = re.compile(
    r"\A\+?([0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:[eE]([-+]?[0-9]{1,2})|([numkMGTPE]|[KMGTPE]i))?\Z"
)
LARGEST = 2**59
"""Anybody may submit a pod that asks for 1E cores. Cut down to this, it still fits no node, and can be stored."""

_FACTORS = {
    **{suffix: Fraction(1000) ** power for power, suffix in enumerate([*"num", "", *"kMGTPE"], -3)},
    **{f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", 1)},
}


@lru_cache(maxsize=4096)
def amount(quantity: str, scale: int = 1) -> int:
    """The quantity in units of one `scale`th, rounded up as the scheduler does."""
    match = QUANTITY.match(quantity)
    if not match:
        raise ValueError(f"{quantity!r} is not a quantity")
    exact = Fraction(match[1]) * Fraction(10) ** int(match[2] or 0) * _FACTORS[match[3] or ""]
    return min(math.ceil(exact * scale), LARGEST)
