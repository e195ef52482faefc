"""One run's metrics, from every source in the order of trust."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from seedrun.errors import SeedrunError
from seedrun.metrics.files import Written
from seedrun.metrics.patterns import MetricPattern, read_patterns
from seedrun.metrics.series import Readings
from seedrun.model.manifest import MetricSource
from seedrun.model.numbers import Curve, to_number
lazy from seedrun.metrics.formats.choose import read_files
lazy from seedrun.metrics.formats.json_file import read
lazy from seedrun.metrics.printed.streams import read_streams

_MOST_PROBLEMS = 10


class Collected(NamedTuple):
    curves: dict[str, Curve]
    sources: dict[str, MetricSource]
    problems: list[str]


def collect(
    logs: Sequence[Path],
    own_file: Path | None,
    files: Sequence[Written],
    patterns: Sequence[MetricPattern],
    *,
    printed: bool = True,
    scanned: Mapping[Path, Readings] | None = None,
) -> Collected:
    """Never raises on content. `logs` has stdout first; `printed=False` leaves them to patterns.

    `scanned` has the printed metrics of the logs that were read while they were written.
    """
    result = Collected({}, {}, [])
    taken: set[str] = set()
    logs = [log for log in logs if _has_content(log)]
    try:
        for readings in _asked_for(logs, own_file, files, patterns):
            _take(readings, taken, result)
        if printed and logs:
            _take(read_streams(logs, scanned or {}), taken, result)
    except (SeedrunError, OSError) as error:
        # What the file held is unknown, so nothing less trusted may stand in for it.
        result.problems.insert(0, str(error))
    if (more := len(result.problems) - _MOST_PROBLEMS) > 1:
        result.problems[_MOST_PROBLEMS:] = [f"There are {more:,} more problems with the metrics."]
    return result


def _asked_for(
    logs: Sequence[Path],
    own_file: Path | None,
    files: Sequence[Written],
    patterns: Sequence[MetricPattern],
) -> Iterator[Readings]:
    if own_file and _has_content(own_file):
        yield read(Written(own_file, "SEEDRUN_METRICS"), deliberate=True)
    if files:
        yield read_files(files)
    if patterns:
        yield _match(logs, patterns)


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


def _take(readings: Readings, taken: set[str], result: Collected) -> None:
    result.problems.extend(readings.problems)
    result.problems.extend(why for name, why in readings.withheld.items() if name not in taken)
    taken.update(readings.withheld)
    for name, series in readings.series.items():
        if name not in taken and series.count:
            taken.add(name)
            steps, values, count = series.points()
            result.curves[name] = Curve(steps, list(map(to_number, values)))
            result.sources[name] = MetricSource(
                where=series.where, points=count, last_step=steps[-1]
            )
