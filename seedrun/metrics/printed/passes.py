"""A log that holds several trainings, such as those of a wrapper's configurations."""

import re
from itertools import compress, filterfalse, pairwise
from math import isnan
from operator import lt
from typing import NamedTuple

from seedrun.metrics import names
from seedrun.metrics.series import Readings, Series

# A result that is printed more often than this is a curve.
MOST_PASSES = 20
_COUNTER = re.compile(rb"(?<![a-z_])([a-z_]{2,16}+)[ :=#\[]{1,6}+\d")


class _Sighting(NamedTuple):
    line: int
    text: bytes
    # The words of the nearest line above that has any.
    heading: tuple[str, ...]


class Passes:
    def __init__(self) -> None:
        # The rank of the coarsest step that the log counts anywhere.
        self._coarsest = -1
        self._sightings: dict[Series, list[_Sighting]] = {}

    def see_shape(self, shape: bytes) -> None:
        if b"0" in shape:
            self._coarsest = max([self._coarsest, *_ranks(shape)])

    def see(self, series: Series, lines: list[bytes], index: int, number: int) -> None:
        """Take in a value that has no step."""
        above = (line[:200].decode(errors="replace") for line in lines[max(0, index - 3) : index])
        heading = next(filter(None, map(names.words, reversed(list(above)))), ())
        self._sightings.setdefault(series, []).append(_Sighting(number, lines[index], heading))

    def tell_apart(self, readings: Readings) -> None:
        """Give each pass names of its own, so that the last does not stand for all."""
        results = {n: each for n, each in readings.series.items() if names.role(n) == "result"}
        closing = {name: ends for name, each in results.items() if (ends := _closings(each))}
        if not closing:
            return
        restarts = {name: _restarts(each) for name, each in results.items()}
        stepped = [each for each in results.values() if not all(map(isnan, each.steps))]
        for name, ends in closing.items():
            series = results[name]
            axes = [
                other
                for other, starts in restarts.items()
                if len(starts) + 1 == len(ends) and self._closes(series, results[other])
            ]
            if name in readings.withheld or not (axes or (not stepped and self._is_titled(series))):
                continue
            shown = ", ".join(f"{series.values[end - 1]:g}" for end in ends)
            readings.withheld[name] = (
                f"{series.where}: {name} closes {len(ends)} passes ({shown}), which are read as "
                f"pass_1_{name} and so on; choose one with --metric, or run each on its own."
            )
            self._divide(readings, name, ends)
            for other in (n for n, starts in restarts.items() if axes and starts):
                if other not in closing and len(restarts[other]) + 1 == len(ends):
                    self._divide(readings, other, [*restarts[other], len(results[other].values)])
            # The results that share a heading with this one follow it at once.
            self._share_headings(series, [results[other] for other in closing])

    def _closes(self, series: Series, curve: Series) -> bool:
        """A step that starts over within each epoch or episode begins no new pass."""
        is_outermost = min(_ranks(curve.text), default=self._coarsest) == self._coarsest
        return is_outermost and series.first_line >= curve.first_line and series.line >= curve.line

    def _is_titled(self, series: Series) -> bool:
        """Whether each value stands under a heading of one form that names something else."""
        headings = [sighting.heading for sighting in self._sightings.get(series, [])]
        worded = {tuple(filter(str.isalpha, heading)) for heading in headings}
        if self._coarsest >= 0 or not all(worded) or len(worded) != series.count:
            return False
        return any(len({heading[end] for heading in worded}) == 1 for end in (0, -1))

    def _share_headings(self, series: Series, others: list[Series]) -> None:
        own = self._sightings.get(series, [])
        for other in others:
            theirs = self._sightings.get(other, [])
            if [each.line - 1 for each in theirs] == [each.line for each in own]:
                theirs[:] = [
                    b._replace(heading=a.heading) for a, b in zip(own, theirs, strict=True)
                ]

    def _divide(self, readings: Readings, name: str, ends: list[int]) -> None:
        if not (whole := readings.series.pop(name, None)):
            return
        sightings = self._sightings.get(whole, [])
        for index, (start, end) in enumerate(pairwise([0, *ends])):
            part = readings.series[f"pass_{index + 1}_{name}"] = Series(whole.file)
            # The line of a curve's last point is known only for the last pass.
            line, text = (whole.line, whole.text) if end == ends[-1] else (0, b"")
            if len(sightings) == len(ends):
                line, text, _ = sightings[index]
            part.extend(whole.values[start:end], whole.steps[start:end], line)
            part.text, part.split = text, whole.split
            if end - start > 1:
                part.first_line = whole.first_line


def _ranks(line: bytes) -> list[int]:
    ranks = (names.step_rank(word.decode()) for word in _COUNTER.findall(line[:200].lower()))
    return [rank for rank in ranks if rank is not None]


def _closings(series: Series) -> list[int]:
    """The index after each value that has no step, if there are a few and they differ."""
    if not isnan(series.step):
        return []
    ends = list(compress(range(1, len(series.steps) + 1), map(isnan, series.steps)))
    differ = len(ends) <= MOST_PASSES and len({series.values[end - 1] for end in ends}) > 1
    return ends if differ else []


def _restarts(series: Series) -> list[int]:
    """The indexes at which the step falls."""
    indexes = [index for index, step in enumerate(series.steps) if not isnan(step)]
    steps = list(filterfalse(isnan, series.steps))
    return list(compress(indexes[1:], map(lt, steps[1:], steps, strict=False)))
