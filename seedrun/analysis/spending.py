"""The level of each planned look, such that all of them together err with chance `alpha`."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import ndtr

from seedrun.analysis.bisection import least_for
from seedrun.analysis.resampling import Array

# Enough for looks that lie a thousandth of the seeds apart.
_POINTS = 401
# Below this, a look's level is as good as proportional to alpha.
_SMALLEST_ALPHA = 1e-8


@lru_cache(maxsize=256)
def levels(looks: tuple[int, ...], alpha: float) -> tuple[float, ...]:
    """The two-sided p that each look must get under. By a share t of the seeds, α·t² is spent.

    With no true difference, the sum of the differences is a Brownian motion in t. Its density
    over the paths that no look has stopped is carried from each look to the next.
    """
    places, mass = np.zeros(1), np.ones(1)
    found = []
    before = 0.0
    for share in (seeds / looks[-1] for seeds in looks):
        step = math.sqrt(share - before)
        bound = _bound(places, mass, step, alpha * (share**2 - before**2))
        found.append(2 * float(ndtr(-bound / math.sqrt(share))))
        grid = np.linspace(-bound, bound, _POINTS)
        density = np.exp(-0.5 * ((grid[:, None] - places) / step) ** 2) @ mass
        places, mass = grid, density * _simpson(bound) / (step * math.sqrt(2 * math.pi))
        before = share
    return tuple(found)


def adjusted_p(p: float, looks: tuple[int, ...], index: int, alpha: float) -> float:
    """The smallest overall level at which the look finds `p`. It is exact at `alpha`."""
    overall = np.unique([*np.geomspace(_SMALLEST_ALPHA, 0.01, 7), alpha, 0.1, 0.2, 0.4, 0.7, 0.99])
    own = np.array([levels(looks, float(each))[index] for each in overall])
    return min(1.0, p * float(np.interp(math.log(p or 1), np.log(own), overall / own)))


def _bound(places: Array, mass: Array, step: float, spend: float) -> float:
    """The distance from zero that a share `spend` of all paths passes in the next step."""
    return least_for(lambda bound: 2 * mass @ ndtr((places - bound) / step) <= spend, up_to=10)


def _simpson(bound: float) -> Array:
    weights: Array = np.resize([2.0, 4.0], _POINTS)
    weights[[0, -1]] = 1
    return weights * (2 * bound / (3 * (_POINTS - 1)))
