"""The values read so far, in bounded memory."""

from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable
from itertools import compress, pairwise
from math import isfinite, isnan, nan
from operator import le

MOST_NAMES = 1_000
LONGEST_NAME = 200
# Of a stored curve, and of all the curves of a run.
MOST_POINTS = 5_000
POINT_BUDGET = 100_000
# The end of a curve is never thinned, so that `--at last:N` is exact.
LAST_POINTS = 100
# Of one source, while it is being read.
POINTS_IN_MEMORY = 500_000
NO_STEP = nan


class Series:
    """One metric's values, and what the place of the last one says about it."""

    __slots__ = (
        *("count", "file", "first_line", "line", "next_check", "owner", "positions"),
        *("split", "steps", "text", "values"),
    )

    def __init__(self, file: str, owner: Readings | None = None) -> None:
        self.file, self.owner = file, owner
        self.steps, self.values = array("d"), array("d")
        # Where the first points stood before they were thinned. The rest follow without a gap.
        self.positions = array("d")
        self.count = self.first_line = self.line = 0
        self.next_check = 1
        # The last value's line as it was printed.
        self.text = b""
        # `test`, `val` or `train`, where that line or its heading says so and the name does not.
        self.split = ""

    @property
    def value(self) -> float:
        return self.values[-1] if self.count else nan

    @property
    def step(self) -> float:
        return self.steps[-1] if self.count else NO_STEP

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def add(self, value: float, step: float, line: int) -> None:
        self.values.append(value)
        self.steps.append(step)
        self.line = line
        self.count += 1
        if self.count >= self.next_check:
            self._check_room()

    def extend(self, values: Iterable[float], steps: Iterable[float], line: int) -> None:
        """Add many points at once. `line` is that of the last."""
        before = len(self.values)
        self.values.extend(values)
        self.steps.extend(steps)
        self.line = line
        self.count += len(self.values) - before
        if self.count >= self.next_check:
            self._check_room()

    def redraw(self, value: float, step: float, line: int) -> None:
        """Add a progress bar's value, which replaces that of the same line or step."""
        if self.count and (step == self.steps[-1] or (line == self.line and isnan(step))):
            self.values[-1], self.line = value, line
        else:
            self.add(value, step, line)

    def _check_room(self) -> None:
        self.first_line = self.first_line or self.line
        self.next_check = self.count + min(self.count, 1_000)
        if self.owner and self.count > 2 * LAST_POINTS:
            self.owner.make_room()

    def all_positions(self) -> array[float]:
        rest = range(self.count - len(self.values) + len(self.positions), self.count)
        return self.positions + array("d", rest)

    def extremes(self) -> list[int]:
        """The indexes of the first lowest and the first highest value."""
        values = self.values if isfinite(sum(self.values)) else list(filter(isfinite, self.values))
        return [self.values.index(pick(values)) for pick in (min, max) if values]

    def keep_only(self, room: int, steps: Collection[float], places: Collection[float]) -> None:
        """Keep about `room` evenly spread points, the last ones, and those at the given marks."""
        positions, size = self.all_positions(), len(self.values)
        evenly = (self.count * number // room for number in range(room))
        wanted = {bisect_left(positions, position) for position in (*evenly, *places)}
        wanted.update(range(max(0, size - LAST_POINTS), size), self.extremes())
        # Of the points that share a step, the last stands for it.
        marked = compress(range(size), map(steps.__contains__, self.steps))
        wanted.update({self.steps[index]: index for index in marked}.values())
        kept = sorted(wanted - {size})
        self.positions, self.steps, self.values = (
            array("d", map(column.__getitem__, kept))
            for column in (positions, self.steps, self.values)
        )

    def points(self) -> tuple[list[float], list[float], int]:
        """The steps and values that were kept, and how many there were in all."""
        steps, values = list(self.steps), list(self.values)
        if steps[1:] and isnan(steps[-1]) and _is_axis(steps[:-1]):
            # A closing summary has no step of its own: it restates the last value or joins it.
            if values[-1] == values[-2]:
                return steps[:-1], values[:-1], self.count - 1
            steps[-1] = steps[-2]
        elif not _is_axis(steps):
            steps = list(self.all_positions())
        return steps, values, self.count

    def largest_uneven_gap(self) -> float:
        """Between the last steps, if they are uneven. Such runs end on different steps."""
        steps = [step for step in self.steps[-LAST_POINTS:] if not isnan(step)]
        gaps = {round(after - before, 6) for before, after in pairwise(steps)}
        return max(gaps) if len(gaps) > 3 else 0

    @property
    def has_steps(self) -> bool:
        steps = list(self.steps)
        return _is_axis(steps[:-1] if steps[1:] and isnan(steps[-1]) else steps)


def _is_axis(steps: list[float]) -> bool:
    """Not if steps are absent, restart with each epoch, or mostly repeat."""
    is_ordered = isfinite(sum(steps)) and all(map(le, steps[:-1], steps[1:], strict=True))
    return is_ordered and (len(steps) < 3 or len(set(steps)) > 0.6 * len(steps))


def thin(curves: Collection[Series], budget: int, most: int) -> None:
    """Shorten long curves. All keep their points at the steps where any of them was best."""
    long = [series for series in curves if len(series.values) > 2 * LAST_POINTS]
    room = max(10, min(most, budget // max(1, len(long))) - 2 * LAST_POINTS)
    long = [series for series in long if len(series.values) > room + 2 * LAST_POINTS]
    best = [(series, index) for series in curves if long for index in series.extremes()]
    steps = {series.steps[index] for series, index in best if not isnan(series.steps[index])}
    # Curves without steps belong together if they have as many points.
    places = [(series.count, series.all_positions()[index]) for series, index in best]
    for series in long:
        own = [place for count, place in places if abs(count - series.count) <= 1]
        series.keep_only(room, steps, own)


class Readings:
    """The metrics of one source."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.series: dict[str, Series] = {}
        # Metrics whose last value is no number. No earlier or less trusted one may stand in.
        self.withheld: dict[str, str] = {}
        self.problems: list[str] = []
        # How the source was read, where a reader may want to know. Unlike problems, no warning.
        self.notes: list[str] = []
        # Those whose last value was drawn in a progress bar.
        self.from_bars: set[str] = set()
        self._overflow: Series | None = None

    def get(self, name: str, *, wanted: bool = False) -> Series:
        """The series of that name. A `wanted` one has spare room, so that noise cannot oust it."""
        if series := self.series.get(name):
            return series
        if len(self.series) >= MOST_NAMES * (1 + wanted) or len(name) > LONGEST_NAME:
            return self._discarded()
        series = self.series[name] = Series(self.file, self)
        return series

    def make_room(self) -> None:
        curves = [*self.series.values(), *filter(None, [self._overflow])]
        if sum(len(series.values) for series in curves) > POINTS_IN_MEMORY:
            thin(curves, POINT_BUDGET, 2 * MOST_POINTS)

    def _discarded(self) -> Series:
        if not self._overflow:
            self._overflow = Series(self.file, self)
            self.problems.append(
                f"{self.file} has more than {MOST_NAMES:,} metrics, or a name of more than "
                f"{LONGEST_NAME} characters; some were left out."
            )
        return self._overflow

    def add(self, name: str, value: float, step: float, line: int) -> None:
        (self.series.get(name) or self.get(name)).add(value, step, line)
        if self.withheld:
            self.withheld.pop(name, None)

    def withhold(self, name: str, shown: str, line: int) -> None:
        if len(self.withheld) < MOST_NAMES or name in self.series:
            self.withheld[name[:LONGEST_NAME]] = (
                f"{self.file}:{line}: {name[:LONGEST_NAME]} is {shown[:40]}, which is not a number."
            )
