"""The rows of a file: a curve where a step rises, and otherwise items to average."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf, isnan

from seedrun.metrics import names
from seedrun.metrics.files import Written
from seedrun.metrics.series import MOST_NAMES, NO_STEP, Readings, Series
from seedrun.words import listed

# The step's column is chosen from this many rows.
FIRST_ROWS = 1_000


def step_order[Key](columns: Mapping[Key, Sequence[float]]) -> list[Key]:
    """Those that only rise, then those that mostly do, then the rest. Ties keep their order."""

    def grade(key: Key) -> int:
        ups = sum(a < b for a, b in pairwise(columns[key]))
        downs = sum(a > b for a, b in pairwise(columns[key]))
        return bool(downs) if _rises(ups, downs) else 2

    return sorted(columns, key=grade)


def _rises(ups: int, downs: int) -> bool:
    # A step falls now and then, where training resumes from a checkpoint.
    return ups >= max(1, 2 * downs)


@dataclass(slots=True)
class _Tally:
    """What must be known of all the values, since a long series is thinned."""

    total: float = 0
    lowest: float = inf
    highest: float = -inf
    step: float = NO_STEP
    ups: int = 0
    downs: int = 0
    is_whole: bool = True
    is_flag: bool = False
    # Why a row had no number.
    gap: str = ""


class Rows:
    def __init__(self, file: Written) -> None:
        self.readings = Readings(file.name)
        self._is_named = file.is_named
        self._tallies: dict[str, _Tally] = {}
        self._lists: dict[str, None] = {}

    def add(self, name: str, value: float, step: float, line: int) -> None:
        """`value` may be a boolean, which counts only towards a mean."""
        gap = self.readings.withheld.get(name)
        self.readings.add(name, value, step, line)
        if not (tally := self._tallies.get(name)):
            if name not in self.readings.series:
                return
            tally = self._tallies[name] = _Tally()
        tally.total += value
        tally.gap = tally.gap or gap or ""
        tally.is_flag = type(value) is bool
        if tally.is_whole:
            tally.is_whole = value.is_integer()
            tally.lowest, tally.highest = min(tally.lowest, value), max(tally.highest, value)
        if not isnan(step):
            tally.ups += step > tally.step
            tally.downs += step < tally.step
            tally.step = step

    def add_list(self, name: str, line: int) -> None:
        if name in self.readings.series:
            self.readings.withhold(name, "a list", line)
        elif len(self._lists) < MOST_NAMES:
            self._lists[name[:80]] = None

    def finish(self) -> Readings:
        readings = self.readings
        items = []
        for name, tally in self._tallies.items():
            series = readings.series[name]
            if series.count > 1 and not _rises(tally.ups, tally.downs):
                del readings.series[name]
                if not _is_id(name, series, tally):
                    items.append(name)
                    self._average(name, series.count, tally)
            elif tally.is_flag:
                del readings.series[name]
            elif _is_marks_by_step(name, series, tally):
                readings.withheld[name] = (
                    f"{series.where}: {name} is 0 or 1 for each of several rows at a step, so the "
                    "last row is no result; write each step's mean, or a file for the last step."
                )
            elif tally.downs and names.is_measure(name):
                self._note("the step starts over, and the last row counts")
        if items and self._is_named:
            self._note(f"no step rises, so took the mean over the rows for {listed(items)}")
        elif items:
            self._note(
                f"no step rises, so left out {listed(items)}; "
                "--metrics-file takes the mean over the rows"
            )
        if self._lists:
            self._note(f"left out {listed(self._lists)}: a list, not one number")
        return readings

    def _average(self, name: str, count: int, tally: _Tally) -> None:
        if not self._is_named:
            self.readings.withheld.pop(name, None)
        elif tally.gap:
            # A mean of the other rows would pass for that of all.
            self.readings.withheld[name] = tally.gap
        else:
            self.readings.get(name).add(tally.total / count, NO_STEP, 0)

    def _note(self, text: str) -> None:
        if (note := f"{self.readings.file}: {text}.") not in self.readings.notes:
            self.readings.notes.append(note)


def _is_id(name: str, series: Series, tally: _Tally) -> bool:
    """Whole numbers that count the rows or only ever rise, or that are called an index."""
    if not tally.is_whole or tally.is_flag or names.is_measure(name):
        return False
    if names.words(name)[-1:] in (("id",), ("idx",), ("index",), ("seed",)):
        return True
    is_distinct = len(set(series.values)) == len(series.values)
    is_dense = tally.highest - tally.lowest + 1 == series.count
    is_rising = series.count > 4 and all(a < b for a, b in pairwise(series.values))
    # Two rows with 0 and 1 may well be a wrong and a right answer.
    is_many = series.count > 2 or names.role(name) == "counter"
    return is_distinct and is_many and (is_dense or is_rising)


def _is_marks_by_step(name: str, series: Series, tally: _Tally) -> bool:
    is_marks = tally.is_whole and (tally.lowest, tally.highest) == (0, 1)
    return is_marks and series.count >= 2 * (tally.ups + 1) and names.role(name) == "result"
