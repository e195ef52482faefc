"""One run's metrics, from every source in the order of trust."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from seedrun.errors import SeedrunError
from seedrun.metrics import names
from seedrun.metrics.files import Written
from seedrun.metrics.patterns import MetricPattern, read_patterns
from seedrun.metrics.peaks import early_peak
from seedrun.metrics.records.cells import NUMBER
from seedrun.metrics.series import MOST_POINTS, POINT_BUDGET, Readings, Series, thin
from seedrun.model.manifest import MetricKind, MetricSource
from seedrun.model.numbers import Curve, to_number
lazy from seedrun.metrics.formats.choose import read_files
lazy from seedrun.metrics.formats.json_file import read
lazy from seedrun.metrics.logged import read_logged
lazy from seedrun.metrics.printed.streams import read_streams

_MOST_PROBLEMS = 10
_LONGEST_QUOTE = 160
# A file that nobody named, with more names than this, holds a vocabulary or predictions.
_MOST_FOUND_NAMES = 200


class Collected(NamedTuple):
    curves: dict[str, Curve]
    sources: dict[str, MetricSource]
    problems: list[str]
    notes: list[str]


def collect(
    logs: Sequence[Path],
    own_file: Path | None,
    files: Sequence[Written],
    patterns: Sequence[MetricPattern],
    *,
    printed: bool = True,
    scanned: Mapping[Path, Readings] | None = None,
    logged: Path | None = None,
    programs: int = 1,
) -> Collected:
    """Never raises on content. `logs` has stdout first; `printed=False` leaves them to patterns.

    `scanned` has the printed metrics of the logs that were read while they were written,
    `logged` the calls of trackers, and `programs` says how many experiments printed in turn.
    """
    merged = _Merged()
    logs = [log for log in logs if _has_content(log)]
    named = [file for file in files if file.is_named]
    try:
        for kind, readings in _asked_for(logs, own_file, named, patterns):
            merged.take(kind, readings)
        if printed and logs:
            merged.take("printed", _without_mixed(read_streams(logs, scanned or {}), programs))
        if logged and _has_content(logged):
            merged.take("logged", _without_mixed(read_logged(logged), programs))
        merged.take_found([file for file in files if not file.is_named])
    except (SeedrunError, OSError) as error:
        # What the file held is unknown, so nothing less trusted may stand in for it.
        merged.problems.insert(0, str(error))
    return merged.finish()


def _asked_for(
    logs: Sequence[Path],
    own_file: Path | None,
    files: Sequence[Written],
    patterns: Sequence[MetricPattern],
) -> Iterator[tuple[MetricKind, Readings]]:
    if own_file and _has_content(own_file):
        yield "own", read(Written(own_file, "SEEDRUN_METRICS"), deliberate=True)
    if files:
        yield "file", read_files(files)
    if patterns:
        yield "pattern", _match(logs, patterns)


def _has_content(path: Path) -> bool:
    return os.path.isfile(path) and path.stat().st_size > 0


def _match(logs: Sequence[Path], patterns: Sequence[MetricPattern]) -> Readings:
    matched = Readings("")
    for log in logs:
        found = matched.series.keys() | matched.withheld.keys()
        if left := [pattern for pattern in patterns if pattern.name not in found]:
            readings = read_patterns(log, left)
            matched.series |= readings.series
            matched.withheld |= readings.withheld
    for name, regex in patterns:
        if name not in matched.series:
            problem = f"No printed line matches --metric '{name}={regex.pattern}'."
            matched.withheld.setdefault(name, problem)
    return matched


def _without_mixed(readings: Readings, programs: int) -> Readings:
    """Of a result that each of several programs printed, the last one is not the run's."""
    for name, series in readings.series.items() if programs > 1 else ():
        if not (series.count % programs or series.has_steps) and names.role(name) == "result":
            readings.withheld[name] = (
                f"The command ran {programs} programs, and each seems to give {name}. Run each as"
                " an experiment of its own, or choose one with --metric NAME=REGEX."
            )
    return readings


class _Merged:
    def __init__(self) -> None:
        self.problems: list[str] = []
        self._notes: list[str] = []
        self._withheld: set[str] = set()
        self._series: dict[str, Series] = {}
        self._sources: dict[str, MetricSource] = {}

    def take(self, kind: MetricKind, readings: Readings) -> None:
        self.problems += readings.problems
        self._notes += readings.notes
        for name, why in readings.withheld.items():
            if name not in self._series and name not in self._withheld:
                self.problems.append(why)
                self._withheld.add(name)
        lengthy = (series for series in readings.series.values() if series.count > 1)
        start = min((series.first_line for series in lengthy), default=0)
        for name, series in readings.series.items():
            if name in self._withheld or not series.count:
                continue
            if name not in self._series:
                self._series[name] = series
                self._sources[name] = MetricSource(
                    where=series.where,
                    kind=kind,
                    text=_quoted(series),
                    split=series.split,
                    is_in_bar=name in readings.from_bars,
                    is_before_curves=series.count == 1 and 0 < series.line < start,
                )
            elif kind in ("logged", "found") and self._is_same_but_finer(name, series):
                self._series[name] = series

    def take_found(self, files: Sequence[Written]) -> None:
        """Files that nobody named hold all kinds of things, so only what is clear is taken."""
        has_result = any(map(names.is_measure, self._series))
        readings = read_files(files) if files else Readings("")
        wanted = names.is_measure if has_result else lambda name: names.role(name) == "result"
        readings.series = {name: own for name, own in readings.series.items() if wanted(name)}
        if len(readings.series) > _MOST_FOUND_NAMES:
            readings.series = {n: own for n, own in readings.series.items() if names.is_measure(n)}
        for name in readings.withheld:
            readings.series.pop(name, None)
        readings.problems, readings.notes = [], []
        readings.withheld = {} if has_result else readings.withheld
        self.take("found", readings)

    def _is_same_but_finer(self, name: str, other: Series) -> bool:
        """Whether another source has the printed curve, to more digits."""
        shown = self._series[name]
        if self._sources[name].kind != "printed" or other.count != shown.count:
            return False
        numbers = re.findall(NUMBER, shown.text.decode(errors="replace"))
        texts = [text for text in numbers if "−" not in text and float(text) == shown.value]
        if not texts or "e" in texts[-1].lower() or (shown.has_steps and not other.has_steps):
            return False
        if abs(other.value - shown.value) > 0.5001 / 10 ** len(texts[-1].partition(".")[2]):
            return False
        # The printed steps stay, since the other printed curves count in them.
        if len(other.steps) == len(shown.steps):
            other.steps = shown.steps
        return True

    def finish(self) -> Collected:
        thin(self._series.values(), POINT_BUDGET, MOST_POINTS)
        curves = {}
        for name, series in self._series.items():
            steps, values, count = series.points()
            curves[name] = Curve(steps, list(map(to_number, values)))
            source = self._sources[name]
            source.points, source.last_step, source.has_steps = count, steps[-1], series.has_steps
            source.step_gap = series.largest_uneven_gap() if source.has_steps else 0
            direction = names.direction(name)
            if direction and (names.split(name) or source.split) == "val":
                source.peak_step = early_peak(steps, values, direction)
        if (more := len(self.problems) - _MOST_PROBLEMS) > 1:
            self.problems[_MOST_PROBLEMS:] = [f"There are {more:,} more problems with the metrics."]
        return Collected(curves, self._sources, self.problems, self._notes[:_MOST_PROBLEMS])


def _quoted(series: Series) -> str:
    text = " ".join(series.text[-4 * _LONGEST_QUOTE :].decode(errors="replace").split())
    return text if len(text) <= _LONGEST_QUOTE else "…" + text[1 - _LONGEST_QUOTE :]
