"""Whether a validation curve was clearly better well before its end."""

import math
lazy from statistics import median

from seedrun.model.direction import Direction

# The share of the run within which the peak must lie.
_EARLY = 0.75
# The fall from the peak must be so many times the noise between neighbouring points.
_NOISES = 4
# For normal noise of std 1, the median size of a second difference.
_MEDIAN_BEND = 1.65


def early_peak(steps: list[float], values: list[float], direction: Direction) -> float | None:
    """The step of the best value, if the curve has clearly fallen since."""
    if len(values) < 4 or not math.isfinite(sum(values)):
        return None
    scores = values if direction == "higher" else [-value for value in values]
    best = scores.index(max(scores))
    bends = (abs(a - 2 * b + c) for a, b, c in zip(scores, scores[1:], scores[2:], strict=False))
    noise = max(median(bends) / _MEDIAN_BEND, (scores[best] - min(scores)) / 200)
    is_early = steps[best] - steps[0] <= _EARLY * (steps[-1] - steps[0])
    return steps[best] if is_early and scores[best] - scores[-1] > _NOISES * noise else None
