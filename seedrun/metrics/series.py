"""The values read so far, in bounded memory."""

from array import array
from itertools import pairwise
from math import isfinite, isnan, nan

MOST_NAMES = 1_000
LONGEST_NAME = 200
MOST_POINTS = 5_000
# Over all the metrics of one source.
POINT_BUDGET = 100_000
NO_STEP = nan


class Series:
    """One metric's values. A long one keeps every second, fourth… point, and always the last."""

    __slots__ = ("count", "file", "kept", "line", "next_kept", "room", "step", "stride", "value")

    def __init__(self, file: str, room: int) -> None:
        self.file = file
        self.room = room
        self.count = 0
        self.stride = 1
        self.next_kept = 1
        # The position, step and value of each earlier point that is kept.
        self.kept = array("d")
        self.line = 0
        self.step = self.value = nan

    def add(self, value: float, step: float, line: int) -> None:
        count = self.count
        if count >= self.next_kept:
            self.next_kept = count + self.stride
            self.kept.extend((count - 1, self.step, self.value))
            if len(self.kept) >= 3 * self.room:
                self.thin()
        self.count = count + 1
        self.value = value
        self.step = step
        self.line = line

    def redraw(self, value: float, step: float, line: int) -> None:
        """Add a progress bar's value, which replaces that of the same line or step."""
        if self.count and (step == self.step or (line == self.line and isnan(step))):
            self.value, self.line = value, line
        else:
            self.add(value, step, line)

    def thin(self) -> None:
        while len(self.kept) >= 3 * self.room:
            kept, self.kept = self.kept, array("d")
            for start in range(0, len(kept), 6):
                self.kept.extend(kept[start : start + 3])
            self.stride *= 2

    def points(self) -> tuple[list[float], list[float], int]:
        """The steps and values that were kept, and how many there were in all."""
        steps, values = list(self.kept[1::3]), [*self.kept[2::3], self.value]
        if steps and isnan(self.step) and _is_axis(steps):
            # A closing summary has no step of its own: it restates the last value or joins it.
            if values[-1] == values[-2]:
                return steps, values[:-1], self.count - 1
            steps.append(steps[-1])
        elif not _is_axis(steps := [*steps, self.step]):
            steps = [*self.kept[0::3], float(self.count - 1)]
        return steps, values, self.count

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def _is_axis(steps: list[float]) -> bool:
    """Not if steps are absent, restart with each epoch, or repeat more than now and then."""
    is_ordered = all(map(isfinite, steps)) and all(a <= b for a, b in pairwise(steps))
    return is_ordered and len(steps) - len(set(steps)) <= 1 + len(steps) // 10


class Readings:
    """The metrics of one source."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.series: dict[str, Series] = {}
        # Metrics whose last value is no number. No earlier or less trusted one may stand in.
        self.withheld: dict[str, str] = {}
        self.problems: list[str] = []
        # Those whose last value was drawn in a progress bar.
        self.from_bars: set[str] = set()
        self._room = MOST_POINTS
        self._overflow: Series | None = None

    def get(self, name: str, *, wanted: bool = False) -> Series:
        """The series of that name. A `wanted` one has spare room, so that noise cannot oust it."""
        if series := self.series.get(name):
            return series
        if len(self.series) >= MOST_NAMES * (1 + wanted) or len(name) > LONGEST_NAME:
            return self._discarded()
        if len(self.series) * self._room >= POINT_BUDGET:
            self._room //= 2
            for series in self.series.values():
                series.room = self._room
                series.thin()
        series = self.series[name] = Series(self.file, self._room)
        return series

    def _discarded(self) -> Series:
        if not self._overflow:
            self._overflow = Series(self.file, 2)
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
