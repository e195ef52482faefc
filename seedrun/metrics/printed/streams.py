"""One set of metrics from stdout and stderr, whose order in time is unknown."""

from collections.abc import Mapping, Sequence
from math import isclose
from pathlib import Path

from seedrun.metrics import names
from seedrun.metrics.printed.scan import scan
from seedrun.metrics.series import Readings


def read_streams(logs: Sequence[Path], scanned: Mapping[Path, Readings]) -> Readings:
    """A printed line beats a progress bar, and otherwise the first log beats the next."""
    merged = Readings("")
    from_bars = merged.from_bars
    for log in logs:
        readings = scanned.get(log) or scan(log, log.name)
        bars = readings.from_bars
        merged.problems += readings.problems
        for name, why in readings.withheld.items():
            if name not in merged.series or name in from_bars:
                merged.withheld[name] = why
        for name, series in readings.series.items():
            first = merged.series.get(name)
            if not first or (name in from_bars and name not in bars):
                merged.series[name] = series
                (from_bars.add if name in bars else from_bars.discard)(name)
            elif name not in bars and _disagree(name, first.value, series.value):
                merged.problems.append(
                    f"{name} is {first.value:g} in {first.where} and {series.value:g} in "
                    f"{series.where}; the first counts. Choose with --metric NAME=REGEX."
                )
    return merged


def _disagree(name: str, first: float, second: float) -> bool:
    # One may be the other, rounded.
    same = isclose(first, second, rel_tol=5e-3) or repr(first) == repr(second)
    return not same and names.role(name) == "result"
