"""Where a rising condition turns true. Importing scipy.optimize would add a third to a report."""

from bisect import bisect_left
from collections.abc import Callable

_STEPS = 2**40


def least_for(holds: Callable[[float], bool], *, up_to: float) -> float:
    """The least value from 0 for which it holds."""
    step = up_to / _STEPS
    return step * bisect_left(range(_STEPS), True, key=lambda index: holds(index * step))
