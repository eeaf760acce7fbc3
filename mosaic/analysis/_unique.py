"""The distinct values of an array."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

S = TypeVar("S", bound=np.generic)


def unique(values: NDArray[S]) -> NDArray[S]:
    """Return what `np.unique` does. Asked for the values alone, that imports `numpy.ma`, which takes 10 ms."""
    return np.unique(values, return_counts=True)[0]
